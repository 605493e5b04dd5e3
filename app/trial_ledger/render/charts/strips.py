"""One-line drawings that stand beside a figure."""

from markupsafe import Markup

from trial_ledger.render.charts import scales
from trial_ledger.render.summary import Gauge, typical_luck
from trial_ledger.schemas.report import FamilyReport
from trial_ledger.schemas.rules import Selection


class Strip:
    def __init__(self, scale: scales.Scale) -> None:
        self._scale = scale
        self._shapes = ['<rect class="track" y="5" width="100%" height="10" rx="2"/>']

    def band(self, start: float, end: float, style: str) -> Strip:
        left, right = sorted((self._scale.at(start), self._scale.at(end)))
        width = max(right - left, 0.004)
        self._shapes.append(f'<rect class="{style}" x="{left:.1%}" y="5" width="{width:.1%}" height="10"/>')
        return self

    def post(self, value: float, style: str) -> Strip:
        x = f"{self._scale.at(value):.1%}"
        self._shapes.append(f'<line class="line {style}" x1="{x}" x2="{x}" y2="20"/>')
        return self

    def dot(self, value: float) -> Strip:
        self._shapes.append(f'<circle class="trial" cx="{self._scale.at(value):.1%}" cy="10" r="6"/>')
        return self

    def draw(self) -> Markup:
        return Markup(f'<svg class="strip" aria-hidden="true">{"".join(self._shapes)}</svg>')


def sharpes(family: FamilyReport) -> list[Markup | None]:
    """For the summary's three Sharpe ratios, on one scale."""
    trial, winner, bar = family.candidate or family.best, family.winner, family.verdict.luck_sharpe
    if trial is None:
        return [None] * 3
    luck = typical_luck(family)
    ends = [0, trial.sharpe, luck or 0, bar or 0, *((winner.low, winner.high) if winner else ())]
    scale = scales.linear(ends, 0.02)
    strips = [
        Strip(scale).band(0, trial.sharpe, "solid trial"),
        None if luck is None else Strip(scale).band(0, bar or luck, "pale luck").band(0, luck, "solid luck"),
        Strip(scale).band(winner.low, winner.high, "pale trial") if winner else None,
    ]
    for strip in filter(None, strips):
        strip.post(0, "axis")
    if bar is not None:
        for strip in filter(None, strips[:2]):
            strip.post(bar, "limit")
    if winner and strips[2]:
        strips[2].dot(winner.estimate)
    return [strip.draw() if strip else None for strip in strips]


def gauge(measured: Gauge) -> Markup | None:
    if measured.held is None or measured.limit is None:
        return None
    strip = Strip(scales.linear([0, measured.held, measured.limit], 0.02))
    strip.band(0, measured.held, "solid trial" if measured.fits else "solid luck")
    return strip.post(measured.limit, "limit").draw()


def live(selection: Selection) -> Markup | None:
    """The live Sharpe in the range that was expected of it."""
    expected, sharpe = selection.expected, selection.live_sharpe
    if expected is None or sharpe is None:
        return None
    strip = Strip(scales.linear([0, expected.low, expected.high, sharpe]))
    return strip.band(expected.low, expected.high, "pale trial").post(0, "axis").dot(sharpe).draw()

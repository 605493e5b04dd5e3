"""The plots of the judged trial among the others."""

import math
from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from trial_ledger.render import words
from trial_ledger.render.charts import scales
from trial_ledger.render.charts.canvas import Canvas, Plot
from trial_ledger.render.summary import judged_word, reason
from trial_ledger.reporting.plots import Equity, Ranks
from trial_ledger.schemas.listing import TrialDetail
from trial_ledger.schemas.report import FamilyReport

LOGARITHMIC_FROM = 5  # times as much at the top as at the foot
DEEPEST_LOSS = 0.01  # so that one near-ruin does not flatten the rest
CURVE_POINTS = 500
NEEDS_RETURNS = "It needs the trial's returns. Log them in place of a summary."


def equity(data: Equity | None, family: FamilyReport) -> Plot:
    title = f"The {judged_word(family).lower()} trial's equity among the others"
    if data is None:
        return Plot(title, reason(family, "years") or NEEDS_RETURNS)
    canvas, xs = _growth(data.times, data.years, [data.subject, *data.others], bool(family.benchmark))
    caption = f"The blue line is the {judged_word(family).lower()} trial"
    if not data.others:
        caption += ". No other trial has returns to set beside it."
    else:
        rest = data.trials - 1
        shown = "the others" if len(data.others) == rest else f"{len(data.others)} of the {rest:,} others"
        caption += (
            f", and the grey lines are {shown}. One line always ends up looking best. Be wary if it is only "
            "the edge of a fan around 1, or owes its lead to one short run."
        )
    if family.holdout and data.times and (start := scales.seconds(family.holdout.start)) < xs[-1]:
        canvas.box((start, xs[-1]), (canvas.y.low, canvas.y.high), "holdout")
        canvas.label(xs[-1], canvas.y.low, "Holdout", "end", -5, -6)
    for curve in data.others:
        canvas.line(zip(xs, curve, strict=True), "others")
    _lead(canvas, xs, data.subject)
    return Plot(title, caption, canvas.draw(title))


def trial_equity(trial: TrialDetail) -> Markup | None:
    """One trial's own growth, before any benchmark."""
    if not trial.returns or not trial.periods_per_year:
        return None
    logs = np.cumsum(np.log1p(np.maximum(trial.returns, -1 + 1e-12)))
    rows = np.linspace(0, len(logs) - 1, min(len(logs), CURVE_POINTS)).round().astype(int)
    curve = np.exp(np.clip(logs[rows], -200, 200)).tolist()
    times = [trial.timestamps[row] for row in rows] if trial.timestamps else None
    canvas, xs = _growth(times, ((rows + 1) / trial.periods_per_year).tolist(), [curve], excess=False)
    _lead(canvas, xs, curve)
    return canvas.draw("The trial's equity")


def _growth(
    times: list[str] | None, years: list[float], curves: Sequence[Sequence[float | None]], excess: bool
) -> tuple[Canvas, list[float]]:
    values = [1.0, *(max(value, DEEPEST_LOSS) for curve in curves for value in curve if value is not None)]
    logarithmic = max(values) / min(values) >= LOGARITHMIC_FROM
    y = scales.logarithmic(values) if logarithmic else scales.linear(values)
    y_title = "Growth of 1" + " over the benchmark" * excess + " (log scale)" * logarithmic
    if times:
        xs = [scales.seconds(time) for time in times]
        x, x_title = scales.dates(xs[0], xs[-1]), f"{words.moment(times[0])} to {words.moment(times[-1])}"
    else:
        xs, x, x_title = years, scales.linear([0, years[-1]], 0), "Years"
    canvas = Canvas(x, y, x_title, y_title, "ends")
    canvas.level(1, "axis")
    return canvas, xs


def _lead(canvas: Canvas, xs: list[float], curve: Sequence[float | None]) -> None:
    canvas.line(zip(xs, curve, strict=True), "trial")
    x, last = [(x, y) for x, y in zip(xs, curve, strict=True) if y is not None][-1]
    canvas.marker(x, last, "trial")
    growth = float(f"{last:.{4 if abs(last - 1) < 0.01 else 3}g}")
    canvas.end_labels([(last, f"×{scales.tick(round(growth, 3))}", "trial")])


def ranks(data: Ranks | None, family: FamilyReport) -> Plot:
    title = "Rank in and out of sample (PBO)"
    if data is None or family.pbo is None:
        return Plot(title, reason(family, "pbo") or reason(family, "years"))
    ticks = [(0.0, "Worst"), (0.5, "Middle"), (1.0, "Best")]
    start, end = 1.08, 1.4  # of the winner's bars, right of the square
    x = scales.Scale(0, end, [*ticks, ((start + end) / 2 + 0.02, "Winner")])
    canvas = Canvas(x, scales.Scale(0, 1, ticks), "Rank in sample", "Rank out of sample")
    canvas.dots(zip(data.in_sample, data.out_of_sample, strict=True), "others")
    canvas.line([(0, 0.5), (end, 0.5)], "luck dashed thin")
    canvas.line(zip(data.trend_in_sample, data.trend_out_of_sample, strict=True), "trial")
    bins, most = len(data.winner_shares), max(data.winner_shares)
    for index, share in enumerate(data.winner_shares):
        if share:
            length = math.ceil(share / most * 60) / 60 * (end - start)
            style = "luck" if index < bins / 2 else "trial"
            canvas.box((start, start + length), (index / bins, (index + 1) / bins), f"solid {style}")
    canvas.line([(start, 0), (start, 1)], "axis")
    caption = (
        "History is split in two, many ways. A dot is a trial's rank in both halves, and the blue line their "
        "mean: it rises if rank persists. The bars show where the first half's winner ranks in the second: "
        f"in the bottom half (orange) {words.percent(family.pbo.probability)} of the time, against about "
        f"{words.percent(family.pbo.noise_mean)} when all trials are equally good. It loses money there "
        f"{words.percent(family.pbo.loss_probability)} of the time."
    )
    if family.verdict.search == "adaptive":
        caption += " This search saw both halves as it chose its trials, so the plot flatters it."
    return Plot(title, caption, canvas.draw(title))

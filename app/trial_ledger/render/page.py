"""The report as one self-contained page, and as a notebook's output."""

from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from trial_ledger.render.charts import luck, strips, winner
from trial_ledger.render.charts.canvas import Plot
from trial_ledger.render.charts.surface import surface
from trial_ledger.render.figures import Group, groups, ranked_families, selection_title, shown_selections
from trial_ledger.render.html import fill
from trial_ledger.render.summary import Gauge, Row, Summary, in_focus, summarise
from trial_ledger.reporting.plots import Plots
from trial_ledger.reporting.report import IllustratedReport
from trial_ledger.schemas.report import FamilyReport, Report
from trial_ledger.schemas.rules import Selection

LISTED_FAMILIES = 200
DETAILED_FAMILIES = 6


@dataclass(frozen=True)
class Section:
    """What the templates show of a family, or of all trials as one."""

    summary: Summary
    family: FamilyReport
    data: Plots | None = None

    @classmethod
    def of(
        cls, report: Report | FamilyReport, family: str | None = None, data: Plots | None = None
    ) -> Section:
        return cls(summarise(report, family), in_focus(report, family), data)

    @property
    def sharpes(self) -> list[tuple[Row, Markup | None]]:
        return list(zip(self.summary.sharpes, strips.sharpes(self.family), strict=True))

    @property
    def gauges(self) -> list[tuple[Gauge, Markup | None]]:
        return [(gauge, strips.gauge(gauge)) for gauge in self.summary.gauges]

    @property
    def selections(self) -> list[tuple[Selection, str, Markup | None]]:
        return [(each, selection_title(each), strips.live(each)) for each in shown_selections(self.family)]

    @property
    def groups(self) -> list[Group]:
        return groups(self.family)

    @cached_property
    def plots(self) -> list[Plot]:
        if (data := self.data) is None:
            return []
        plots = [
            luck.progress(data.progress, self.family),
            luck.backtest_length(data.backtest_length, self.family),
            luck.distribution(data.distribution, self.family),
            winner.equity(data.equity, self.family),
            winner.ranks(data.ranks, self.family),
            surface(data.surface, self.family),
        ]
        return sorted(plots, key=lambda plot: plot.drawing is None)


def report_page(illustrated: IllustratedReport, family: str | None = None) -> str:
    """Led by `family` if one was asked for. Its size is bounded, however many trials and families."""
    report, plots = illustrated.report, illustrated.families
    lead = Section.of(report, family, illustrated.overall if family is None else plots[family])
    families = _several(report)
    detailed = [
        Section.of(report, each.family, plots.get(each.family)) for each in families[:DETAILED_FAMILIES]
    ]
    return fill(
        "report.html", report=report, lead=lead, families=families[:LISTED_FAMILIES], detailed=detailed
    )


def notebook_html(report: Report | FamilyReport) -> str:
    whole = report if isinstance(report, Report) else None
    families = _several(whole)[:LISTED_FAMILIES] if whole else []
    return fill("notebook.html", report=whole, lead=Section.of(report), families=families)


def _several(report: Report) -> list[FamilyReport]:
    """A lone family would repeat the project's figures."""
    return ranked_families(report) if len(report.families) > 1 else []

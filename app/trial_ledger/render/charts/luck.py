"""The plots that set the search against luck."""

from itertools import pairwise

import numpy as np

from trial_ledger.render import words
from trial_ledger.render.charts import scales
from trial_ledger.render.charts.canvas import Canvas, Plot, Point
from trial_ledger.render.summary import judged_word, reason
from trial_ledger.reporting.plots import BacktestLength, Distribution, Progress
from trial_ledger.schemas.report import FamilyReport

SHARPE = "Sharpe ratio"
LOGARITHMIC_FROM = 60  # times as many trials at the end as at the start


def progress(data: Progress | None, family: FamilyReport) -> Plot:
    title = "The best Sharpe as trials were added"
    if data is None:
        return Plot(title, reason(family, "years"))
    bar, first, last = family.verdict.luck_sharpe, data.trials[0], data.trials[-1]
    logarithmic = last / first >= LOGARITHMIC_FROM
    x = scales.logarithmic([first, last], 0) if logarithmic else scales.linear([first, last], 0, whole=True)
    y = scales.linear([0, *data.best, *data.expected, bar or 0])
    canvas = Canvas(x, y, "Trials so far" + " (log scale)" * logarithmic, SHARPE, "ends")
    labels = [
        (data.best[-1], f"Best {words.sharpe(data.best[-1])}", "trial"),
        (data.expected[-1], f"E[max] {words.sharpe(data.expected[-1])}", "luck"),
    ]
    caption = (
        "The blue line is the best Sharpe so far. The dashed line, E[max], is the expected best of as "
        "many independent trials with no skill: searching alone lifts the best this fast."
    )
    if bar is not None:
        canvas.level(bar, "bar")
        labels.append((bar, f"Bar {words.sharpe(bar)}", "bar"))
        caption += " The dotted line is the verdict's bar, which allows for how the search was run."
    canvas.line(zip(data.trials, data.expected, strict=True), "luck dashed")
    steps: list[Point] = [
        (trials, best)
        for span, best in zip(pairwise(data.trials), data.best, strict=False)
        for trials in span
    ]
    canvas.line([*steps, (last, data.best[-1])], "trial")
    canvas.marker(last, data.expected[-1], "luck")
    canvas.marker(last, data.best[-1], "trial")
    canvas.end_labels(labels)
    return Plot(title, caption, canvas.draw(title))


def backtest_length(data: BacktestLength | None, family: FamilyReport) -> Plot:
    title = "Years of history needed (MinBTL)"
    if data is None:
        return Plot(title, reason(family, "years"))
    x, y = scales.logarithmic(data.trials, 0), scales.linear([0, *data.years, data.family_years], 0.14)
    canvas = Canvas(x, y, "Trials (log scale)", "Years")
    curve: list[Point] = list(zip(data.trials, data.years, strict=True))
    canvas.area(curve, "luck")
    canvas.line(curve, "luck")
    here, needed = (data.family_trials, data.family_years), family.min_backtest_years or 0
    canvas.line([here, (data.family_trials, needed)], "trial thin dashed")
    canvas.marker(*here, "trial")
    text = f"{words.counted(data.family_trials, 'trial')}, {words.amount(data.family_years)} years"
    under = data.family_years < needed and y.at(data.family_years) > 0.2
    if under and x.at(data.family_trials) > 0.5:
        canvas.label(*here, text, "trial middle" if x.at(data.family_trials) < 0.8 else "trial end", dy=20)
    else:
        canvas.label_inwards(*here, text, "trial", dy=14 if under else -6)
    if y.at(data.family_years) > 0.12 and y.at(data.years[-1]) > 0.15:
        canvas.label(x.high, 0, "Too short", "luck end", -8, -8)
    caption = (
        "The curve is the history at which the best of that many independent, worthless trials is expected "
        f"to stay below a Sharpe of {data.target_sharpe:g}. The dot is this search: under the curve, its "
        "history is too short. Above the curve is necessary, not sufficient."
    )
    return Plot(title, caption, canvas.draw(title))


def distribution(data: Distribution | None, family: FamilyReport) -> Plot:
    title = "The trials' Sharpes against luck's best"
    if data is None:
        return Plot(title, reason(family, "years"))
    bar, tallest = family.verdict.luck_sharpe, max(data.counts)
    x = scales.linear([*data.edges, *data.luck, data.subject, data.subject if bar is None else bar])
    y = scales.linear([0, tallest * 1.3], 0, whole=True)
    canvas = Canvas(x, y, SHARPE, "Trials")
    for (left, right), count in zip(pairwise(data.edges), data.counts, strict=True):
        if count:
            # A lone trial stays visible beside thousands, and a narrow bar on a wide axis.
            middle, half = (left + right) / 2, max(0.45 * (right - left), (x.high - x.low) / 150)
            canvas.box((middle - half, middle + half), (0, max(count, y.high / 80)), "others")
    caption = "The grey bars count the complete trials by Sharpe."
    if len(set(data.luck)) > 1:
        curve = _density(data.luck, x, 0.7 * tallest)
        canvas.area(curve, "luck")
        canvas.line(curve, "luck")
        caption += " The orange hill is where the best trial lands when the same search has no skill to find."
    if bar is not None:
        canvas.line([(bar, 0), (bar, 0.88 * y.high)], "bar")
        canvas.label_inwards(bar, 0.85 * y.high, f"Bar {words.sharpe(bar)}", "bar", away_from=data.subject)
        caption += " To beat luck the blue line must be right of the bar, which luck passes one time in 20."
    canvas.line([(data.subject, 0), (data.subject, y.high)], "trial")
    text = f"{judged_word(family)} {words.sharpe(data.subject)}"
    canvas.label_inwards(data.subject, 0.96 * y.high, text, "trial", away_from=bar)
    return Plot(title, caption, canvas.draw(title))


def _density(quantiles: list[float], x: scales.Scale, peak: float) -> list[Point]:
    width = float(np.std(quantiles)) * 0.3
    grid = np.linspace(max(x.low, quantiles[0] - 3 * width), min(x.high, quantiles[-1] + 3 * width), 70)
    heights = np.exp(-0.5 * (np.subtract.outer(grid, quantiles) / width) ** 2).sum(axis=1)
    return list(zip(grid.tolist(), (heights * peak / heights.max()).tolist(), strict=True))

"""Sharpe over the one or two parameters that matter most."""

from markupsafe import Markup

from trial_ledger.render import words
from trial_ledger.render.charts import scales
from trial_ledger.render.charts.canvas import Canvas, Plot
from trial_ledger.render.summary import judged_word, reason
from trial_ledger.reporting.plots import Axis, Surface
from trial_ledger.schemas.report import FamilyReport

TITLE = "Sharpe over the parameters"
LABEL_CELLS, WIDE_LABEL_CELLS = 13, 8  # of a slanted label, or one in a wide margin
UPRIGHT_CELLS = 5
NUMBERED_COLUMNS, NUMBERED_ROWS = 7, 12  # that a phone has room for
LOSS, ZERO, GAIN = (200, 88, 0), (246, 244, 239), (6, 84, 148)
NEEDS_PARAMS = "It needs complete trials that differ in a parameter. Log each trial's `params`."
ADVICE = "A broad region of good results is more credible than a lone peak."


def surface(data: Surface | None, family: FamilyReport) -> Plot:
    if data is None:
        return Plot(TITLE, reason(family, "years") or NEEDS_PARAMS)
    x_labels = _labels(data.x)
    slanted = max(map(len, x_labels)) > UPRIGHT_CELLS
    x = scales.cells(x_labels, 10 if slanted or max(map(len, x_labels)) < 3 else 7)
    pooled = any(
        best is not None and mean is not None and best - mean > 1e-9
        for row in zip(data.best, data.mean, strict=True)
        for best, mean in zip(*row, strict=True)
    )
    frame = "wide slanted" * slanted
    if data.y is None:
        return _profile(data, x, frame, pooled, judged_word(family).lower())
    return _map(data, data.y, x, frame, pooled, judged_word(family).lower())


def _labels(axis: Axis) -> list[str]:
    if axis.numeric:
        return [label.replace("-", "−") for label in _rounded(axis.labels)]
    return [words.short(label, _room(label)) for label in axis.labels]


def _room(label: str) -> int:
    wide = sum(mark.isupper() or not mark.isascii() for mark in label)
    return LABEL_CELLS if 3 * wide < len(label) else WIDE_LABEL_CELLS


def _rounded(labels: list[str]) -> list[str]:
    """A random search's values, in the shortest form that still tells them apart."""
    if max(map(len, labels)) <= UPRIGHT_CELLS:
        return labels
    forms = [
        [label if label == "none" else format(float(label), form) for label in labels]
        for form in (".0f", ".1f", ".2f", ".3f", ".2g", ".3g", ".4g")
    ]
    distinct = [form for form in forms if len(set(form)) == len(set(labels))]
    return min([labels, *distinct], key=lambda form: max(map(len, form)))


def _profile(data: Surface, x: scales.Scale, frame: str, pooled: bool, judged: str) -> Plot:
    best, mean = (
        [(cell + 0.5, value) for cell, value in enumerate(grid[0])] for grid in (data.best, data.mean)
    )
    y = scales.linear([0, *(value for _, value in best + mean if value is not None)], 0.1)
    canvas = Canvas(x, y, words.short(data.x.name), "Sharpe ratio", frame)
    canvas.level(0, "axis")
    if pooled:
        canvas.dots(mean, "others large")
    if data.x.numeric:
        canvas.line(best, "trial")
    else:
        for cell, value in best:
            canvas.line([(cell, 0), (cell, value)], "trial thin")
    canvas.dots(best, "trial large")
    canvas.marker(data.x.subject + 0.5, data.best[0][data.x.subject] or 0, "ring")
    shown = "Blue is the best Sharpe at each value and grey the mean" if pooled else "Each dot is a trial"
    return Plot(TITLE, f"{shown}; the ring marks the {judged} trial's value. {ADVICE}", canvas.draw(TITLE))


def _map(data: Surface, y_axis: Axis, x: scales.Scale, frame: str, pooled: bool, judged: str) -> Plot:
    y_labels = _labels(y_axis)
    frame = frame or "wide" * (max(map(len, y_labels)) > UPRIGHT_CELLS)
    names = words.short(data.x.name), words.short(y_axis.name)
    canvas = Canvas(x, scales.cells(y_labels, NUMBERED_ROWS), *names, frame)
    filled = [
        (column, row, value)
        for row, values in enumerate(data.best)
        for column, value in enumerate(values)
        if value is not None
    ]
    low, high = min(value for *_, value in filled), max(value for *_, value in filled)
    # Far-out losers would wash out the differences among the trials that matter.
    reach = max(high if high > 0.2 else -low, 0.2)
    numbered = x.high <= NUMBERED_COLUMNS - 2 * bool(frame) and len(y_labels) <= NUMBERED_ROWS
    for column, row, value in filled:
        canvas.box((column, column + 1), (row, row + 1), "cell", _colour(value / reach))
        if numbered:
            ink = "light" if value / reach > 0.62 or value / reach < -0.9 else "dark"
            canvas.label(column + 0.5, row + 0.5, words.sharpe(value), f"middle {ink}")
    canvas.box((data.x.subject, data.x.subject + 1), (y_axis.subject, y_axis.subject + 1), "line chosen")
    colours = (_colour((low + (high - low) * step / 15) / reach) for step in range(16))
    swatches = "".join(
        f'<path d="M{step} 0H16v1H{step}z" fill="{fill}"/>' for step, fill in enumerate(colours)
    )
    key = Markup(
        f'<div class="key">Sharpe {words.sharpe(low)}<svg viewBox="0 0 16 1" preserveAspectRatio="none" '
        f'aria-hidden="true">{swatches}</svg>{words.sharpe(high)}</div>'
    )
    caption = (
        f"Each cell shows {'the best Sharpe among its trials' if pooled else 'one trial'}: blue gains and "
        f"orange loses. The framed cell holds the {judged} trial. {ADVICE}"
    )
    return Plot(TITLE, caption, key + canvas.draw(TITLE, grid=False))


def _colour(share: float) -> str:
    """From -1, a full loss, to 1."""
    end, weight = GAIN if share > 0 else LOSS, min(abs(share), 1)
    return "#" + bytes(round(zero + (far - zero) * weight) for zero, far in zip(ZERO, end, strict=True)).hex()

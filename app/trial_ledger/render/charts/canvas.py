"""Draws one plot.

Lines and areas go in a stretched inner drawing. Text and dots are placed in percent, so that they keep their
size and shape from a phone to a printed page. Colours come from the style sheet, by class.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup, escape

from trial_ledger.render.charts.scales import Scale

SIDE = 1000  # of the inner drawing
HEIGHT = 210  # pixels, as in the style sheet
LINE_HEIGHT = 15
Point = tuple[float, float | None]


class Plot(NamedTuple):
    """Without a drawing, the caption says why."""

    title: str
    caption: str
    drawing: Markup | None = None


class Canvas:
    """`frame` names the classes that make room around the plot: `ends`, `wide` and `slanted`."""

    def __init__(self, x: Scale, y: Scale, x_title: str, y_title: str, frame: str = "") -> None:
        self.x, self.y = x, y
        self._x_title, self._y_title, self._frame = x_title, y_title, frame
        self._shapes: list[str] = []
        self._marks: list[str] = []

    def _across(self, x: float) -> str:
        return f"{self.x.at(x):.1%}"

    def _down(self, y: float) -> str:
        return f"{1 - self.y.at(y):.1%}"

    def _path(self, points: Iterable[Point]) -> str:
        """In relative steps, which halves the page. A y of None breaks the line."""
        parts, last = [], None
        for x, y in points:
            here = None if y is None else (round(self.x.at(x) * SIDE), round((1 - self.y.at(y)) * SIDE))
            if here and last is None:
                parts.append(f"M{here[0]} {here[1]}l0 0")
            elif here and last and here != last:
                parts.append(f" {here[0] - last[0]} {here[1] - last[1]}")
            last = here
        return "".join(parts).replace(" -", "-")

    def line(self, points: Iterable[Point], style: str) -> None:
        self._shapes.append(f'<path class="line {style}" d="{self._path(points)}"/>')

    def level(self, y: float, style: str) -> None:
        self.line([(self.x.low, y), (self.x.high, y)], style)

    def dots(self, points: Iterable[Point], style: str) -> None:
        # A line of no length with round ends is a dot that stretching leaves round.
        path = "".join(self._path([point]) for point in points)
        self._shapes.append(f'<path class="line dots {style}" d="{path}"/>')

    def area(self, points: Sequence[Point], style: str) -> None:
        """Between the line and the foot of the plot."""
        outline = [(points[0][0], self.y.low), *points, (points[-1][0], self.y.low)]
        self._shapes.append(f'<path class="area {style}" d="{self._path(outline)}z"/>')

    def box(self, xs: Sequence[float], ys: Sequence[float], style: str, fill: str = "") -> None:
        (left, right), (bottom, top) = xs, ys
        path = self._path([(left, bottom), (left, top), (right, top), (right, bottom)])
        paint = f' fill="{fill}"' if fill else ""
        self._shapes.append(f'<path class="{style}"{paint} d="{path}z"/>')

    def marker(self, x: float, y: float, style: str) -> None:
        self._marks.append(f'<circle class="{style}" cx="{self._across(x)}" cy="{self._down(y)}" r="5"/>')

    def label(self, x: float, y: float, text: str, style: str, dx: float = 0, dy: float = 4) -> None:
        """`style` may hold `middle` or `end`. dx and dy are in pixels."""
        self._marks.append(_text(self._across(x), self._down(y), dx, dy, text, f"label {style}"))

    def label_inwards(
        self, x: float, y: float, text: str, style: str, dy: float = 4, away_from: float | None = None
    ) -> None:
        """On the side of x that has more room or, if both have enough, on the side away from another x."""
        place = self.x.at(x)
        left = x < away_from if away_from is not None and 0.25 < place < 0.8 else place > 0.5
        self.label(x, y, text, f"{style} end" if left else style, -8 if left else 8, dy)

    def end_labels(self, labels: Iterable[tuple[float, str, str]]) -> None:
        """Names lines, given as y, text and style, in the right margin, and moves apart those that meet."""
        ordered = sorted(labels, reverse=True)
        downs: list[float] = []
        for y, _, _ in ordered:
            downs.append(max([(1 - self.y.at(y)) * HEIGHT, *(down + LINE_HEIGHT for down in downs)]))
        for index, (down, (_, text, style)) in enumerate(zip(downs, ordered, strict=True)):
            down = min(down, HEIGHT - (len(downs) - 1 - index) * LINE_HEIGHT)
            self._marks.append(_text("100%", f"{down / HEIGHT:.1%}", 8, 4, text, f"label {style}"))

    def draw(self, description: str, grid: bool = True) -> Markup:
        rules = "".join(f"M0 {round((1 - self.y.at(y)) * SIDE)}h{SIDE}" for y, _ in self.y.ticks if grid)
        texts = [_text("0", self._down(y), -7, 4, text, "end") for y, text in self.y.ticks]
        for x, text in self.x.ticks:
            texts.append(f'<svg x="{self._across(x)}" y="100%"><path class="line axis" d="M0 0v4"/>')
            texts.append(f"{_text('0', '0', 0, 17, text, 'middle tick')}</svg>")
        return Markup(
            f'<div class="axis-title"><bdi>{escape(self._y_title)}</bdi></div>'
            f'<div class="frame {self._frame}"><svg role="img" aria-label="{escape(description)}">'
            f'<svg viewBox="0 0 {SIDE} {SIDE}" preserveAspectRatio="none">'
            f'<path class="line grid" d="{rules}"/>'
            f'{"".join(self._shapes)}<path class="line axis" d="M0 {SIDE}h{SIDE}"/></svg>'
            f"{''.join(texts)}{''.join(self._marks)}</svg></div>"
            f'<div class="axis-title across"><bdi>{escape(self._x_title)}</bdi></div>'
        )


def _text(x: str, y: str, dx: float, dy: float, text: str, style: str) -> str:
    return f'<text class="{style}" x="{x}" y="{y}" dx="{dx:g}" dy="{dy:g}">{escape(text)}</text>'

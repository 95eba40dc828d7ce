"""Place titles and legends where they hide neither the data nor one another."""

import math
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

MOST_ENTRIES_INSIDE = 8
# A legend covers at most this share of its axes, or takes this share of its figure's height.
SHARE_INSIDE, SHARE_BELOW = 1 / 3, 1 / 4


def add_labels(axes: Sequence[Axes], titles: Sequence[str], ylabel: str) -> None:
    """Give each axes its title and each row the label, wrapped to the room that they have."""
    figure: Any = axes[0].figure.figure
    points = 72 / figure.dpi
    # The labels change the room, so they are fitted again once the figure has been laid out.
    for is_rough in (True, False):
        for ax, title in zip(axes, titles, strict=True):
            text, size = _fitted(title, ax.bbox.width * points)
            ax.set_title(text, size=size, parse_math=False)
            place = ax.get_subplotspec()
            if ax is axes[0] or place is None or place.is_first_col():
                text, size = _fitted(ylabel, 1.1 * ax.bbox.height * points)
                ax.set_ylabel(text, size=size, parse_math=False)
        if is_rough and figure.get_constrained_layout():
            figure.get_layout_engine().execute(figure)


def add_legend(
    axes: Sequence[Axes], lines: Sequence[Line2D], names: Sequence[str], title: str | None = None
) -> None:
    """Add one legend for all the axes.

    A small one goes inside a single axes. Any other goes at the foot of the figure, where later
    plots with the same entries share it. If that place is taken, it goes beside the last axes.
    """
    last, figure = axes[-1], axes[-1].figure
    if len(axes) == 1 and len(names) <= MOST_ENTRIES_INSIDE:
        inside = _legend(last, lines, names, title=title)
        if math.prod(inside.get_window_extent().size) <= SHARE_INSIDE * math.prod(last.bbox.size):
            return
        inside.remove()
    whole: Any = figure.figure  # The axes may be in a subfigure.
    if whole.get_layout_engine() is None and all(ax.get_subplotspec() for ax in whole.axes):
        whole.set_layout_engine("constrained")  # Nothing else would make room for the legend.
    if any(_words(legend) == [title or "", *names] for legend in figure.legends):
        return
    if figure is figure.figure and whole.get_constrained_layout() and not whole.legends:
        _add_legend_below(whole, lines, names, title)
    else:
        beside = {"title": title, "loc": "upper left", "bbox_to_anchor": (1, 1)}
        height = _legend(last, lines, names, **beside).get_window_extent().height
        _legend(last, lines, names, ncols=math.ceil(height / last.bbox.height), **beside)


def _words(legend: Legend) -> list[str]:
    return [text.get_text() for text in (legend.get_title(), *legend.get_texts())]


def _add_legend_below(
    figure: Figure, lines: Sequence[Line2D], names: Sequence[str], title: str | None
) -> None:
    """Use as many columns as fit, and make the figure taller if the axes would be squeezed."""
    column = _legend(figure, lines, names)
    fitting = max(1, int(figure.bbox.width / (column.get_window_extent().width * 1.08)))
    column.remove()
    across = math.ceil(len(names) / math.ceil(len(names) / fitting))
    legend = _legend(figure, lines, names, title=title, loc="outside lower center", ncols=across)
    excess = legend.get_window_extent().height - SHARE_BELOW * figure.bbox.height
    figure.set_figheight(figure.get_figheight() + max(0, excess) / figure.dpi)


def literal_legend(owner: Any, lines: Sequence[Line2D], names: Sequence[str], **how: Any) -> Legend:
    """Give axes or a figure a legend that shows the names just as they are written."""
    # Matplotlib would drop a label that starts with _, and read $...$ as mathematics.
    legend: Legend = owner.legend(lines, ["line"] * len(lines), **how)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)
    return legend


_legend = partial(literal_legend, fontsize="small", title_fontsize="small")


def _fitted(text: str, points: float) -> tuple[str, float]:
    """Wrap text to a length, and return it with a font size at which its longest word fits."""
    font = FontProperties(size="medium")
    usual, words = font.get_size_in_points(), text.split() or ["x"]
    whole = " ".join(words)
    length = text_to_path.get_text_width_height_descent(whole, font, ismath=False)[0]
    if length <= points:
        return text, usual
    letter = 1.1 * length / len(whole)  # Some lines have wider letters than others.
    shrink = max(0.7, min(1, points / (letter * max(map(len, words)))))
    letters, size = max(1, round(points / (letter * shrink))), usual * shrink
    return textwrap.fill(text, letters, break_on_hyphens=False), size

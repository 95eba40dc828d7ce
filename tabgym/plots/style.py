"""What the figures have in common."""

import matplotlib.pyplot as plt
from matplotlib.axes import Axes

# Okabe and Ito's colours. Line styles repeat the distinction for those who see none of them.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888")


def axes_or_new(ax: Axes | None) -> Axes:
    """Return the axes given, or those of a new figure."""
    return ax or plt.subplots(layout="constrained")[1]

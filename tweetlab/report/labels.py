"""Names beside the dots of a scatter plot, clear of each other and of the named dots."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from tweetlab.report.fonts import legible

_SIZE = 7.5
_BACKING = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.3}


def label_points(axes: Axes, dots: Sequence[tuple[str, np.ndarray, float]]) -> None:
    """Each dot is a name, a place and an area. Earlier ones choose first; one with no room goes unnamed."""
    axes.autoscale_view()
    limits = np.array([axes.get_xlim(), axes.get_ylim()])
    points = np.array(axes.figure.bbox.size) * 72 / axes.figure.dpi * [0.98, 0.92]  # less margins and title
    scale = points / np.ptp(limits, axis=1)
    taken = [(place * scale, np.full(2, np.sqrt(area) / 2)) for _, place, area in dots]  # centres, half sizes
    for name, place, area in dots:
        text = legible(name, 24)
        half = np.array([0.31 * len(text), 0.55]) * _SIZE
        for side in (0, 1), (0, -1), (1, 0), (-1, 0), (0.9, 0.9), (-0.9, 0.9), (0.9, -0.9), (-0.9, -0.9):
            offset = np.sign(side) * half + np.multiply(side, np.sqrt(area) / 2 + 0.5)
            centre = place * scale + offset
            if all((abs(centre - other) >= half + size - 1.5).any() for other, size in taken):
                taken.append((centre, half))
                where = tuple(place), tuple(offset), "data", "offset points"
                axes.annotate(text, *where, ha="center", va="center", size=_SIZE, bbox=_BACKING)
                break

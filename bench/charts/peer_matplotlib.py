"""Draws the charts of main.go with matplotlib's defaults, from NumPy arrays in memory to SVG."""

import io
import sys
from pathlib import Path
from typing import Any

import numpy as np
import peer
from matplotlib.figure import Figure

folder, runs = Path(sys.argv[1]), int(sys.argv[2])
hour = np.fromfile(folder / "hour", dtype="<i8")
minutes = np.fromfile(folder / "minutes", dtype="<f8")


def draw(kind: str, values: object, **options: int) -> Any:
    """Draws one chart, and returns what matplotlib says of it."""
    figure = Figure(figsize=(20 / 2.54, 11 / 2.54))
    drawn = getattr(figure.subplots(), kind)(values, **options)
    figure.savefig(io.BytesIO(), format="svg")
    return drawn


def box_numbers(drawn: Any) -> list[float]:
    """Reads the quartiles and the whiskers' ends back from the drawn lines."""
    whiskers = [line.get_ydata() for line in drawn["whiskers"]]
    lower, upper = whiskers[0::2], whiskers[1::2]
    medians = [line.get_ydata()[0] for line in drawn["medians"]]
    columns = [[w[0] for w in lower], medians, [w[0] for w in upper], [w[1] for w in lower], [w[1] for w in upper]]
    return [float(value) for column in columns for value in column]


peer.report("one box", runs, lambda: draw("boxplot", minutes), box_numbers)
peer.report("24 boxes", runs, lambda: draw("boxplot", [minutes[hour == h] for h in range(24)]), box_numbers)
peer.report("histogram", runs, lambda: draw("hist", minutes, bins=50), lambda drawn: drawn[0].tolist())

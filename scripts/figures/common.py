"""What the figure scripts share: comparing with a reference, and the command line."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike


class Check(NamedTuple):
    what: str
    reference: str
    ours: str
    agrees: bool


Drawn = tuple[Figure, list[Check]]


def near(what: str, ours: ArrayLike, reference: ArrayLike, tolerance: ArrayLike = 0) -> Check:
    agrees = bool((np.abs(np.subtract(ours, reference)) <= tolerance).all())
    margin = f" ± {listed(tolerance, 2)}" if np.any(tolerance) else ""
    digits = 7 if np.max(tolerance) < 1e-3 else 4
    return Check(what, listed(reference, 7) + margin, listed(ours, digits), agrees)


def between(what: str, ours: ArrayLike, low: ArrayLike, high: ArrayLike) -> Check:
    agrees = bool((np.greater_equal(ours, low) & np.less_equal(ours, high)).all())
    ranges = ", ".join(f"{a:.4g} to {b:.4g}" for a, b in np.broadcast(low, high))
    return Check(what, ranges, listed(ours, 4), agrees)


def listed(values: ArrayLike, digits: int) -> str:
    return ", ".join(
        np.format_float_positional(float(value), digits, fractional=False, trim="-")
        for value in np.ravel(values)
    )


def panels(columns: int = 1, rows: int = 1, size: tuple[float, float] = (5.6, 4)) -> Any:
    inches = (size[0] * columns, size[1] * rows)
    return plt.subplots(rows, columns, figsize=inches, layout="constrained")


def arguments(description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="fewer runs and settings")
    parser.add_argument("--out", type=Path, default=Path("figures"), help="the folder to write to")
    return parser.parse_args()


def produce(draw: Callable[[bool], Drawn], args: argparse.Namespace) -> list[Check]:
    """Save a figure under the name of its script, and print its checks."""
    args.out.mkdir(parents=True, exist_ok=True)
    path = args.out / f"{Path(draw.__code__.co_filename).stem}.png"
    figure, checks = draw(args.quick)
    figure.savefig(path, dpi=90)
    plt.close(figure)
    print(path)
    for what, reference, ours, agrees in checks:
        print(f"  {'ok     ' if agrees else 'DIFFERS'} {what}: {ours} (reference {reference})")
    return checks


def main(draw: Callable[[bool], Drawn]) -> None:
    checks = produce(draw, arguments(sys.modules["__main__"].__doc__))
    sys.exit(not all(check.agrees for check in checks))

"""What `tabgym compare` prints."""

import warnings
from typing import TYPE_CHECKING, Any

from tabgym.cli.printing import print_json, print_table
from tabgym.support.aliases import DataFrame
from tabgym.support.text import counted, plain_number

if TYPE_CHECKING:
    from tabgym.experiments import Best, Results

# The results that each winner was picked from, and the winner if there was one.
Winners = list[tuple["Results", "Best | None"]]


def report(
    results: "Results", metric: str | None, last: int | None, wants_best: bool, as_json: bool
) -> None:
    """Print each configuration's score, and its difference from that of the first."""
    aggregate = _aggregate(results, last)
    # Only returns have a common scale. Without one, each environment has its own winner.
    is_joint = aggregate is not None and results.metric(metric) in ("return", "reward")
    contests = [results] if is_joint else results.parts or [results]
    winners = [(each, _best(each, metric, last)) for each in contests if wants_best]
    (_print_as_json if as_json else _print_as_text)(results, metric, last, winners, aggregate)


def _aggregate(results: "Results", last: int | None) -> "DataFrame | None":
    """A study's table over all its environments, if each of them has a scale."""
    for part in results.parts:
        if not part.anchors:
            message = (
                f"there is no table over all environments, since scores on {part.env} cannot be "
                f"normalised ({part.why_no_anchors})"
            )
            warnings.warn(message, stacklevel=1)
            return None
    return results.aggregate(last) if results.parts else None


def _best(results: "Results", metric: str | None, last: int | None) -> "Best | None":
    """Turn a refusal into a warning, since the rest of the report is still worth having."""
    try:
        return results.best(metric, last)
    except ValueError as error:
        warnings.warn(f"on {results.env}, {error}", stacklevel=1)
        return None


def _print_as_json(
    results: "Results",
    metric: str | None,
    last: int | None,
    winners: Winners,
    aggregate: "DataFrame | None",
) -> None:
    entries: dict[str, Any] = {
        "env": results.env,
        "metric": results.metric(metric),
        "yardstick": results.yardstick or None,
        "engines": results.engines,
        "why_python": results.why_python,
        "summary": results.summary(metric, last).to_dict("records"),
        "differences": results.differences(0, metric, last).to_dict("records"),
        "failures": [failure._asdict() for failure in results.failures],
        "best": next((_plain(best) for among, best in winners if among is results), None),
    }
    if results.parts:
        entries["aggregate"] = None if aggregate is None else aggregate.to_dict("records")
        entries["aggregate_of"] = None if aggregate is None else _what_is_aggregated(results, last)
        entries["best_on_each"] = [
            {"env": among.env, "best": _plain(best)} for among, best in winners if not among.parts
        ]
    print_json(entries)


def _plain(best: "Best | None") -> dict[str, Any] | None:
    return {k: v for k, v in best._asdict().items() if k != "fresh"} if best else None


def _print_as_text(
    results: "Results",
    metric: str | None,
    last: int | None,
    winners: Winners,
    aggregate: "DataFrame | None",
) -> None:
    for place, part in enumerate(results.parts or [results]):
        print("\n" * bool(place) + f"{part.metric(metric).capitalize()} on {part.env}")
        if part.yardstick and metric != "value_error":
            print(f"Graded by {part.yardstick}")
        _print_intervals(part.labels, part.summary(metric, last))
        if len(part.labels) > 1:
            print(f"\nPaired differences from {part.labels[0]}")
            _print_intervals(part.labels, part.differences(0, metric, last))
    if aggregate is not None:
        print(f"\nOver all environments: {_what_is_aggregated(results, last)}")
        print("Interquartile mean (iqm), where 0 is the random policy and 1 is the optimal one")
        _print_intervals(results.on(0).labels, aggregate, "iqm", "unscored")
    lines = [
        f"Best{'' if among is results else f' on {among.env}'}: {among.label(best.configuration)}, "
        f"which scores {plain_number(best.score)} "
        f"[{plain_number(best.ci_low)}, {plain_number(best.ci_high)}] "
        f"{'over all environments ' if among.parts else ''}on fresh seeds"
        for among, best in winners
        if best
    ]
    if lines:
        print("", *lines, sep="\n")


def _what_is_aggregated(results: "Results", last: int | None) -> str:
    """Name the measure behind `aggregate`, which is the same whatever the metric."""
    places: dict[str, list[str]] = {}
    for part in results.parts:
        per_step = part.anchors and part.anchors.per_step
        measure = "reward a step" if per_step else "return an episode"
        unit = "checkpoint" if per_step and results.unit == "step" else "episode"
        span = f" in the last {counted(last, unit)}" if last else ""
        places.setdefault(measure + span, []).append(part.env)
    return "; ".join(
        measure + f" on {', '.join(envs)}" * (len(places) > 1) for measure, envs in places.items()
    )


def _print_intervals(
    labels: list[str], table: DataFrame, score: str = "mean", missing: str = "failed"
) -> None:
    rows = [
        (
            labels[row.Index],
            getattr(row, score),
            f"[{plain_number(row.ci_low)}, {plain_number(row.ci_high)}]",
            row.runs,
            getattr(row, missing),
        )
        for row in table.itertuples()
    ]
    print_table([("", score, "95% interval", "runs", missing), *rows])

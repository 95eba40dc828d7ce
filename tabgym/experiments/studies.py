"""Run the same experiment on several environments, and join the results."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from tabgym.envs.variants import Variant
from tabgym.experiments.anchors import anchors_of
from tabgym.experiments.experiment import Experiment
from tabgym.experiments.results import Results
from tabgym.support.files import FilePath

Run = Callable[[Experiment, Sequence[int], FilePath | None], Results]


def run_study(
    run: Run,
    variants: Sequence[Variant],
    experiments: Sequence[Experiment],
    seeds: Sequence[int],
    out: FilePath | None,
) -> Results:
    """Run each environment's experiment, in a folder of its own inside `out`."""
    parts = []
    for number, (variant, experiment) in enumerate(zip(variants, experiments, strict=True), 1):
        part = run(experiment, seeds, None if out is None else Path(out, f"env-{number}"))
        part.env_settings = variant.settings
        try:
            part.anchors = anchors_of(experiment, seeds)
        except Exception as error:  # The runs are worth having without them.
            part.why_no_anchors = str(error)
        parts.append(part)
    results = Results.joined(parts)
    results.rerun = partial(_rerun, run, variants, experiments)
    return results


def require_same_kind(out: FilePath | None, is_study: bool) -> None:
    """Refuse a study the folder of a single environment, and the other way round."""
    if out is not None and Path(out, "experiment.json" if is_study else "env-1").exists():
        raise ValueError(
            f"{out} holds a different experiment (other environments): "
            "choose another folder, or delete this one"
        )


def _rerun(
    run: Run,
    variants: Sequence[Variant],
    experiments: Sequence[Experiment],
    index: int,
    seeds: range,
) -> Results:
    chosen = [
        dataclasses.replace(x, configurations=(x.configurations[index],)) for x in experiments
    ]
    return run_study(run, variants, chosen, seeds, None)

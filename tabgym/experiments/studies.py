"""Run the same experiment on several environments, and join the results."""

import dataclasses
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from tabgym.envs.variants import Variant
from tabgym.experiments.anchors import anchors_of
from tabgym.experiments.experiment import Experiment
from tabgym.experiments.folder_names import PART_PREFIX, holds_experiment, holds_study
from tabgym.experiments.folders.folder import DifferentExperimentError
from tabgym.experiments.results.results import Results
from tabgym.experiments.scheduling import Plan
from tabgym.support.files import FilePath

Planner = Callable[[Experiment, Sequence[int], FilePath | None], Plan]


def run_study(
    plan: Planner,
    variants: Sequence[Variant],
    experiments: Sequence[Experiment],
    seeds: Sequence[int],
    out: FilePath | None,
) -> Results:
    """Check each environment's experiment, then run each in a folder of its own inside `out`."""
    plans = [_checked(plan, x, seeds, out, number) for number, x in enumerate(experiments, 1)]
    parts = []
    for variant, experiment, checked in zip(variants, experiments, plans, strict=True):
        part = checked.run()
        part.env_settings = variant.settings
        try:
            part.anchors = anchors_of(experiment, seeds)
        except Exception as error:  # The runs are worth having without them.
            part.why_no_anchors = str(error)
        parts.append(part)
    results = Results.joined(parts)
    results.rerun = partial(_rerun, plan, variants, experiments)
    return results


def require_same_kind(out: FilePath | None, is_study: bool) -> None:
    """Refuse a single environment's folder for a study, and a study's for a single one."""
    if out is not None and (holds_experiment(out) if is_study else holds_study(out)):
        raise DifferentExperimentError(out, "environments")


def _checked(
    plan: Planner, experiment: Experiment, seeds: Sequence[int], out: FilePath | None, number: int
) -> Plan:
    """Plan one part. A refusal names the study's folder, since that is the one the user chose."""
    if out is None:
        return plan(experiment, seeds, None)
    try:
        return plan(experiment, seeds, Path(out, f"{PART_PREFIX}{number}"))
    except DifferentExperimentError as error:
        what = f"{error.what} for {experiment.env_name}, number {number} in the list"
        hint = "; add any new environment at the end" if error.what == "environment" else ""
        raise DifferentExperimentError(out, what, hint + error.hint) from None


def _rerun(
    plan: Planner,
    variants: Sequence[Variant],
    experiments: Sequence[Experiment],
    index: int,
    seeds: range,
) -> Results:
    chosen = [
        dataclasses.replace(x, configurations=(x.configurations[index],)) for x in experiments
    ]
    return run_study(plan, variants, chosen, seeds, None)

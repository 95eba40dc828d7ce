"""Join the results on several environments into those of a study."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tabgym.experiments.results.scores import COLUMNS
from tabgym.support.aliases import Floats


def joined_fields(parts: Sequence[Any]) -> dict[str, Any]:
    """The fields of the `Results` of one experiment on several environments."""
    first, size = parts[0], len(parts[0].configurations)
    taken = {"env", "seed", *COLUMNS, *first.moments}.union(*first.configurations)
    return {
        "env": ", ".join(part.env for part in parts),
        "configurations": [
            {"env": part.env}
            | {"env_" * (name in taken) + name: v for name, v in part.env_settings.items()}
            | configuration
            for part in parts
            for configuration in part.configurations
        ],
        "seeds": first.seeds,
        "unit": first.unit,
        "checkpoints": first.checkpoints,
        "runs": {name: _stacked([part.runs for part in parts], name) for name in first.runs},
        "whole_scores": {m: np.vstack([p.whole_scores[m] for p in parts]) for m in first.moments},
        "moments": {m: [each for p in parts for each in p.moments[m]] for m in first.moments},
        "failures": [
            failure._replace(configuration=place * size + failure.configuration)
            for place, part in enumerate(parts)
            for failure in part.failures
        ],
        "cut_off": sum(part.cut_off for part in parts),
        "yardstick": "; ".join(f"{p.yardstick} on {p.env}" for p in parts if p.yardstick),
        "engines": [each for part in parts for each in part.engines],
        "why_python": [each for part in parts for each in part.why_python],
        "parts": list(parts),
    }


def _stacked(runs: list[dict[str, Floats]], name: str) -> Floats:
    """Stack the parts' curves, padded with NaN. Each part keeps a view, to save memory."""
    size, n_seeds, _ = runs[0][name].shape
    stacked = np.full((len(runs) * size, n_seeds, max(r[name].shape[2] for r in runs)), np.nan)
    for own, rows in zip(runs, np.split(stacked, len(runs)), strict=True):
        view = rows[..., : own[name].shape[2]]
        view[:], own[name] = own[name], view
    return stacked

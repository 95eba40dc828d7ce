"""The results on one environment, as the content and the arrays of a file."""

from collections.abc import Mapping
from typing import Any

from tabgym.experiments.results.aggregates import Anchors
from tabgym.experiments.results.scores import Failure
from tabgym.support.aliases import Array
from tabgym.support.statistics import Moments


def packed(results: Any, archive: dict[str, Array], prefix: str = "") -> dict[str, Any]:
    """Add the arrays to `archive`, and return the rest."""
    arrays: dict[str, Array] = {"seeds": results.seeds, "checkpoints": results.checkpoints}
    arrays |= {f"runs.{name}": rows for name, rows in results.runs.items()}
    for name, moments in results.moments.items():
        arrays[f"scores.{name}"] = results.whole_scores[name]
        arrays |= {f"moments.{name}.{i}": m.sums for i, m in enumerate(moments)}
    archive |= {prefix + name: array for name, array in arrays.items()}
    plain = ("env", "configurations", "unit", "failures", "cut_off")
    content = {name: getattr(results, name) for name in plain} | {"metrics": list(results.moments)}
    optional = "env_settings", "anchors", "why_no_anchors", "yardstick", "engines", "why_python"
    return content | {name: getattr(results, name) for name in optional if getattr(results, name)}


def unpacked(
    content: dict[str, Any], archive: Mapping[str, Array], prefix: str = ""
) -> dict[str, Any]:
    """Invert `packed`, giving the fields of `Results`."""
    arrays = {k.removeprefix(prefix): v for k, v in archive.items() if k.startswith(prefix)}
    metrics, indices = content.pop("metrics"), range(len(content["configurations"]))
    return dict(
        seeds=arrays["seeds"],
        checkpoints=arrays["checkpoints"],
        runs={m: arrays[f"runs.{m}"] for m in metrics if f"runs.{m}" in arrays},
        whole_scores={m: arrays[f"scores.{m}"] for m in metrics},
        moments={m: [Moments(arrays[f"moments.{m}.{i}"]) for i in indices] for m in metrics},
        failures=[Failure(*failure) for failure in content.pop("failures")],
        anchors=Anchors(*content.pop("anchors")) if "anchors" in content else None,
        **content,
    )

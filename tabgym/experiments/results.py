"""The outcome of an experiment, and what can be read from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tabgym.support import checks
from tabgym.support.arrays import Array, Floats, Ints
from tabgym.support.files import FilePath, read_archive, refusing_damage, write_archive
from tabgym.support.statistics import Moments, row_means
from tabgym.support.tables import write_csv

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

PER_EPISODE, CUMULATIVE = ("return", "length"), ("reward", "regret")
HIGHER_IS_BETTER = ("return", "reward")


class Failure(NamedTuple):
    """A run that raised: the index of its configuration, its seed and the error's text."""

    configuration: int
    seed: int
    error: str


class Best(NamedTuple):
    """The winning configuration. The score that chose it is biased; that on fresh seeds is not."""

    configuration: dict[str, Any]
    selection_score: float
    score: float
    ci_low: float
    ci_high: float
    fresh: "Results"


def score_of(metric: str, rows: Floats, last: int | None = None) -> Floats:
    """One number for each run: the end of a cumulative curve, or the mean of any other."""
    return rows[..., -1] if metric in CUMULATIVE else row_means(rows, last)


@dataclass(eq=False, repr=False)
class Results:
    """What `compare` measured. A failed run is NaN throughout, and is left out of every mean.

    Attributes:
        configurations: For each, the agent's label under "agent", and its keywords.
        unit: "episode" or "step": what the budget and the `checkpoints` count.
        runs: For each metric, (configuration, seed, point). Empty if `keep_runs` was false.
        failures: The runs that raised an error.
        cut_off: The number of episodes that were cut off for not ending.
    """

    env: str
    configurations: list[dict[str, Any]]
    seeds: Ints
    unit: str
    checkpoints: Ints
    runs: dict[str, Floats]
    whole_scores: dict[str, Floats]
    moments: dict[str, list[Moments]]
    failures: list[Failure]
    cut_off: int
    rerun: "Callable[[int, range], Results] | None" = field(default=None)

    @property
    def returns(self) -> Floats:
        """(configuration, seed, episode). Runs with fewer episodes are padded with NaN."""
        return self.values("return")

    @property
    def lengths(self) -> Floats:
        """Shaped like `returns`."""
        return self.values("length")

    @property
    def labels(self) -> list[str]:
        """Each configuration's agent, with those of its keywords that vary."""
        return [self.label(configuration) for configuration in self.configurations]

    def label(self, configuration: dict[str, Any], omit: str | None = None) -> str:
        """A configuration's agent, with the keywords that vary other than `omit`."""
        names = [name for name in self._varying() if name in configuration and name != omit]
        settings = ", ".join(f"{name}={_brief(configuration[name])}" for name in names)
        return configuration["agent"] + f" ({settings})" * bool(settings)  # type: ignore[no-any-return]

    def metric(self, name: str | None = None) -> str:
        """Check a metric's name. The default is "return", or "reward" for a budget of steps."""
        default = "return" if self.unit == "episode" else "reward"
        return checks.choice("metric", default if name is None else name, self.moments)

    def values(self, metric: str | None = None) -> Floats:
        """Every run's curve, (configuration, seed, point)."""
        if not self.runs:
            raise ValueError("single runs were not kept (keep_runs=False): use curve or scores")
        return self.runs[self.metric(metric)]

    def scores(self, metric: str | None = None, last: int | None = None) -> Floats:
        """(configuration, seed): each curve's mean, that of its `last` points, or its total."""
        metric = self.metric(metric)
        if last is None:
            return self.whole_scores[metric]
        return score_of(metric, self.values(metric), checks.integer("last", last, 1))

    def curve(
        self, configuration: int, metric: str | None = None
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """The episodes or steps, the mean over runs at each, and its 95% interval."""
        metric = self.metric(metric)
        mean, low, high = self.moments[metric][configuration].interval()
        x = np.arange(1, len(mean) + 1) if metric in PER_EPISODE else self.checkpoints
        return x, mean, low, high

    def summary(self, metric: str | None = None, last: int | None = None) -> "pd.DataFrame":
        """A row for each configuration: the mean of `scores`, with its 95% confidence interval."""
        return self._table(self.scores(metric, last))

    def differences(
        self, baseline: int | str = 0, metric: str | None = None, last: int | None = None
    ) -> "pd.DataFrame":
        """Every other score minus that of the baseline (an index or a label), seed by seed."""
        if isinstance(baseline, str):
            baseline = self.labels.index(checks.choice("baseline", baseline, self.labels))
        baseline = checks.integer("baseline", baseline, 0, len(self.configurations) - 1)
        scores = self.scores(metric, last)
        with np.errstate(invalid="ignore"):
            return self._table(scores - scores[baseline]).drop(index=baseline)

    def best(
        self, metric: str | None = None, last: int | None = None, seeds: int | None = None
    ) -> Best:
        """Pick the best configuration with the fewest failures, and run it on so many new seeds."""
        if self.rerun is None:
            raise ValueError("loaded results hold no code to run: call best on those from compare")
        table = self.summary(metric, last)
        sign = -1 if self.metric(metric) in HIGHER_IS_BETTER else 1
        winner = int(np.lexsort([sign * table["mean"], table["failed"]])[0])
        if not np.isfinite(table["mean"][winner]):
            raise ValueError(
                "no configuration has a finite score to be the best by; at gamma=1 a policy that "
                "never ends has an infinite gap, so score only the last points or use gamma < 1"
            )
        first = int(self.seeds.max()) + 1
        count = len(self.seeds) if seeds is None else checks.integer("seeds", seeds, 1)
        fresh = self.rerun(winner, range(first, first + count))
        mean, low, high = fresh.summary(metric, last).loc[0, ["mean", "ci_low", "ci_high"]]
        return Best(self.configurations[winner], table["mean"][winner], mean, low, high, fresh)

    def to_frame(self, per: str = "episode") -> "pd.DataFrame":
        """A tidy table with a row for each "episode", or each "checkpoint", of each run."""
        by_episode = checks.choice("per", per, ("episode", "checkpoint")) == "episode"
        names = [name for name in self.moments if (name in PER_EPISODE) == by_episode]
        if not names:
            raise ValueError("nothing was measured at checkpoints: pass metrics= to compare")
        configuration, seed, point = np.nonzero(~np.isnan(self.values(names[0])))
        frame = self._settings().iloc[configuration].reset_index(drop=True)
        frame["seed"] = self.seeds[seed]
        frame["episode" if by_episode else self.unit] = (
            point + 1 if by_episode else self.checkpoints[point]
        )
        for name in names:
            frame[name] = self.values(name)[configuration, seed, point]
        return frame.astype({"length": int}) if by_episode else frame

    def to_csv(self, path: FilePath, per: str = "episode") -> None:
        """Write `to_frame`. Text that a spreadsheet would run as a formula gets a leading quote."""
        write_csv(self.to_frame(per), path)

    def plot(self, metric: str | None = None, ax: "Axes | None" = None, smooth: int = 1) -> "Axes":
        """See `plots.learning_curves`."""
        from tabgym.plots import learning_curves

        return learning_curves(self, metric, ax, smooth)

    def save(self, path: FilePath) -> None:
        """Write one file, for `Results.load`."""
        arrays: dict[str, Array] = {"seeds": self.seeds, "checkpoints": self.checkpoints}
        arrays |= {f"runs.{name}": rows for name, rows in self.runs.items()}
        for name, moments in self.moments.items():
            arrays[f"scores.{name}"] = self.whole_scores[name]
            arrays |= {f"moments.{name}.{i}": m.sums for i, m in enumerate(moments)}
        plain = ("env", "configurations", "unit", "failures", "cut_off")
        content = {name: getattr(self, name) for name in plain} | {"metrics": list(self.moments)}
        write_archive(path, "results", content, arrays)

    @classmethod
    def load(cls, path: FilePath) -> "Results":
        """Read a file that `save` wrote."""
        content, arrays = read_archive(path, "results")
        with refusing_damage(path):
            metrics, indices = content.pop("metrics"), range(len(content["configurations"]))
            return cls(
                seeds=arrays["seeds"],
                checkpoints=arrays["checkpoints"],
                runs={m: arrays[f"runs.{m}"] for m in metrics if f"runs.{m}" in arrays},
                whole_scores={m: arrays[f"scores.{m}"] for m in metrics},
                moments={
                    m: [Moments(arrays[f"moments.{m}.{i}"]) for i in indices] for m in metrics
                },
                failures=[Failure(*failure) for failure in content.pop("failures")],
                **content,
            )

    def __repr__(self) -> str:
        return (
            f"<Results on {self.env}: {len(self.configurations)} configurations × "
            f"{len(self.seeds):,} seeds, {len(self.failures)} failed>"
        )

    def _varying(self) -> list[str]:
        seen: dict[str, set[str]] = {}
        for configuration in self.configurations:
            for name, value in configuration.items():
                seen.setdefault(name, set()).add(repr(value))
        return [name for name, values in seen.items() if len(values) > 1 and name != "agent"]

    def _settings(self) -> "pd.DataFrame":
        import pandas as pd

        taken = ("episode", "step", "runs", "failed", "mean", "ci_low", "ci_high", *self.moments)
        return pd.DataFrame(self.configurations).rename(columns={n: f"param_{n}" for n in taken})

    def _table(self, scores: Floats) -> "pd.DataFrame":
        moments = Moments.of(scores.T)
        mean, low, high = moments.interval()
        failed = np.bincount([f.configuration for f in self.failures], minlength=len(scores))
        runs = moments.sums[0].astype(int)
        return self._settings().assign(
            runs=runs, failed=failed, mean=mean, ci_low=low, ci_high=high
        )


def _brief(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)

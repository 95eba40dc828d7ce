"""The outcome of an experiment, and what can be read from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tabgym.experiments.folder_names import require_saved_file
from tabgym.experiments.results.aggregates import Anchors, interquartile_mean, normalised_scores
from tabgym.experiments.results.joining import joined_fields
from tabgym.experiments.results.saving import packed, unpacked
from tabgym.experiments.results.scores import (
    COLUMNS,
    CUMULATIVE,
    LOWER_IS_BETTER,
    PER_EPISODE,
    Failure,
    score_of,
)
from tabgym.support import checks, notebook_html
from tabgym.support.aliases import Array, DataFrame, Floats, Ints
from tabgym.support.files import FilePath, read_archive, refusing_damage, write_archive
from tabgym.support.frames import write_csv
from tabgym.support.statistics import Moments
from tabgym.support.text import counted, with_settings


class Best(NamedTuple):
    """The winner that `Results.best` picked, and how it did on new seeds.

    Attributes:
        configuration: The agent's label under "agent", and its keywords.
        selection_score: The score that chose it, which the luck of those seeds flatters.
        score: Its score on the new seeds, which has no such bias.
        ci_low: The lower end of that score's 95% interval.
        ci_high: The upper end.
        fresh: The results on the new seeds.
    """

    configuration: dict[str, Any]
    selection_score: float
    score: float
    ci_low: float
    ci_high: float
    fresh: "Results"


@dataclass(eq=False, repr=False)
class Results:
    """What `compare` measured. A failed run is NaN throughout, and is left out of every mean.

    In its methods, `metric` is by default "return", or "reward" for a budget of steps. `last`
    scores only so many last episodes or checkpoints. `anchors` gives, by environment, the returns
    to count as 0 and 1 in place of the model's.

    Attributes:
        env: The name of the environment, or those of all in a study.
        seeds: The seeds, which every configuration shares.
        checkpoints: The episodes or steps at which the metrics were measured.
        configurations: For each, the agent's label under "agent", and its keywords. A study
            of several environments has each once for every one, with "env" and the swept options.
        unit: "episode" or "step": what the budget and the `checkpoints` count.
        runs: For each metric, (configuration, seed, point). Empty if `keep_runs` was false.
        failures: The runs that raised an error.
        cut_off: The number of episodes that were cut off for not ending.
        yardstick: What "gap", "regret" and "optimal_actions" went by, in words.
        engines: For each configuration, how many of its runs were "compiled" and "python".
        why_python: For each configuration, why any of its steps ran in Python.
        parts: In such a study, the results on each environment.
        anchors: In one of those, what the random and the optimal policy score.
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
    yardstick: str = ""
    engines: list[dict[str, int]] = field(default_factory=list)
    why_python: list[str | None] = field(default_factory=list)
    rerun: "Callable[[int, range], Results] | None" = field(default=None)
    parts: "list[Results]" = field(default_factory=list)
    env_settings: dict[str, Any] = field(default_factory=dict)
    anchors: Anchors | None = None
    why_no_anchors: str = ""

    @classmethod
    def joined(cls, parts: "Sequence[Results]") -> "Results":
        """Join the results of one experiment on several environments."""
        return cls(**joined_fields(parts))

    def on(self, env: int | str) -> "Results":
        """Return the results on one environment of a study, given its position or its label."""
        parts = self.parts or [self]
        if isinstance(env, str):
            labels = [part.env for part in parts]
            env = labels.index(checks.choice("environment", env, labels))
        return parts[checks.integer("env", env, 0, len(parts) - 1)]

    @property
    def returns(self) -> Floats:
        """The returns by (configuration, seed, episode). Shorter runs are padded with NaN."""
        return self.values("return")

    @property
    def lengths(self) -> Floats:
        """The episodes' lengths, shaped like `returns`."""
        return self.values("length")

    @property
    def labels(self) -> list[str]:
        """Each configuration's agent, with those of its keywords that vary."""
        return [self.label(configuration) for configuration in self.configurations]

    def label(self, configuration: dict[str, Any], omit: str | None = None) -> str:
        """Return a configuration's agent, with those of its keywords that vary.

        Args:
            configuration: One of `configurations`.
            omit: A keyword to leave out.
        """
        names = [name for name in self._varying() if name in configuration and name != omit]
        label = with_settings(configuration["agent"], {name: configuration[name] for name in names})
        return f"{label} on {configuration['env']}" if "env" in configuration else label

    def metric(self, name: str | None = None) -> str:
        """Return the name of a measured metric: this one, or the default."""
        default = "return" if self.unit == "episode" else "reward"
        return checks.choice("metric", default if name is None else name, self.moments)

    def values(self, metric: str | None = None) -> Floats:
        """Return every run's curve, by (configuration, seed, point)."""
        if not self.runs:
            raise ValueError("single runs were not kept (keep_runs=False): use curve or scores")
        return self.runs[self.metric(metric)]

    def scores(self, metric: str | None = None, last: int | None = None) -> Floats:
        """Return each run's score, by (configuration, seed).

        A score is the mean of the run's curve or, for "reward" and "regret", its final total.
        """
        metric = self.metric(metric)
        if last is None:
            return self.whole_scores[metric]
        return score_of(metric, self.values(metric), checks.integer("last", last, 1))

    def curve(
        self, configuration: int, metric: str | None = None
    ) -> tuple[Ints, Floats, Floats, Floats]:
        """Return the episodes or steps, the mean over runs at each, and its 95% interval's ends.

        Args:
            configuration: An index into `configurations`.
        """
        metric = self.metric(metric)
        mean, low, high = self.moments[metric][configuration].interval()
        x = np.arange(1, len(mean) + 1) if metric in PER_EPISODE else self.checkpoints
        return x, mean, low, high

    def summary(self, metric: str | None = None, last: int | None = None) -> DataFrame:
        """Return a table of each configuration's mean score, with its 95% confidence interval."""
        return self._table(self.scores(metric, last))

    def differences(
        self, baseline: int | str = 0, metric: str | None = None, last: int | None = None
    ) -> DataFrame:
        """Return a table of every other score minus the baseline's, paired seed by seed.

        In a study, each environment is compared with its own baseline.

        Args:
            baseline: The index or the label of a configuration.
        """
        labels = self.on(0).labels
        if isinstance(baseline, str):
            baseline = labels.index(checks.choice("baseline", baseline, labels))
        baseline = checks.integer("baseline", baseline, 0, len(labels) - 1)
        scores = self.scores(metric, last)
        baselines = np.arange(baseline, len(scores), len(labels))
        with np.errstate(invalid="ignore"):
            differences = scores - scores[baselines.repeat(len(labels))]
            return self._table(differences).drop(index=baselines)

    def normalised_scores(
        self, last: int | None = None, anchors: Mapping[str, tuple[float, float]] | None = None
    ) -> Floats:
        """Return a study's scores by (environment, configuration, seed), on a common scale.

        The random policy's score is 0, and the optimal policy's is 1.
        """
        if not self.parts:
            raise ValueError("only a study has normalised scores: give compare a list, as in [env]")
        given = {}
        for label, (low, high) in (anchors or {}).items():
            if checks.number("an anchor", low) >= checks.number("an anchor", high):
                raise ValueError(f"the anchors of {label} must be a lower return, then a higher")
            given[self.on(label).env] = Anchors(False, [low], [high])
        return np.stack([normalised_scores(part, last, given.get(part.env)) for part in self.parts])

    def aggregate(
        self, last: int | None = None, anchors: Mapping[str, tuple[float, float]] | None = None
    ) -> DataFrame:
        """Return a table of the interquartile mean of each configuration's `normalised_scores`.

        The 95% interval is a stratified bootstrap's. A run that failed or finished no episode is
        "unscored" and counts as 0, since leaving it out would flatter the agent.
        """
        scores = self.normalised_scores(last, anchors).swapaxes(0, 1)
        unscored = np.isnan(scores)
        iqm, low, high = zip(*map(interquartile_mean, np.where(unscored, 0, scores)), strict=True)
        counts = {"runs": scores[0].size, "unscored": unscored.sum(axis=(1, 2))}
        return self.parts[0]._settings().assign(**counts, iqm=iqm, ci_low=low, ci_high=high)

    def best(
        self, metric: str | None = None, last: int | None = None, seeds: int | None = None
    ) -> Best:
        """Pick the best of the configurations with the fewest failures, and run it on new seeds.

        A study picks one agent and setting for all its environments, by `aggregate`.

        Args:
            seeds: The number of new seeds; by default as many as before.
        """
        if self.rerun is None:
            raise ValueError("loaded results hold no code to run: call best on those from compare")
        table = self._ranking(metric, last)
        sign = 1 if self.metric(metric) in LOWER_IS_BETTER else -1
        winner = int(np.lexsort([sign * table["mean"], table["failed"]])[0])
        if not np.isfinite(table["mean"][winner]):
            raise ValueError(
                "no configuration has a finite score to be the best by; at gamma=1 a policy that "
                "never ends has an infinite gap, so score only the last points or use gamma < 1"
            )
        first = int(self.seeds.max()) + 1
        count = len(self.seeds) if seeds is None else checks.integer("seeds", seeds, 1)
        fresh = self.rerun(winner, range(first, first + count))
        mean, low, high = fresh._ranking(metric, last).loc[0, ["mean", "ci_low", "ci_high"]]
        configuration = self.on(0).configurations[winner]
        return Best(configuration, table["mean"][winner], mean, low, high, fresh)

    def to_frame(self, per: str = "episode") -> DataFrame:
        """Return a tidy pandas table of every run.

        Args:
            per: Whether a row is an "episode" or a "checkpoint".
        """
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
        """Write `to_frame`. Text that a spreadsheet would run as a formula gets a leading quote.

        Args:
            per: Whether a row is an "episode" or a "checkpoint".
        """
        write_csv(self.to_frame(per), path)

    def plot(self, metric: str | None = None, ax: Any = None, smooth: int = 1) -> Any:
        """Draw each configuration's mean curve with its 95% band, and return the axes.

        A study gets a panel for each environment, and a list of axes is returned.

        Args:
            ax: The axes to draw on; for a study, a figure or a list of axes. By default, new ones.
            smooth: Each run is first averaged over this many trailing points.
        """
        from tabgym.plots import learning_curves

        return learning_curves(self, metric, ax, smooth)

    def save(self, path: FilePath) -> None:
        """Write the results to one file, which `tabgym.load` reads."""
        arrays: dict[str, Array] = {}
        parts = [packed(part, arrays, f"{i}.") for i, part in enumerate(self.parts)]
        write_archive(path, "results", {"parts": parts} if parts else packed(self, arrays), arrays)

    @classmethod
    def load(cls, path: FilePath) -> "Results":
        """Return the results that `save` wrote."""
        require_saved_file(path)
        content, arrays = read_archive(path, "results")
        with refusing_damage(path):
            if "parts" not in content:
                return cls(**unpacked(content, arrays))
            parts = enumerate(content["parts"])
            return cls.joined([cls(**unpacked(part, arrays, f"{i}.")) for i, part in parts])

    def __repr__(self) -> str:
        return (
            f"<Results on {self.env}: {len(self.configurations)} configurations x "
            f"{len(self.seeds):,} seeds, {len(self.failures)} failed"
            + f"; graded by {self.yardstick}" * bool(self.yardstick)
            + ">"
        )

    def _repr_html_(self) -> str:
        metric, seeds = self.metric(), counted(len(self.seeds), "seed")
        score = f"{'total' if metric in CUMULATIVE else 'mean'} {metric}"
        about = [f"A run scores its {score}. The table has the mean score and its 95% interval."]
        if self.failures:
            about.append(f"The first run that failed raised {self.failures[0].error}")
        # A setting that an agent does not have would show as NaN.
        summary, settings = self.summary(), self._settings()
        summary[settings.columns] = settings.astype(object).where(settings.notna(), None)
        table = notebook_html.table(summary, unit="configuration")
        return notebook_html.card(
            f"Results of {seeds} on {self.env}", notebook_html.lines(*about), table
        )

    def _ranking(self, metric: str | None, last: int | None) -> DataFrame:
        if not self.parts:
            return self.summary(metric, last)
        if self.metric(metric) not in ("return", "reward"):
            raise ValueError(
                f"{metric} has no common scale over environments: leave out the metric, "
                "or pick the best on one of them, with results.on(env).best"
            )
        return self.aggregate(last).rename(columns={"iqm": "mean", "unscored": "failed"})

    def _varying(self) -> list[str]:
        seen: dict[str, set[str]] = {}
        for configuration in self.on(0).configurations:
            for name, value in configuration.items():
                seen.setdefault(name, set()).add(repr(value))
        return [name for name, values in seen.items() if len(values) > 1 and name != "agent"]

    def _settings(self) -> DataFrame:
        import pandas as pd

        taken = (*COLUMNS, *self.moments)
        return pd.DataFrame(self.configurations).rename(columns={n: f"param_{n}" for n in taken})

    def _table(self, scores: Floats) -> DataFrame:
        moments = Moments.of(scores.T)
        mean, low, high = moments.interval()
        failed = np.bincount([f.configuration for f in self.failures], minlength=len(scores))
        runs = moments.sums[0].astype(int)
        return self._settings().assign(
            runs=runs, failed=failed, mean=mean, ci_low=low, ci_high=high
        )

"""Fold batches into `Results` as they arrive."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tabgym.experiments.experiment import Experiment
from tabgym.experiments.results.results import Results
from tabgym.experiments.results.scores import PER_EPISODE, Failure, score_of
from tabgym.experiments.running.worker import Batch, Task
from tabgym.support.aliases import Floats
from tabgym.support.messages import Keyword, Message
from tabgym.support.statistics import Moments

MAX_KEPT_POINTS = 250_000_000
MAX_MEAN_POINTS = 100_000_000


class Collector:
    """Takes each configuration's batches in order of seed."""

    def __init__(self, experiment: Experiment, seeds: Sequence[int], keep_runs: bool) -> None:
        self.shape = (len(experiment.configurations), len(seeds))
        metrics = (*PER_EPISODE, *experiment.metrics)
        self.results = Results(
            env=experiment.env_name,
            configurations=[c.described() for c in experiment.configurations],
            seeds=np.array(seeds),
            unit="step" if experiment.steps else "episode",
            checkpoints=np.array(experiment.checkpoints),
            runs={name: np.empty((*self.shape, 0)) for name in metrics if keep_runs},
            whole_scores={name: np.empty(self.shape) for name in metrics},
            moments={name: [Moments() for _ in experiment.configurations] for name in metrics},
            failures=[],
            cut_off=0,
            yardstick=str(experiment.yardstick or ""),
            engines=[{} for _ in experiment.configurations],
            why_python=[None] * len(experiment.configurations),
        )
        self.widths = dict.fromkeys(metrics, 0)
        points = len(experiment.checkpoints) * len(experiment.metrics)
        points += 2 * (experiment.episodes or 0)
        self._require_room_for_means(points)
        if keep_runs:
            self._require_room_for_runs(points)

    def add(self, task: Task, batch: Batch) -> None:
        """Take in the next batch of its configuration."""
        results, index = self.results, task.configuration
        where = slice(task.first, task.first + len(task.seeds))
        self._require_room_for_means(sum(rows.shape[1] for rows in batch.series.values()))
        for name, rows in batch.series.items():
            results.whole_scores[name][index, where] = score_of(name, rows)
            results.moments[name][index].add(rows)
            if results.runs:
                kept = self._room_for(name, rows.shape[1])
                kept[index, where, : rows.shape[1]] = rows
        results.failures += [
            Failure(index, int(task.seeds[row]), error) for row, error in batch.failures
        ]
        results.cut_off += batch.cut_off
        results.engines[index] = dict(Counter(results.engines[index]) + Counter(batch.engines))
        results.why_python[index] = results.why_python[index] or batch.why_python

    def finish(self) -> Results:
        """The results, trimmed to the longest run."""
        runs = self.results.runs
        runs |= {name: rows[..., : self.widths[name]] for name, rows in runs.items()}
        return self.results

    def _room_for(self, name: str, width: int) -> Floats:
        """With a budget of steps, the number of episodes is not known in advance."""
        self.widths[name] = max(self.widths[name], width)
        kept = self.results.runs[name]
        if width > kept.shape[2]:
            self._require_room_for_runs(sum(self.widths.values()))
            self.results.runs[name] = np.full(
                (*self.shape, max(width, kept.shape[2] * 5 // 4)), np.nan
            )
            self.results.runs[name][..., : kept.shape[2]] = kept
        return self.results.runs[name]

    def _require_room_for_means(self, points_per_run: int) -> None:
        if self.shape[0] * points_per_run > MAX_MEAN_POINTS:
            raise ValueError(
                f"the mean curves are past the limit of {MAX_MEAN_POINTS:,} points, of which each "
                "episode of each configuration takes two: use shorter runs or fewer configurations"
            )

    def _require_room_for_runs(self, points_per_run: int) -> None:
        if self.shape[0] * self.shape[1] * points_per_run > MAX_KEPT_POINTS:
            raise ValueError(
                Message(
                    f"keeping every run's curves is past the limit of {MAX_KEPT_POINTS:,} "
                    "points: pass ",
                    Keyword("keep_runs", False),
                    " to keep mean curves and each run's score",
                )
            )

"""Carry out a batch of runs of one configuration."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tabgym.agents.registry import agent_builder
from tabgym.errors import DivergenceError
from tabgym.experiments.experiment import Configuration, Experiment
from tabgym.experiments.meter import Meter
from tabgym.grading.grader import Grader, gamma_of
from tabgym.mdp.env import varies_with_seed
from tabgym.support.arrays import Array, Floats
from tabgym.training.loop import episode_cap
from tabgym.training.many_seeds import Run, differs_only_in_streams, play_seeds
from tabgym.training.runner import Runner

# With fewer runs than this, sharing one agent saves nothing.
FEWEST_TOGETHER = 4


class Task(NamedTuple):
    """Runs for consecutive seeds. `first` is the position of the first among all the seeds."""

    configuration: int
    first: int
    seeds: Sequence[int]


def tasks_of(configurations: Iterable[int], seeds: Sequence[int], size: int) -> list[Task]:
    """Cut each configuration's seeds into batches of this size."""
    return [
        Task(configuration, first, seeds[first : first + size])
        for configuration in configurations
        for first in range(0, len(seeds), size)
    ]


class Batch(NamedTuple):
    """What a task produced.

    Attributes:
        series: For each measure, a row for each run; NaN where it failed or had already ended.
        failures: For each failed run, its row and the error.
        cut_off: The number of episodes that were cut off.
    """

    series: dict[str, Floats]
    failures: list[tuple[int, str]]
    cut_off: int

    @property
    def is_repeatable(self) -> bool:
        """Whether running it again would surely give the same. Other errors may be passing ones."""
        return all(error.startswith(DivergenceError.__name__) for _, error in self.failures)


def run_batch(
    experiment: Experiment, configuration: Configuration, seeds: Sequence[int], steps_ahead: int
) -> Batch:
    """Run each seed. `steps_ahead` is about how much this process has to do in all."""
    runs: list[dict[str, Floats]] = []
    failures, cut_off = [], 0
    with closing(_Bench(experiment, configuration, steps_ahead)) as bench:
        bench.play_ahead(seeds)
        for row, seed in enumerate(seeds):
            try:
                series, count = bench.run(seed)
            except Exception as error:
                failures.append((row, f"{type(error).__name__}: {error}"))
                series, count = {}, 0
            runs.append(series)
            cut_off += count
    widths = dict.fromkeys(experiment.metrics, len(experiment.checkpoints))
    episodes = experiment.episodes or max(len(run.get("return", ())) for run in runs)
    stacked = {}
    for name, width in ({"return": episodes, "length": episodes} | widths).items():
        stacked[name] = np.full((len(runs), width), np.nan)
        for padded, run in zip(stacked[name], runs, strict=True):
            if run:
                padded[: len(run[name])] = run[name]
    return Batch(stacked, failures, cut_off)


class _Bench:
    """What the runs of a batch can share without affecting one another."""

    def __init__(
        self, experiment: Experiment, configuration: Configuration, steps_ahead: int
    ) -> None:
        self.experiment, self.steps_ahead = experiment, steps_ahead
        self.build = agent_builder(configuration.factory, configuration.options)
        self.exact = [name for name in experiment.metrics if name != "reward"]
        self.runner: Runner | None = None
        self.grader: Grader | None = None
        self.is_plain = differs_only_in_streams(configuration.factory, configuration.options)
        self.played: dict[int, Run] = {}

    def play_ahead(self, seeds: Sequence[int]) -> None:
        """Play at once those runs that need nothing of Python along the way."""
        x = self.experiment
        if self.is_plain and not self.exact and len(seeds) >= FEWEST_TOGETHER:
            with suppress(Exception):  # Each run then meets the error itself, and reports it.
                runner = self._fresh_runner()
                start = partial(self._start, runner)
                self.played = play_seeds(runner, start, seeds, x.steps, x.episodes)

    def run(self, seed: int) -> tuple[dict[str, Floats], int]:
        experiment = self.experiment
        series: dict[str, Array] = {}
        if seed in self.played:
            history, totals = self.played.pop(seed)
        else:
            runner = self._fresh_runner()
            self._start(runner, seed)
            if self.exact:
                series |= self._measured_run(runner, runner.agent)
            runner.advance(experiment.steps, experiment.episodes)
            history, totals = runner.finish(), runner.tally.totals
        if experiment.steps:
            series["reward"] = totals
        series["return"], series["length"] = history.returns, history.lengths
        return series, history.cut_off

    def close(self) -> None:
        if self.runner:
            self.runner.env.close()

    def _start(self, runner: Runner, seed: int) -> None:
        experiment, agent = self.experiment, self.build(runner.env, seed)
        cap = episode_cap(runner, experiment.max_episode_steps, experiment.steps)
        runner.start(agent, seed, cap=cap)
        runner.expect(self.steps_ahead)
        if experiment.steps:
            runner.tally.note_totals_at(experiment.checkpoints)

    def _fresh_runner(self) -> Runner:
        """Only an environment that we know is sure to forget everything on a seeded reset."""
        if self.runner is None or self.runner.env_refusal or self.runner.compiled.is_derived:
            self.close()
            x = self.experiment
            self.runner = Runner(x.make_env(), x.engine, x.use_mask, x.reset_options)
        return self.runner

    def _measured_run(self, runner: Runner, agent: Any) -> dict[str, Floats]:
        experiment = self.experiment
        if varies_with_seed(runner.env):
            self.grader = None
        self.grader = self.grader or Grader.of(
            runner.env,
            gamma_of(agent, runner.env, experiment.criterion),
            experiment.use_mask,
            experiment.model,
        )
        meter = Meter(self.grader, runner, agent)
        curves = {name: np.empty(len(experiment.checkpoints)) for name in self.exact}
        for index, checkpoint in enumerate(experiment.checkpoints):
            runner.advance(*((checkpoint, None) if experiment.steps else (None, checkpoint)))
            if checkpoint == experiment.steps:
                runner.abandon_episode()
            for name, curve in curves.items():
                curve[index] = getattr(meter, name)()
        runner.python.on_step = None
        return curves

"""Carry out a batch of runs of one configuration."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from tabgym.agents.registry import agent_builder
from tabgym.errors import DivergenceError
from tabgym.experiments.experiment import Configuration, Experiment
from tabgym.experiments.running.meter import Meter
from tabgym.experiments.running.seeding import built_for
from tabgym.support.aliases import Array, Floats
from tabgym.support.messages import Message
from tabgym.training.history import History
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

    @property
    def key(self) -> tuple[int, int]:
        """What tells this task from the others of its experiment."""
        return self.configuration, self.first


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
        engines: How many runs each engine played.
        why_python: Why any steps ran in Python.
    """

    series: dict[str, Floats]
    failures: list[tuple[int, str]]
    cut_off: int
    engines: dict[str, int]
    why_python: str | None

    @property
    def is_repeatable(self) -> bool:
        """Whether running it again would surely give the same. Other errors may be passing ones."""
        return all(error.startswith(DivergenceError.__name__) for _, error in self.failures)


def run_batch(
    experiment: Experiment, configuration: Configuration, seeds: Sequence[int], steps_ahead: int
) -> Batch:
    """Run each seed. `steps_ahead` is about how much this process has to do in all."""
    runs: list[dict[str, Floats]] = []
    failures: list[tuple[int, str]] = []
    cut_off = 0
    with closing(_SharedSetup(experiment, configuration, steps_ahead)) as setup:
        setup.play_ahead(seeds)
        for row, seed in enumerate(seeds):
            try:
                series, count = setup.run(seed)
            except Exception as error:
                failures.append((row, Message(f"{type(error).__name__}: ", str(error))))
                series, count = {}, 0
            runs.append(series)
            cut_off += count
    series = _stacked(experiment, runs)
    return Batch(series, failures, cut_off, dict(setup.engines), setup.why_python)


def _stacked(experiment: Experiment, runs: list[dict[str, Floats]]) -> dict[str, Floats]:
    """For each measure, a row for each run, padded with NaN."""
    widths = dict.fromkeys(experiment.metrics, len(experiment.checkpoints))
    episodes = experiment.episodes or max(len(run.get("return", ())) for run in runs)
    stacked = {}
    for name, width in ({"return": episodes, "length": episodes} | widths).items():
        stacked[name] = np.full((len(runs), width), np.nan)
        for padded, run in zip(stacked[name], runs, strict=True):
            if run:
                padded[: len(run[name])] = run[name]
    return stacked


class _SharedSetup:
    """What the runs of a batch can share without affecting one another."""

    def __init__(
        self, experiment: Experiment, configuration: Configuration, steps_ahead: int
    ) -> None:
        self.experiment, self.steps_ahead = experiment, steps_ahead
        self.build = agent_builder(configuration.factory, configuration.options)
        self.meter = Meter(experiment)
        self.runner: Runner | None = None
        self.draws_world = False
        self.engines: Counter[str] = Counter()
        self.why_python: str | None = None
        self.can_share_agent = differs_only_in_streams(configuration.factory, configuration.options)
        self.played: dict[int, Run] = {}

    def play_ahead(self, seeds: Sequence[int]) -> None:
        """Play the runs that can share one agent, and keep them for `run` to hand out."""
        x = self.experiment
        if self.can_share_agent and not self.meter.names and len(seeds) >= FEWEST_TOGETHER:
            with suppress(Exception):  # Each run then meets the error itself, and reports it.
                runner = self._runner_for(seeds[0])
                start = partial(self._start, runner)
                if not self.draws_world:
                    self.played = play_seeds(runner, start, seeds, x.steps, x.episodes)

    def run(self, seed: int) -> tuple[dict[str, Floats], int]:
        """Return the curves of one seed's run, and how many of its episodes were cut off."""
        experiment = self.experiment
        series: dict[str, Array] = {}
        if seed in self.played:
            history, totals = self.played.pop(seed)
        else:
            runner = self._runner_for(seed)
            self._start(runner, seed)
            if self.meter.names:
                series |= self.meter.measured_run(runner, self.draws_world)
            runner.advance(experiment.steps, experiment.episodes)
            history, totals = runner.finish(), runner.tally.totals
        if experiment.steps:
            series["reward"] = totals
        series["return"], series["length"] = history.returns, history.lengths
        self._note_engine(history)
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

    def _runner_for(self, seed: int) -> Runner:
        """Reuse the last environment only if a seeded reset is known to make it as new."""
        old, x = self.runner, self.experiment
        if old and not (old.env_refusal or old.compiled.is_derived or self.draws_world):
            return old
        self.close()
        env, self.draws_world = built_for(seed, x.make_env)
        self.runner = Runner(env, x.engine, x.use_mask, x.reset_options)
        return self.runner

    def _note_engine(self, history: History) -> None:
        self.engines[history.engine] += 1
        why = history.why_python
        if history.engine == "python" and self.experiment.engine == "python":
            why = 'engine="python" was asked for'
        elif history.engine == "python":
            why = why or "the work was too short to be worth compiling"
        self.why_python = self.why_python or why

"""Play many short runs with one agent and one binding of the compiled loop.

Building an agent and binding it takes as long as tens of thousands of compiled steps. So between
seeds the agent's memory is put back as it was, and its generators are given new states.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from tabgym.agents import AGENTS, Agent
from tabgym.agents.registry import AgentFactory
from tabgym.compiler import Buffer, Call
from tabgym.compiler.introspection.ownership import is_ours
from tabgym.errors import DivergenceError
from tabgym.mdp.env import varies_with_seed
from tabgym.support.aliases import Floats
from tabgym.support.interrupts import catching_interrupts
from tabgym.support.rng import spawn_key
from tabgym.support.seeding import SEED_LIMIT, pcg64_states
from tabgym.training.history import History
from tabgym.training.runner import Runner
from tabgym.training.tally import NO_LIMIT


class Run(NamedTuple):
    """The episodes of one seed, and the totals that its tally noted."""

    history: History
    totals: Floats


def differs_only_in_streams(factory: AgentFactory, options: Mapping[str, Any]) -> bool:
    """Whether we know that the seed changes nothing in a new agent but its random streams."""
    return any(factory is cls for cls in AGENTS.values()) and all(map(_is_inert, options.values()))


def _is_inert(option: Any) -> bool:
    """Whether this keyword's value surely draws nothing from the seed."""
    if isinstance(option, str):
        return option != "random"
    is_data = isinstance(option, (int, float, list, tuple, np.ndarray, np.generic))
    return option is None or is_data or is_ours(type(option))


def play_seeds(
    runner: Runner,
    start: Callable[[int], object],
    seeds: Sequence[int],
    steps: int | None,
    episodes: int | None,
) -> dict[int, Run]:
    """Return the runs that could be played in this way. The rest need an agent of their own.

    Args:
        runner: The runner to play on.
        start: Starts it on a seed with a new agent, for which `differs_only_in_streams` holds.
        seeds: The seeds.
        steps: The length of a run in steps, or None.
        episodes: Its length in episodes, or None.
    """
    runs: dict[int, Run] = {}
    if runner.env_refusal or runner.compiled.is_derived or varies_with_seed(runner.env):
        return runs
    waiting = [int(seed) for seed in seeds if seed < SEED_LIMIT]
    capacities: list[int] = []
    with catching_interrupts() as interrupts, np.errstate(all="ignore"):
        while waiting:
            start(waiting[0])
            kinds = map(type, runner.agent.parts())
            if not runner.wants_compiled() or not all(map(is_ours, kinds)):
                break
            buffers = [x for x in (runner.tally, *runner.agent.parts()) if isinstance(x, Buffer)]
            for buffer, capacity in zip(buffers, capacities, strict=False):
                while buffer.capacity < capacity:
                    buffer.grow()
            runner.tally.in_episode = False  # The loop draws each seed's first state.
            with runner.compiled.running(runner.agent, runner.tally, True) as call:
                if call.is_checked:
                    break
                done = 0
                for run in _runs(runner, call, waiting, steps or NO_LIMIT, episodes or NO_LIMIT):
                    if run:
                        runs[waiting[done]] = run
                    done += 1
                    interrupts.release()
            if done < len(waiting):  # A buffer is full. Later runs start with the room it gets.
                with suppress(DivergenceError):
                    runner.advance(steps, episodes)
                    runs[waiting[done]] = Run(runner.finish(), runner.tally.totals)
            waiting, capacities = waiting[done + 1 :], [buffer.capacity for buffer in buffers]
    return runs


def _runs(
    runner: Runner, call: Call, seeds: Sequence[int], last_step: int, last_episode: int
) -> Iterator[Run | None]:
    """Give each seed's run, or None if it diverged. Stop midway in one that fills a buffer."""
    agent: Agent = runner.agent
    keys = {id(getattr(agent, name)): spawn_key(use) for name, use in agent._streams.items()}
    keys[id(runner.env.unwrapped.np_random)] = ()
    streams = [(x.bit_generator, pcg64_states(seeds, keys[id(x)])) for x in call.generators()]
    tally = runner.tally
    rewind = call.rewinder(*(getattr(tally, name) for name in tally.columns))
    runner.ran_compiled = True
    for _ in seeds:
        rewind()
        for bits, states in streams:
            bits.state = next(states)
        run, tally.steps = None, 0
        with suppress(DivergenceError):
            runner.play_bursts(call, last_step, last_episode, np.inf)
            call.write_back()
            if tally.steps < last_step and tally.length < last_episode:
                return
            run = Run(runner.finish(is_reused=True), tally.totals.copy())
        yield run

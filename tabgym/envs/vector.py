"""Many copies of a world, stepped on whole arrays. This is what `gym.make_vec` gives."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array, iterate

from tabgym.mdp.batch import Batch
from tabgym.mdp.env import MDPEnv
from tabgym.mdp.simulator import Simulator
from tabgym.spaces.index import DiscreteIndex
from tabgym.support import checks
from tabgym.support.aliases import Bools, Floats, Ints

Infos = dict[str, Any]


def __getattr__(name: str) -> Callable[..., Any]:
    """Gymnasium finds an entry point by its name, which here is a world's."""
    if f"tabgym/{name}-v0" not in gym.registry:
        raise AttributeError(name)
    return partial(_make, f"tabgym/{name}-v0")


def _make(
    name: str,
    num_envs: int = 1,
    autoreset_mode: str | AutoresetMode = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> VectorEnv[Any, Any, Any]:
    count, make = checks.integer("num_envs", num_envs, 1), partial(gym.make, name, **options)
    if options.get("render_mode") or options.get("drift"):  # These need a world for each.
        return SyncVectorEnv([make] * count, autoreset_mode=autoreset_mode)
    env: Any = make()
    return Worlds(env.unwrapped, count, env.spec.max_episode_steps, AutoresetMode(autoreset_mode))


class Worlds(VectorEnv[Any, Any, Any]):
    """Gives what a `SyncVectorEnv` of the same worlds gives, seed for seed."""

    def __init__(
        self, world: MDPEnv[Any], count: int, limit: int | None, mode: AutoresetMode
    ) -> None:
        self.num_envs, self.autoreset_mode, self.metadata = count, mode, {"autoreset_mode": mode}
        self.single_observation_space = space = world.observation_space
        self.single_action_space = world.action_space
        self.observation_space = batch_space(space, count)
        self.action_space = batch_space(world.action_space, count)
        self._world, self._limit, self._batch = world, limit, Batch(world.simulator, count)
        self._steps, self._is_reset = np.zeros(count, np.int64), False
        self._ended = np.zeros(count, bool)
        # What is seen in each state.
        self._shown: Any = world.simulator.observed.astype(np.int64)
        if isinstance(space, gym.spaces.Discrete):
            self._shown += space.start
        else:
            seen = list(map(world.mdp.states.decode, self._shown))
            room: Any = create_empty_array(space, len(seen))
            self._shown = concatenate(space, seen, room)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Infos | None = None
    ) -> tuple[Any, Infos]:
        """Reset every world, or those of the option "reset_mask". Seed n means n, n + 1, …"""
        count, options = self.num_envs, dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(count, bool)))
        if mask.shape != (count,) or mask.dtype != bool or not mask.any():
            raise ValueError(f"reset_mask needs {count} bools, one or more of them true: {mask!r}")
        seeds = range(seed, seed + count) if isinstance(seed, int) else seed or [None] * count
        if len(seeds) != count:
            raise ValueError(f"there are {count} worlds, but {len(seeds)} seeds")
        starts, which = self._world._start_distribution(options), np.flatnonzero(mask)
        seeded = {n: given for n in which.tolist() if (given := seeds[n]) is not None}
        self._batch.seed({n: seeding.np_random(given)[0] for n, given in seeded.items()})
        if seeded and self._world.varies_with_seed:
            models = {n: self._world.model_for(given) for n, given in seeded.items()}
            self._batch.follow({n: Simulator([model]) for n, model in models.items()})
        self._batch.reset(which, starts)
        self._steps[which], self._ended[which], self._is_reset = 0, False, True
        return self._observations(), self._infos(mask)

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Infos]:
        """Step every world, and reset those that end as `autoreset_mode` says."""
        batch, mode, resting = self._batch, self.autoreset_mode, self._ended.nonzero()[0]
        if not self._is_reset or (mode is AutoresetMode.DISABLED and len(resting)):
            raise gym.error.ResetNeeded("a world must be reset before it is stepped")
        rewards, terminated = batch.step(self._indices(actions), resting)
        if self._limit:
            self._steps += 1
            self._steps[resting] = 0
        truncated = self._steps >= (self._limit or 1)
        ended, finals = terminated | truncated, {}
        if mode is not AutoresetMode.SAME_STEP:
            self._ended = ended
        elif len(which := ended.nonzero()[0]):
            finals = self._finals(ended)
            batch.reset(which, self._world.mdp.start)
            self._steps[which] = 0
        return self._observations(), rewards, terminated, truncated, self._infos() | finals

    def _indices(self, actions: Any) -> Ints:
        index, given = self._world.mdp.actions, np.asarray(actions)
        if given.shape[:1] != (self.num_envs,):
            raise ValueError(f"{self.num_envs} worlds need as many actions, not {given.shape}")
        if isinstance(index, DiscreteIndex) and given.dtype.kind in "iu" and given.ndim == 1:
            found = np.subtract(given, index.start, dtype=np.int64)
            if found.view(np.uint64).max() < index.size:
                return np.asarray(found)
        return np.array([index.encode(action) for action in iterate(self.action_space, actions)])

    def _observations(self) -> Any:
        shown, states = self._shown, self._batch.states
        return tuple(part[states] for part in shown) if type(shown) is tuple else shown[states]

    def _infos(self, has_info: Bools | None = None) -> Infos:
        simulator = self._world.simulator
        if not simulator.has_masks:
            return {}
        has_info = np.ones(self.num_envs, bool) if has_info is None else has_info.copy()
        masks = simulator.masks[self._batch.states] & has_info[:, None]
        return {"action_mask": masks.view(np.int8), "_action_mask": has_info}

    def _finals(self, ended: Bools) -> Infos:
        """The infos about the last step of each episode that has ended."""
        observations, mdp = np.full(self.num_envs, None), self._world.mdp
        for n in ended.nonzero()[0]:
            observations[n] = mdp.states.decode(mdp.observed[self._batch.states[n]])
        finals = {"final_obs": observations, "final_info": self._infos(ended)}
        return finals | {f"_{name}": ended.copy() for name in finals}

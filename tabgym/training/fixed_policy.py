"""Play any policy that is not one of our agents, on either engine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gymnasium import Env

from tabgym.compiler import Call, Program, unchecked
from tabgym.errors import NotCompilableError
from tabgym.mdp.dynamics import Dynamics
from tabgym.policies.base import UnknownPolicy
from tabgym.policies.door import as_policy
from tabgym.policies.following import ASK, Follower, Plan
from tabgym.policies.scene import Scene
from tabgym.spaces import MAX_PAIRS
from tabgym.training.compiled_engine import CompiledEngine, NeedsPython
from tabgym.training.tally import Tally

# Code is played for at least this many steps, in which any memory that it has can show.
STEPS_WATCHED = 1000


class FixedPolicy:
    """Python asks the policy at each step. Compiled code reads a plan of all its answers.

    Args:
        given: The policy, in any form.
        cap: The number of steps after which an episode is cut off.
    """

    def __init__(
        self, given: Any, env: Env, use_mask: bool, seed: int | None, cap: int | None
    ) -> None:
        self._given, self._env, self._use_mask, self._cap = given, env, use_mask, cap
        self.follower = Follower(as_policy(given, Scene(env, use_mask=use_mask), cap), seed)
        self._plan: Plan | None = None
        self._is_watched = False
        self._fingerprint: bytes | None = None

    def watch(self) -> None:
        """Compile only if playing in Python changes nothing that the policy can see."""
        self._is_watched, self._fingerprint = True, self.follower.policy.fingerprint()

    def is_worth_asking(self, engine: CompiledEngine, tally: Tally) -> bool:
        """Whether Python has asked code about as many questions as a plan would."""
        if not self.follower.policy.is_code:
            return True
        return tally.steps >= max(STEPS_WATCHED, engine.model.n_states * self._times(tally))

    @contextmanager
    def running(self, engine: CompiledEngine, tally: Tally) -> Iterator[Call]:
        """Give `follow(last_step, last_episode)`. Objects are up to date again on exit."""
        if self._plan is None or self._plan.has_warned != self.follower.has_warned:
            self._plan = self._planned(engine, tally)
        plan, began = self._plan, tally.steps
        plan.is_stuck = False
        try:
            with Program(follow, plan, engine.take_over(tally), tally, 0, 0).bound() as call:
                yield call
        finally:
            if tally.steps > began or plan.is_stuck:
                engine.hand_back(tally)
        if plan.is_stuck:
            raise NeedsPython(tally.steps, "the policy has no one action for the observation")

    def _times(self, tally: Tally) -> int:
        policy = self.follower.policy
        return min(policy.horizon or MAX_PAIRS, tally.episode_limit) if policy.is_timed else 1

    def _planned(self, engine: CompiledEngine, tally: Tally) -> Plan:
        before = self._fingerprint
        if self._is_watched and (before is None or before != self.follower.policy.fingerprint()):
            raise NotCompilableError("the policy may have a memory, or look at the environment")
        scene, times = Scene(self._env, engine.model, self._use_mask), self._times(tally)
        if times * scene.states.size > MAX_PAIRS:
            raise NotCompilableError("the policy depends on the time, and episodes are too long")
        try:
            return Plan(as_policy(self._given, scene, self._cap), self.follower, times)
        except UnknownPolicy as error:
            raise NotCompilableError(str(error).partition(", so ")[0]) from None


@unchecked
def follow(plan: Plan, world: Dynamics, tally: Tally, last_step: int, last_episode: int) -> int:
    """Play until the tally reaches either count or is full, or Python must be asked."""
    while tally.steps < last_step and tally.length < last_episode:
        if not tally.in_episode:
            if tally.is_full():
                break
            world.reset()
            tally.in_episode = True
        action = plan.action(world.observation(), tally.episode_steps)
        if action == ASK:
            plan.is_stuck = True
            break
        reward, terminated = world.step(action)
        if tally.count_step(float(reward)) or world.is_truncated() or terminated:
            tally.count_episode(bool(terminated))
    return tally.steps

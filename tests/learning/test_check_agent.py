import numpy as np
import pytest
from helpers import DISCOUNTED, every_control_agent

import tabgym
from tabgym.grading.conformance import CHECKS, AgentMistake


class Right:
    """Q-learning from scratch, with no help from tabgym."""

    def __init__(self, observation_space, action_space, gamma=0.9, epsilon=0.1, seed=None):
        self.q = np.zeros((observation_space.n, action_space.n))
        self.gamma, self.epsilon = gamma, epsilon
        self.rng, self.greedy_rng = np.random.default_rng(seed).spawn(2)

    def act(self, obs, greedy=False):
        if not greedy and self.rng.random() < self.epsilon:
            return int(self.rng.integers(self.q.shape[1]))
        return self.best(obs, self.greedy_rng if greedy else self.rng)

    def best(self, obs, rng):
        return int(rng.choice(np.flatnonzero(self.q[obs] == self.q[obs].max())))

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        target = reward + self.gamma * self.q[next_obs].max() * (not terminated)
        self.q[obs, action] += 0.1 * (target - self.q[obs, action])


class StopsAtTimeOuts(Right):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        super().update(obs, action, reward, next_obs, terminated or truncated, False)


class NeverStops(Right):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        super().update(obs, action, reward, next_obs, False, False)


class DecaysWhenAsked(Right):
    def act(self, obs, greedy=False):
        self.epsilon = max(0.1, self.epsilon * 0.995) if self.epsilon else 0
        return super().act(obs, greedy)


class TakesTheFirst(Right):
    def best(self, obs, rng):
        return int(self.q[obs].argmax())


class Unseeded(Right):
    def __init__(self, observation_space, action_space, gamma=0.9, epsilon=0.1, seed=None):
        super().__init__(observation_space, action_space, gamma, epsilon, next(FRESH_SEEDS))


FRESH_SEEDS = iter(range(10**9))


@every_control_agent
def test_every_built_in_agent_passes(cls):
    # The first two checks are of endings, which mean nothing to an average-reward agent.
    assert tabgym.check_agent(cls) == list(CHECKS)[0 if cls in DISCOUNTED else 2 :]


def test_a_right_agent_from_scratch_passes():
    assert tabgym.check_agent(Right) == list(CHECKS)


@pytest.mark.parametrize(
    ("cls", "mistake"),
    [
        (StopsAtTimeOuts, "time-out taken for an ending"),
        (NeverStops, "bootstrapping through an ending"),
        (DecaysWhenAsked, "learning during evaluation"),
        (TakesTheFirst, "biased ties"),
        (Unseeded, "irreproducible seeds"),
    ],
)
def test_each_mistake_is_named_and_no_other(cls, mistake):
    with pytest.raises(AgentMistake, match="world") as found:
        tabgym.check_agent(cls)
    assert list(found.value.mistakes) == [mistake]

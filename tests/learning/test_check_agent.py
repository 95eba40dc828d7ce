"""`PYTHONPATH=tests:tests/suggestions python THIS_FILE 20` tries all the homework on 20 seeds."""

import pickle
import sys

import numpy as np
import pytest
from helpers import every_control_agent
from homework import RIGHT, WRONG, ZEROS, written
from suggesting import suggested, suggests

import tabgym
from tabgym.agents import AGENTS, QLearning
from tabgym.grading.conformance import AgentMistake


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


class DecaysWhenAsked(Right):
    def act(self, obs, greedy=False):
        self.epsilon = max(0.1, self.epsilon * 0.995) if self.epsilon else 0
        return super().act(obs, greedy)


class TakesTheFirst(Right):
    def best(self, obs, rng):
        return int(self.q[obs].argmax())


class KeepsWhenGreedy(Right):
    kept = None

    def act(self, obs, greedy=False):
        return super().act(obs, greedy) if self.kept is None else self.kept

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        super().update(obs, action, reward, next_obs, terminated, truncated)
        self.kept = None if terminated or truncated else super().act(next_obs)


class Unseeded(Right):
    def __init__(self, observation_space, action_space, gamma=0.9, epsilon=0.1, seed=None):
        super().__init__(observation_space, action_space, gamma, epsilon, next(FRESH_SEEDS))


class LearnsWhenAsked(Right):
    def act(self, obs, greedy=False):
        self.q[obs] *= 0.9999 if greedy else 1
        return super().act(obs, greedy)


class IgnoresMasks(Right):
    def act(self, obs, mask=None, greedy=False):
        return super().act(obs, greedy)


class Counting(QLearning):
    """Its bonus is too small to bring it back to an action that has paid less."""

    def scores(self, state):
        noise = 1e-9 * self.rng.random(self.n_actions)
        return self.q[state] + 0.1 / np.sqrt(self.visits[state] + 1) + noise

    def pick_action(self, state):
        return np.where(self.legal[state], self.scores(state), -np.inf).argmax()


class CountingBlindly(Counting):
    def pick_action(self, state):
        return np.nan_to_num(self.scores(state), neginf=1).argmax()


class CountingToTimeOuts(Counting):
    def update(self, obs, action, reward, next_obs, terminated, truncated):
        super().update(obs, action, reward, next_obs, terminated or truncated, False)


FRESH_SEEDS = iter(range(10**9))


def mistakes(cls, **how):
    try:
        tabgym.check_agent(cls, **how)
    except AgentMistake as found:
        return found.mistakes
    return {}


@every_control_agent
@pytest.mark.sweep
def test_every_built_in_agent_passes_with_no_advice(cls):
    passed = tabgym.check_agent(cls)
    assert ("failure to learn" in passed, passed.advice) == (True, {})


@pytest.mark.parametrize("style", RIGHT)
@pytest.mark.sweep
def test_right_homework_passes(style):
    method, cls = RIGHT[style]
    assert mistakes(cls, method=method) == {}


# Sarsa's versions of the mistakes that both methods can make are left to the longer run.
@pytest.mark.parametrize(
    "case",
    [x for x in WRONG if x[0] != "sarsa" or ("q-learning", *x[1:]) not in WRONG],
    ids=lambda x: x[1],
)
@pytest.mark.sweep
def test_each_mistake_is_named(case):
    method, name, *edit = case
    found = mistakes(written(method, *edit), method=method)
    assert name in found
    assert ("world" in found[name], found[name].isascii()) == (True, True)


@pytest.mark.parametrize("cls", ["q-learning", "sarsa", "expected-sarsa", "monte-carlo-control"])
def test_the_methods_are_told_apart(cls):
    names = ["q-learning", "sarsa", "expected-sarsa", "monte-carlo"]
    assert [x for x in names if not mistakes(AGENTS[cls], method=x)] == [
        cls.removesuffix("-control")
    ]


def test_a_gamma_that_cannot_be_read_is_measured():
    unread = "self.gamma * ", "0.9 * ", "self.gamma, self.epsilon =", "_, self.epsilon ="
    unread += " gamma=0.99,", "", "alpha, gamma, epsilon", "alpha, 0, epsilon"
    by_action = (
        "self.Q = np.zeros((observation_space.n, self.n))",
        "self.QT = np.zeros((self.n, observation_space.n))",
    )
    for edits in (unread, (*unread, *by_action, "self.Q[", "self.QT.T[")):
        passed = tabgym.check_agent(written("sarsa", *edits), method="sarsa")
        assert passed.unchecked == "its discounting was not checked, as it takes no gamma"
        found = mistakes(written("sarsa", *edits), method="q-learning")
        assert list(found) == ["Sarsa for Q-learning"]

    class Configured(written("q-learning", "self.gamma * ", "")):
        def __init__(self, observation_space, action_space, **config):
            super().__init__(observation_space, action_space, **config)
            del self.gamma

    assert list(mistakes(Configured)) == ["no gamma"]


def test_a_table_may_be_keyed_by_text():
    edits = "self.Q[s]", "self.Q[str(s)]", "self.Q[s2]", "self.Q[str(s2)]"
    cls = written("sarsa", ZEROS, "defaultdict(lambda: np.zeros(self.n))", *edits)
    assert list(mistakes(cls, method="q-learning")) == ["Sarsa for Q-learning"]


def test_what_could_not_be_checked_is_said():
    passed = tabgym.check_agent(RIGHT["hidden"][1], method="sarsa")
    assert "other method" not in passed
    assert "but its method was not checked" in repr(passed)


def test_a_kept_action_must_obey_the_next_mask():
    class Masked(written("sarsa")):
        def act(self, s, mask=None, greedy=False):
            action = super().act(s, greedy)
            is_illegal = self.kept is None and mask is not None and not mask[action]
            return mask.argmax() if is_illegal or (greedy and mask is not None) else action

    assert "next_mask" in mistakes(Masked)["ignored masks"]


def test_several_steps_are_neither_sarsa_nor_monte_carlo():
    for method in ("sarsa", "monte-carlo"):
        assert "several steps" in next(iter(mistakes(AGENTS["n-step-sarsa"], method=method)))


@pytest.mark.parametrize(
    ("cls", "mistake"),
    [
        (LearnsWhenAsked, "learning during evaluation"),
        (CountingToTimeOuts, "time-out taken for an ending"),
        (IgnoresMasks, "ignored masks"),
        (CountingBlindly, "ignored masks"),
    ],
)
def test_a_mistake_is_named_and_no_other(cls, mistake):
    with pytest.raises(AgentMistake, match="world") as found:
        tabgym.check_agent(cls)
    assert list(found.value.mistakes) == [mistake]
    assert str(pickle.loads(pickle.dumps(found.value))).startswith(f"{cls.__name__}: [{mistake}]")


@pytest.mark.parametrize(
    ("cls", "name", "fix"),
    [
        (DecaysWhenAsked, "evaluation disturbs training", "leave schedules alone"),
        (TakesTheFirst, "biased ties", "Draw uniformly among tied actions"),
        (Unseeded, "irreproducible seeds", "Draw only from np.random.default_rng(seed)"),
        (KeepsWhenGreedy, "kept action when greedy", "only if greedy is false"),
        (Counting, "little exploring", "never tried another"),
    ],
)
def test_a_matter_of_style_is_advice(cls, name, fix):
    advice = tabgym.check_agent(cls).advice
    assert list(advice) == [name]
    suggested(fix, advice[name])


def test_an_agent_with_none_of_those_habits_gets_no_advice():
    assert tabgym.check_agent(Right, method="q-learning").advice == {}


def test_a_slow_learner_is_told_that_it_is_slow():
    with suggests(AssertionError, "pass check_agent a larger alpha") as found:
        tabgym.check_agent(QLearning, alpha=1e-5, epsilon=1)
    assert list(found.value.mistakes) == ["failure to learn"]
    assert mistakes(QLearning, alpha=0.1, epsilon=1) == mistakes(QLearning, epsilon=0) == {}


def tally(seed):
    named = [name in mistakes(written(m, *edit), method=m, seed=seed) for m, name, *edit in WRONG]
    passed = [not mistakes(cls, method=m, seed=seed) for m, cls in RIGHT.values()]
    print(f"seed {seed}: {sum(named)} of {len(named)} named, {sum(passed)} of {len(passed)} passed")


if __name__ == "__main__":
    for seed in range(int(sys.argv[1])):
        tally(seed)

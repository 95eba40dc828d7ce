"""Rules that a user writes: their own settings, tables and ways of exploring."""

import math

import gymnasium as gym
import numpy as np
import pytest
from suggesting import suggests

import tabgym
from tabgym import agents
from tabgym.agents import Control, QLearning
from tabgym.agents.reports.notebook import shown_settings

SPACES = gym.spaces.Discrete(3), gym.spaces.Discrete(4)


class Bonus(Control):
    """It behaves by a second table, whose rewards have a bonus for rarely tried actions."""

    per_state = ("q_bonus",)

    def __init__(self, observation_space, action_space, *, beta=0.1, **options):
        super().__init__(observation_space, action_space, **options)
        self.beta = beta
        self.q_bonus = self.new_values(self.n_actions)

    def pick_action(self, state):
        return self.best_action(self.q_bonus, state, self.rng)

    def learn(self, state, action, reward, next_state, terminated):
        plain, raised = reward, reward + self.beta / math.sqrt(self.visits[state, action])
        if not terminated:
            plain += self.gamma * self.max_value(next_state)
            raised += self.gamma * self.q_bonus[next_state].max()
        self.move_toward(state, action, plain)
        self.move_in(self.q_bonus, state, action, raised)


def test_a_subclass_shows_its_own_settings_even_after_loading():
    class Decaying(Bonus):
        def __init__(self, states, actions, decay=0.5, shape=math.sqrt, unkept=1, **options):
            super().__init__(states, actions, **options)
            self._decay, self.shape = decay, shape

    shown = shown_settings(Decaying(*SPACES, beta=2, alpha=0.25))
    assert list(shown.items())[:3] == [("decay", 0.5), ("shape", "sqrt"), ("beta", 2)]
    assert shown["alpha"] == 0.25
    assert not {"states", "actions", "unkept", "options", "ucb"} & shown.keys()
    Bonus(*SPACES, beta=3.25).save("a.npz")
    assert "beta=3.25" in tabgym.load("a.npz", Bonus)._repr_html_()


def test_built_in_agents_and_those_from_scratch_show_their_settings():
    class Scratch:
        def __init__(self, observation_space, action_space, rate=0.5, **others):
            self.action_space, self.rate = action_space, rate

    assert shown_settings(Scratch(*SPACES)) == {"rate": 0.5}
    expected = {"seed": 1, "gamma": 0.99, "alpha": 0.5, "initial_value": 0.0, "epsilon": 0.1}
    assert shown_settings(QLearning(*SPACES, alpha=0.5, seed=1)) == expected


class Uniform:
    def pick_action(self, state):
        return self.random_action(state, self.rng)


class DeclaredUniform(Uniform):
    def pick_chances(self, state):
        return self.legal[state] / self.legal[state].sum()


def lake_run(cls, engine="python", **options):
    env = gym.make("FrozenLake-v1")
    agent = cls(env.observation_space, env.action_space, seed=0, initial_value=1.0, **options)
    tabgym.train(agent, env, steps=200, seed=0, engine=engine)
    return agent


@pytest.mark.parametrize(
    "base", [agents.ExpectedSarsa, agents.NStepQSigma, agents.OffPolicyMonteCarloControl]
)
def test_a_rule_that_needs_the_chances_of_a_new_way_to_explore_asks_for_them(base):
    with suggests(NotImplementedError, "define pick_chances(state) to return those chances"):
        lake_run(type("Silent", (Uniform, base), {}))
    declared = type("Declared", (DeclaredUniform, base), {})
    assert lake_run(declared).steps == lake_run(type("S", (Uniform, agents.Sarsa), {})).steps
    agent = declared(*SPACES)
    agent.q[0] = [1, 0, 0, 0]
    assert agent.expected_value(0) == 0.25
    # Its chances say nothing of a class that changes the behaviour again.
    for method in ("pick_action", "random_action", "best_action"):
        with pytest.raises(NotImplementedError, match="pick_chances"):
            type("Again", (declared,), {method: lambda *_: 0})(*SPACES).expected_value(0)


class Lopsided:
    def pick_action(self, state):
        return int(self.rng.random() < 0.25)


class DeclaredLopsided(Lopsided):
    def ratio(self, state, action):
        return 4.0 * action


@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_off_policy_prediction_asks_for_the_ratio_of_a_new_way_to_act(engine):
    # One step, which pays the action's number. The policy always takes action 1, so v is 1.
    mdp = tabgym.MDP.from_function(lambda _, a: [(1.0, 0, a, True)], actions=[0, 1], start=0)

    def value(mixin):
        env = mdp.to_env()
        cls = type("Own", (mixin, agents.MonteCarloPrediction), {})
        options = {"policy": [1], "behavior": [[0.5, 0.5]], "sampling": "ordinary", "seed": 0}
        agent = cls(env.observation_space, env.action_space, **options)
        tabgym.train(agent, env, episodes=3000, seed=0, engine=engine)
        return agent.v[0]

    with suggests(NotImplementedError, "define ratio(state, action) to return"):
        value(Lopsided)  # The ratio of `behavior` would make it 0.5.
    assert value(DeclaredLopsided) == pytest.approx(1, abs=4 * math.sqrt(3 / 3000))


def test_compiled_code_heeds_the_chances_too():
    with pytest.raises(NotImplementedError, match="pick_chances"):
        lake_run(type("Silent", (Uniform, agents.ExpectedSarsa), {}), "compiled")
    declared = type("Declared", (DeclaredUniform, agents.ExpectedSarsa), {})
    assert np.array_equal(lake_run(declared, "compiled").q, lake_run(declared).q)


def test_monte_carlo_bootstraps_a_time_out_by_the_behaviour_of_a_subclass():
    class Last(agents.MonteCarloControl):
        def pick_action(self, state):
            return 3

    agent = Last(*SPACES, gamma=0.5)
    agent.q[1] = [8, 0, 0, 2]
    agent.update(0, 3, 1.0, 1, False, True)
    assert agent.q[0, 3] == 1 + 0.5 * 2


def test_expected_value_follows_the_built_in_agents_that_behave_by_another_table():
    dyna = agents.DynaQPlus(*SPACES, epsilon=0)
    dyna.q[0], dyna.q_plus[0] = [5, 2, 0, 0], [0, 9, 0, 0]
    assert dyna.expected_value(0) == 2
    linear = agents.LinearSarsa(*SPACES, epsilon=1)
    linear.w[:] = 0
    linear.w[0] = [4, 0, 0, 0]
    assert linear.expected_value(0) == 1


def grown(cls):
    agent = cls(gym.spaces.Discrete(500), SPACES[1], max_states=500, seed=0)
    for obs in range(100):
        agent.update(obs, agent.act(obs), 1.0, obs + 1, False, False)
    return agent


def test_mistakes_in_per_state_are_named():
    with suggests(TypeError, "add a comma, as in ") as caught:
        type("NoComma", (Bonus,), {"per_state": "q_bonus"})
    assert 'per_state = ("q_bonus",)' in str(caught.value)
    with suggests(AttributeError, "correct the name, or make that table in __init__"):
        grown(type("Misspelt", (Bonus,), {"per_state": ("qbonus",)}))
    assert len(grown(Bonus).q_bonus) == 128


def test_a_table_that_did_not_grow_is_named():
    class Counting(QLearning):
        def __init__(self, *spaces, **options):
            super().__init__(*spaces, **options)
            self.tries = np.zeros(self.q.shape)

        def learn(self, state, action, *rest):
            self.tries[state, action] += 1

    class Picking(Counting):
        def pick_action(self, state):
            return (self.q - self.tries)[state].argmax()

    for cls, error in [(Counting, IndexError), (Picking, ValueError)]:
        with suggests(
            error, "list each table with a row for a state in the class's per_state"
        ) as caught:
            grown(cls)
        assert "per_state = ('tries',)" in str(caught.value)
        assert grown(type("Listed", (cls,), {"per_state": ("tries",)})).tries.sum() == 100

"""Assigning to an agent takes effect or raises, and a subclass's clash is refused."""

import copy

import gymnasium as gym
import numpy as np
import pytest
from helpers import (
    CONTROL,
    DISCOUNTED,
    build,
    every_agent,
    random_mdp,
    tiny,
    trained,
    values,
)

import tabgym
from tabgym.agents import (
    AGENTS,
    TD0,
    Agent,
    Control,
    DynaQ,
    NStepSarsa,
    OffPolicyMonteCarloControl,
    PrioritizedSweeping,
    QLearning,
    SarsaLambda,
    TreeBackup,
)
from tabgym.agents.registry import takes
from tabgym.support.user_code import keywords_of
from tabgym.viewer.lanes.agent_lane import AgentLane

OTHER_VALUES = {
    **{"simulations": 3, "depth": 2, "rollout_policy": [0] * 6, "c": 0.5},
    **{"baseline": False, "value_alpha": 0.37, "discount_updates": True},
    **{"m": 2, "r_max": 5.0},
    **{"horizon": 3, "max_reward": 5.0, "bonus": 0.5, "sweeps": 2},
    **{"alpha": 0.3, "gamma": 0.5, "initial_value": 1.0, "seed": 9, "max_states": 99},
    **{"epsilon": 0.7, "temperature": 0.01, "ucb": 1.0, "lam": 0.2, "n": 2, "theta": 0.5},
    **{"beta": 0.5, "eta": 0.5, "sigma": 1.0, "priority": 0.6},
    **{"first_visit": False, "exploring_starts": True, "sampling": "ordinary", "kappa": 0.1},
    **{"planning_steps": 2, "model": "latest", "replays": 1, "capacity": 3},
    **{"trace": "accumulating", "policy": [0] * 6, "behavior": [0] * 6, "features": np.eye(6)},
}


@every_agent
def test_assigning_a_setting_is_the_same_as_building_with_it_or_raises(cls):
    env = random_mdp(1, masks=False).to_env(20)
    for name in keywords_of(cls, leading=2):
        kept = {"kappa": 0.01} if "kappa" in keywords_of(cls, leading=2) else {}
        assigned = build(cls, env, **kept)
        try:
            setattr(assigned, name, OTHER_VALUES[name])
        except AttributeError as error:
            assert name in str(error) or "no setter" in str(error)  # noqa: PT017
            continue
        built = build(cls, env, **kept | {name: OTHER_VALUES[name]})
        for agent in (assigned, built):
            tabgym.train(agent, env, steps=60, seed=0, engine="python")
        assert np.array_equal(values(assigned), values(built)), name


def refusal(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except (AttributeError, TypeError, ValueError) as error:
        return error
    return None


@every_agent
def test_an_assignment_is_refused_wherever_the_constructor_would_refuse_it(cls):
    spaces = gym.spaces.Discrete(2), gym.spaces.Discrete(2)
    agent = cls(*spaces)
    for name in keywords_of(cls, leading=2):
        for value in (-1, 0, 1, 1.5, 10**13, np.nan, "many"):
            if expected := refusal(cls, *spaces, **{name: value}):
                before = getattr(agent, name)
                error = refusal(setattr, agent, name, value)
                assert isinstance(error, AttributeError) or str(error) == str(expected), name
                assert name == "features" or np.array_equal(getattr(agent, name), before)


@pytest.mark.parametrize("name", ["n-step-sarsa", "n-step-td", "tree-backup", "n-step-q-sigma"])
def test_a_smaller_n_holds_in_the_open_episode(name):
    agent = tiny(AGENTS[name], 5, 1, n=9, alpha=1, gamma=1)
    for state in range(4):
        agent.n = 1 if state == 3 else 9
        agent.update(state, 0, 1, state + 1, False, False)
    assert agent.v.tolist() == [4, 3, 2, 1, 0]


@pytest.mark.parametrize("name", ["ucbvi", "ucrl2"])
def test_a_new_bonus_is_planned_with_at_once(name):
    agent = tiny(AGENTS[name], 1, 2, bonus=1)
    tabgym.teach(agent, [(0, 0, 0.5, 0, False)] * 200 + [(0, 1, 0.4, 0, False)] * 3)
    agent.bonus = 0
    assert agent._hoped.q[0, 0, 0] - agent._hoped.q[0, 1, 0] == pytest.approx(0.1)


def test_a_continuous_space_cannot_be_given_ucb_later_either():
    agent = build(AGENTS["linear-sarsa"], gym.make("MountainCar-v0"))
    with pytest.raises(ValueError, match="no counts of visits"):
        agent.ucb = 1
    assert agent.epsilon == 0.1


class Fading(SarsaLambda):
    def finish(self, last_state, terminated):
        super().finish(last_state, terminated)
        self.lam *= 0.5


def test_a_rule_may_change_its_own_setting_in_compiled_code():
    agent = trained(Fading, "FrozenLake-v1", 50, engine="compiled", lam=1)
    assert agent.lam == pytest.approx(0.5**agent.episodes)
    assert tabgym.train(agent, "FrozenLake-v1", 50, engine="compiled").why_python is None
    with pytest.raises(ValueError, match="lam"):
        tiny(Fading, lam=2)


class Soft(QLearning):
    """Keeps things of its own under names that other agents use."""

    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options)
        self.traces, self.queue, self.episode, self.explorer = {}, [], [1], "mine"


def test_a_subclass_keeps_its_own_names():
    agent = trained(Soft, "FrozenLake-v1", 300)
    agent.save("a.npz")
    for each in (agent, tabgym.load("a.npz", Soft)):
        assert (each.traces, each.queue, each.episode, each.explorer) == ({}, [], [1], "mine")
    assert np.array_equal(agent.q, trained(QLearning, "FrozenLake-v1", 300).q)


@pytest.mark.parametrize("name", ["temperature", "ucb", "seed", "initial_value", "v", "policy"])
def test_a_constructor_that_takes_one_of_our_names_is_refused(name):
    class Clashing(QLearning):
        def __init__(self, *spaces, **options):
            super().__init__(*spaces, **options)
            setattr(self, name, 3.0)

    with pytest.raises(AttributeError, match=rf"\b{name}\b.*another name"):
        tiny(Clashing)


@pytest.mark.parametrize("name", ["n", "alpha", "epsilon", "gamma", "seed"])
@pytest.mark.parametrize("member", [0.5, lambda self: 1, property(lambda self: 1)])
def test_a_class_that_hides_a_setting_is_refused(name, member):
    mixin = type("Mixin", (), {name: member})
    for bases, members in (((NStepSarsa,), {name: member}), ((mixin, NStepSarsa), {})):
        with pytest.raises(
            TypeError, match=f"Mine defines {name}, which is a setting of NStepSarsa"
        ):
            type("Mine", bases, members)


class Changing(NStepSarsa):
    """Changes `n` by so much after each episode."""

    def __init__(self, *spaces, by=-1, **options):
        super().__init__(*spaces, **options)
        self.by = by

    def finish(self, last_state, terminated):
        super().finish(last_state, terminated)
        self.n = self.n + self.by


def test_a_subclass_that_assigns_a_setting_leaves_its_check_on():
    with pytest.raises(ValueError, match=r"n must be at least 1(?s:.*)another name"):
        tiny(Changing).n = 0


@pytest.mark.parametrize("engine", ["python", "compiled"])
@pytest.mark.parametrize(
    ("by", "error", "episodes", "n"), [(-1, ValueError, 3, 1), (0.5, TypeError, 0, 4)]
)
def test_a_rule_that_spoils_a_setting_is_stopped_on_both_engines(engine, by, error, episodes, n):
    env = gym.make("FrozenLake-v1")
    agent = build(Changing, env, by=by)
    with pytest.raises(error, match="n must be"):
        tabgym.train(agent, env, 10, seed=0, engine=engine)
    assert (agent.episodes, agent.n, type(agent.n)) == (episodes, n, int)


# Weighted importance sampling gives the first return all the weight, whatever α is.
@pytest.mark.parametrize(
    "cls", [cls for cls in CONTROL if cls in DISCOUNTED and cls is not OffPolicyMonteCarloControl]
)
def test_a_solution_is_a_warm_start(cls):
    env = gym.make("tabgym/Gambler-v0", goal=16)
    solution = tabgym.solve(env, 1)
    original, agent = solution.q.copy(), build(cls, env, gamma=1, alpha=0.001)
    if takes(cls, "features"):
        agent.w = np.nan_to_num(solution.q, neginf=0)
    else:
        agent.q = solution.q
    tabgym.train(agent, env, steps=50, seed=0)
    legal = np.isfinite(original)
    assert agent.q[legal] == pytest.approx(original[legal], abs=0.1)
    assert np.array_equal(solution.q, original)


def test_state_values_are_a_warm_start_too():
    agent, given = tiny(TD0, 2, alpha=0.5, gamma=1), np.array([2.0, np.nan])
    agent.v = given
    agent.update(0, 0, 1, 1, False, False)
    assert (agent.v.tolist(), given[0]) == ([1.5, 0], 2)


class Aliased(Control):
    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options)
        self.table, self.by_action, self.dice = self.q, self.q.T, self.rng
        self.kept = {"first row": self.q[0], "count": np.int64(3)}

    def learn(self, state, action, reward, next_state, terminated):
        self.table[state, action] += reward
        self.by_action[action, next_state] += self.dice.random()
        self.kept["first row"] *= 0.9


def test_what_attributes_share_is_still_shared_after_loading():
    agent, env = trained(Aliased, "FrozenLake-v1", 50), gym.make("FrozenLake-v1")
    agent.save("a.npz")
    loaded = tabgym.load("a.npz", Aliased)
    for each in (agent, loaded):
        tabgym.train(each, env, steps=50, seed=1)
    assert np.array_equal(loaded.q, agent.q)
    assert type(loaded.kept["count"]) is np.int64


def test_a_copy_learns_apart_from_its_original():
    agent = tiny(QLearning, alpha=1)
    copy.deepcopy(agent).update(0, 0, 5, 1, True, False)
    assert not agent.q.any()


@pytest.mark.parametrize("cls", [DynaQ, PrioritizedSweeping])
@pytest.mark.parametrize("rare", [1, 2, 4])
def test_a_rare_outcome_is_not_a_changed_world(cls, rare):
    agent = tiny(cls, 3, 2, alpha=0.5)
    log = [(0, 0, 1, 1, True)] * (100 - rare) + [(0, 0, -10, 2, True)] * rare
    tabgym.teach(agent, log + [(0, 1, 0.5, 1, True)] * 50)
    expected = [1 - 0.11 * rare, 0.5]
    assert agent._learned_model.target(0, 0, 1, float) == pytest.approx(expected[0])
    assert agent.q[0] == pytest.approx(expected, abs=0.12)


def test_a_long_run_of_a_new_outcome_is_a_changed_world_until_it_is_broken():
    agent = tiny(DynaQ, 3, 1)
    tabgym.teach(agent, [(0, 0, 1, 1, True)] * 94 + [(0, 0, -10, 2, True)] * 5)
    assert agent._model_target(0, 0) == -10
    tabgym.teach(agent, [(0, 0, 1, 1, True)])
    assert agent._model_target(0, 0) == pytest.approx(0.95 - 0.5)


def test_tree_backup_updates_the_tails_in_turn():
    agent = tiny(TreeBackup, 2, 2, n=4, alpha=1, gamma=1)
    agent.q[0] = 1, 0.5
    tabgym.teach(agent, [(0, 0, -5, 1, False), (1, 0, 0, 0, False), (0, 1, 0, 0, True)])
    assert agent.q[1, 0] == 0


@pytest.mark.parametrize("alpha", [None, 0.5])
@pytest.mark.parametrize("seed", range(5))
def test_the_policy_as_it_stands_is_as_good_as_the_one_that_is_graded(seed, alpha):
    env = gym.make("FrozenLake-v1", is_slippery=False)
    agent = trained(QLearning, env, 10**6, seed, gamma=1, alpha=alpha)
    followed = tabgym.evaluate_policy(env, agent.policy, 1).start_value
    assert followed == pytest.approx(tabgym.grade(agent, env).value) == 1


def test_the_window_is_not_misled_by_a_subclasss_names():
    env = gym.make("tabgym/CliffWalking-v0")
    lane = AgentLane(build(Soft, env, alpha=0.5), env, seed=0)
    lane.advance(1)
    assert "+ α [R + γ max Q(S′, ·)" in lane.explanation[1]
    assert (lane.overlays, lane.tables().traces) == ({"visits", "error"}, {})
    lane.close()


class Stubborn(Agent):
    """Has no table, step size or discount: it repeats whatever last paid."""

    def __init__(self, *spaces, **options):
        super().__init__(*spaces, **options)
        self.favourite = 0

    def learn(self, state, action, reward, next_state, terminated):
        self.favourite = action if reward > 0 else (action + 1) % self.n_actions

    def pick_action(self, state):
        return self.favourite

    pick_greedy_action = pick_action

    def greedy_probabilities(self, legal, rows=slice(None)):
        return np.eye(self.n_actions)[np.full(len(legal), self.favourite)]


def test_an_agent_with_no_values_compiles_saves_and_is_graded():
    env = tabgym.MDP.from_dict([[[(1, 0, reward, True)] for reward in (0, 0, 3)]]).to_env()
    trained(Stubborn, env, 9, engine="compiled").save("a.npz")
    agent = tabgym.load("a.npz", Stubborn)
    assert (agent.policy.tolist(), tabgym.grade(agent, env, gamma=1).value) == ([2], 3)


def assigning(name):
    namespace = {}
    exec(f"def start(self): self.{name} = 0", namespace)
    return {"start": namespace["start"]}


@pytest.mark.parametrize(
    ("base", "name"),
    [
        ("q-learning", "_alpha_schedule"),
        ("actor-critic", "_discount"),
        ("dyna-q", "_planning_rng"),
        ("monte-carlo-control", "_episode"),
        ("ucbvi", "_plan"),
    ],
)
def test_a_class_that_takes_a_private_name_is_refused(base, name):
    for body in (assigning(name), {name: lambda self: 0}):
        with pytest.raises(TypeError, match=f"Own sets {name}, which .* keeps for itself"):
            type("Own", (AGENTS[base],), body)
        with pytest.raises(TypeError, match=f"Mixin sets {name}"):
            type("Own", (type("Mixin", (), body), AGENTS[base]), {})
    agent = tiny(type("Own", (AGENTS[base],), assigning(f"_my{name}")))
    agent.start()
    assert getattr(agent, f"_my{name}") == 0


@pytest.mark.parametrize("base", AGENTS.values())
def test_what_tabgym_puts_in_a_users_class_is_no_clash(base):
    """A dataclass with slots, for one, is built again from the members of the first."""
    first = type("Own", (base,), {})
    again = type("Own", (first,), dict(vars(first)))
    assert tiny(again).n_actions == tiny(base).n_actions


def test_gamma_may_be_assigned_before_it_is_passed_on():
    class Early(AGENTS["r-max"]):
        def __init__(self, *spaces, **options):
            self.gamma = 0.5
            super().__init__(*spaces, gamma=self.gamma, **options)

    assert tiny(Early).q.max() == 1 / (1 - 0.5)


def test_a_rule_may_turn_a_flag_in_compiled_code():
    class Alternating(AGENTS["monte-carlo-control"]):
        def finish(self, last_state, terminated):
            self.first_visit = self.episodes % 2 == 0
            super().finish(last_state, terminated)

    one, other = (
        trained(Alternating, "tabgym/RandomWalk5-v0", 500, engine=engine)
        for engine in ("python", "compiled")
    )
    assert np.array_equal(one.q, other.q)
    assert one.first_visit is other.first_visit is (one.episodes % 2 == 1)


def test_states_and_actions_turn_observations_into_indices_and_back():
    space = gym.spaces.Tuple([gym.spaces.Discrete(2), gym.spaces.Discrete(3)])
    agent = QLearning(space, gym.spaces.Discrete(3, start=-1))
    assert (agent.states.encode((1, 2)), agent.actions.decode(0)) == (5, -1)

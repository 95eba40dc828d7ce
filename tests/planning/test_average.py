"""The average reward: known gains, hand calculations, and random models solved in fractions."""

import itertools
import json
from fractions import Fraction
from math import comb

import gymnasium as gym
import numpy as np
import pytest
from scipy import sparse

import tabgym
from tabgym import MDP, cli
from tabgym.errors import ConvergenceError, UnboundedError
from tabgym.planning import AVERAGE_METHODS, RelativeValueIteration, stationary_distribution

METHODS = ["auto", *AVERAGE_METHODS]
every_method = pytest.mark.parametrize("method", METHODS)


def average(mdp, method="auto", **options):
    return tabgym.solve(mdp, criterion="average", method=method, **options)


def river_swim():
    def step(s, right):
        if not right:
            return [(1, max(s - 1, 0), 0.005 * (s == 0), False)]
        moves = {0: {1: 0.6, 0: 0.4}, 5: {5: 0.6, 4: 0.4}}.get(
            s, {s + 1: 0.35, s: 0.6, s - 1: 0.05}
        )
        return [(p, following, s == 5, False) for following, p in moves.items()]

    return MDP.from_function(step, 6, 2)


def forest():
    def step(age, cut):
        if cut:
            return [(1, 0, {0: 0, 9: 2}.get(age, 1), False)]
        return [(0.9, min(age + 1, 9), 4 * (age == 9), False), (0.1, 0, 4 * (age == 9), False)]

    return MDP.from_function(step, 10, 2)


def access_control():
    def step(state, accept):
        busy, pay = state
        taken = int(accept and busy < 10)
        busy += taken
        for freed, offer in itertools.product(range(busy + 1), (1, 2, 4, 8)):
            p = comb(busy, freed) * 0.06**freed * 0.94 ** (busy - freed) / 4
            yield p, (busy - freed, offer), pay * taken, False

    return MDP.from_function(step, list(itertools.product(range(11), (1, 2, 4, 8))), 2)


def queue(states, service=(0.2, 0.5), effort=(0.0, 6.0), holding=1.0):
    length = np.arange(states)
    following = np.clip(length.repeat(len(service))[:, None] + [-1, 0, 1], 0, states - 1)
    chances = np.tile([(rate, 0.7 - rate, 0.3) for rate in service], (states, 1))
    p = sparse.csr_array((chances.ravel(), following.ravel(), np.arange(0, chances.size + 1, 3)))
    return MDP.from_arrays(p, -(holding * length[:, None] + np.array(effort)))


@every_method
@pytest.mark.parametrize(
    ("build", "gain"), [(river_swim, 0.428622), (forest, 1.549682), (access_control, 2.747642)]
)
def test_known_gains(build, gain, method):
    solution = average(mdp := build(), method)
    assert solution.gain == pytest.approx(gain, abs=5e-7)
    assert 0 < solution.error_bound < 1e-12
    assert solution.q.max(axis=1) == pytest.approx(solution.v)
    shares = stationary_distribution(mdp, solution.policy)
    assert shares @ mdp.reward[range(mdp.n_states), solution.policy] == pytest.approx(solution.gain)


def solved(matrix, right):
    """Gauss-Jordan in fractions. Unknowns that the equations leave free are 0."""
    rows, pivots = np.column_stack([matrix, right]) * Fraction(1), []
    for column in range(matrix.shape[1]):
        k = len(pivots)
        if len(found := np.flatnonzero(rows[k:, column])):
            rows[[k, k + found[0]]] = rows[[k + found[0], k]]
            rows[k] /= rows[k, column]
            for other in set(np.flatnonzero(rows[:, column])) - {k}:
                rows[other] -= rows[other, column] * rows[k]
            pivots.append(column)
    x = np.zeros(matrix.shape[1], object)
    x[pivots] = rows[: len(pivots), -1]
    return x


def exact_gain_and_bias(mdp, table):
    """(I − P) g = 0, g + (I − P) h = r and h + (I − P) w = 0 determine g and h."""
    n = mdp.n_states
    eye, zero = np.eye(n, dtype=int).astype(object), np.zeros((n, n), object)
    fall, r = eye.copy(), np.zeros(n, object)
    for pair, p, following, reward, ends in zip(*mdp.outcomes, strict=True):
        state, action = divmod(int(pair), mdp.n_actions)
        weight = Fraction(p) * Fraction(table[state, action])
        r[state] += weight * Fraction(reward)
        fall[state] -= weight * (np.array([*map(Fraction, mdp.start)]) if ends else eye[following])
    system = np.block([[fall, zero, zero], [eye, fall, zero], [zero, eye, fall]])
    return solved(system, np.concatenate([0 * r, r, 0 * r])).reshape(3, n)[:2]


def random_model(seed, scale=1.0):
    """Sparse enough to be periodic or multichain often, with endings, ties and rare moves."""
    rng, n = np.random.default_rng(seed), 4
    splits = [[1], [1], [0.5, 0.5], [0.25, 0.75], [2.0**-10, 1 - 2.0**-10]]

    def step(state, action):
        if action and rng.random() < 0.3:
            return
        for p in splits[rng.integers(len(splits))]:
            following = rng.integers(state if seed % 2 else 0, n)
            if seed % 4 == 1 and state >= n - 2:
                following = state
            yield p, int(following), scale * rng.integers(-3, 4), bool(rng.random() < seed % 3 / 15)

    return MDP.from_function(step, n, 2, {0: 0.5, 1: 0.5})


@pytest.mark.parametrize("seed", range(24))
def test_random_models_agree_with_fractions_in_any_units(seed):
    mdp = random_model(seed)
    policies = itertools.product(*map(np.flatnonzero, mdp.legal))
    exact = {each: exact_gain_and_bias(mdp, np.eye(2)[list(each)]) for each in policies}
    best = np.max([gains for gains, _ in exact.values()], axis=0)
    for method in METHODS:
        policy = tuple(average(mdp, method).policy)
        gains, bias = exact[policy]
        assert list(gains) == list(best)
        for scale in (1e-12, 1, 2.0**17, 1e12):
            solution = average(random_model(seed, scale), method)
            assert tuple(solution.policy) == policy
            errors = np.array([*map(Fraction, solution.gains)]) - best * Fraction(scale)
            assert abs(errors).max() <= solution.error_bound <= 1e-11 * scale
            assert solution.gain / scale == pytest.approx(float(best[:2].mean()), abs=1e-12)
            assert solution.v / scale == pytest.approx(bias.astype(float), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("seed", range(24))
def test_random_policies_agree_with_fractions(seed):
    mdp = random_model(seed, scale := 10.0 ** (seed - 12))
    table = mdp.legal / mdp.legal.sum(axis=1, keepdims=True)
    gains, bias = exact_gain_and_bias(mdp, table)
    value = tabgym.evaluate_policy(mdp, table, criterion="average")
    errors = np.array([*map(Fraction, value.gains)]) - gains
    assert abs(errors).max() <= value.error_bound <= 1e-11 * scale
    assert value.v == pytest.approx(bias.astype(float), rel=1e-9, abs=1e-9 * scale)
    earned = stationary_distribution(mdp, table) @ (table * mdp.reward).sum(axis=1)
    assert earned == pytest.approx(float(gains[:2].mean()), abs=1e-12 * scale)


@every_method
def test_a_cycle(method):
    solution = average(MDP.from_function(lambda s, _: [(1, 1 - s, 2 * s, False)], 2, 1), method)
    assert (solution.gain, list(solution.v)) == (1, [-0.5, 0.5])


@every_method
def test_an_ending_restarts_and_a_time_limit_is_ignored(method):
    # The shortest way round the cliff is 13 steps, of which only the last pays.
    cliff = gym.make("CliffWalking-v1").unwrapped.P
    table = {s: {a: [(1, o[0][1], o[0][3], o[0][3])] for a, o in cliff[s].items()} for s in cliff}
    env = MDP.from_dict(table, 36).to_env(max_episode_steps=5)
    assert average(env, method).gain == pytest.approx(1 / 13)


@every_method
def test_a_state_with_no_action(method):
    table = {0: {0: [(1, 1, 1, False)], 1: [(1, 2, 2, True)]}, 1: {0: [(1, 2, 5, True)]}, 2: {}}
    solution = average(mdp := MDP.from_dict(table), method)
    assert (solution.gain, list(solution.policy), list(solution.v)) == (3, [0, 0, -1], [-1, 1, 0])
    assert list(stationary_distribution(mdp, solution.policy)) == [0.5, 0.5, 0]


@pytest.mark.parametrize("method", ["auto", "policy-iteration"])
def test_a_rare_chance_counts_whatever_an_unrelated_state_costs(method):
    retry = [(1 - 1e-12, 0, 0, False), (1e-12, 2, 0, False)]
    table = {0: {0: [(1, 1, 1, False)], 1: retry}}
    table |= {s: {0: [(1, s, pay, False)]} for s, pay in ((1, 1), (2, 1.5), (3, -1e12))}
    solution = average(MDP.from_dict(table), method)
    assert (solution.gain, solution.policy[0]) == (pytest.approx(1.5, abs=1e-14), 1)


def test_two_groups_of_states_that_rarely_meet():
    def step(s, _):
        rare = 2.0**-50 * (1 + 2 * (s // 2))
        return [(1 - rare, s ^ 1, s / 10, False), (rare, s ^ 2, s / 10, False)]

    solution = average(MDP.from_function(step, 4, 1))
    assert abs(solution.gain - (0.75 * 0.05 + 0.25 * 0.25)) <= solution.error_bound < 1e-13


@pytest.mark.parametrize(("service", "mean_length"), [(0.5, 1.5), (0.2, 19_999 - 2)])
def test_a_long_queue_is_geometric_from_the_end_that_it_drifts_to(service, mean_length):
    solution = average(queue(20_000, [service], [0]))
    assert solution.gain == pytest.approx(-mean_length, rel=1e-13)
    assert solution.error_bound < 1e-11 * mean_length


@pytest.mark.parametrize("holding", [1, 0.01])
def test_a_long_queue_is_controlled_like_a_short_one(holding):
    short, long = (average(queue(states, holding=holding)) for states in (1000, 20_000))
    assert long.gain == pytest.approx(short.gain, rel=1e-12)
    assert (long.policy[:100] == short.policy[:100]).all()


@pytest.mark.parametrize("holding", [2e-4, 5e-4, 1e-3, 3e-3])
def test_policies_on_the_way_may_have_a_bias_beyond_floating_point(holding):
    # The best policy serves quickly from some length k on, and detailed balance gives its gain.
    gains, length = [], np.arange(400)
    for k in range(1, 50):
        weights = 1.5 ** np.minimum(length, k - 1) * 0.6 ** np.maximum(length - k + 1, 0)
        gains.append(-np.average(holding * length + 6 * (length >= k), weights=weights))
    assert average(queue(20_000, holding=holding)).gain == pytest.approx(max(gains), rel=1e-12)


def test_auto_sweeps_only_a_model_that_mixes_quickly():
    rng = np.random.default_rng(0)
    mixing = MDP.from_arrays(rng.dirichlet(np.ones(50), (50, 2)), rng.random((50, 2)))
    assert average(mixing).method == "relative-value-iteration"
    assert average(queue(50)).method == "policy-iteration"


def test_the_sweeps_alone_find_the_gain():
    sweeper = RelativeValueIteration(forest())
    sweeper.run()
    assert sweeper.growth == pytest.approx(1.549682, abs=1e-6)


class AlwaysCut:
    def act(self, obs):
        return int(obs > 0)

    def update(self, *step):
        pass


def test_a_rule_is_graded_by_its_gain():
    grade = tabgym.grade(AlwaysCut(), forest(), criterion="average")
    # It waits 1 / 0.9 steps for the forest to grow, and cuts it in one more.
    assert grade.value == pytest.approx(9 / 19)
    assert (grade.optimum, grade.gap) == pytest.approx((1.549682, 1.549682 - 9 / 19), abs=1e-6)


def test_any_agent_can_be_graded_by_its_gain():
    env = forest().to_env()
    agent = tabgym.agents.QLearning(env.observation_space, env.action_space)
    agent.q[:, 0] = 1
    grade = tabgym.grade(agent, env, criterion="average")
    assert (grade.value, grade.gap) == (pytest.approx(4 * 0.9**9), 0)


def test_a_comparison_by_gain():
    env = forest().to_env()
    agent = tabgym.agents.QLearning(env.observation_space, env.action_space, seed=0)
    tabgym.train(agent, env, steps=50, seed=0)
    results = tabgym.compare(
        env, ["q-learning"], seeds=1, steps=50, metrics="gap", criterion="average", jobs=1
    )
    gap = tabgym.grade(agent, env, criterion="average").gap
    assert results.to_frame("checkpoint")["gap"].iloc[-1] == gap != tabgym.grade(agent, env).gap


def test_the_commands(capsys):
    # Jumping from A pays 10, and the way back takes four steps.
    world = ["tabgym/Gridworld5x5-v0", "--criterion", "average"]
    cli.main(["solve", *world, "--json"])
    assert json.loads(capsys.readouterr().out)["gain"] == pytest.approx(2)
    cli.main(["solve", *world])
    assert "Gain 2 a step" in capsys.readouterr().out
    cli.main(["train", *world, "--steps", "10", "--engine", "python"])
    assert "(optimum 2," in capsys.readouterr().out.partition("Average reward")[2]


def test_an_unbounded_total_suggests_the_average():
    with pytest.raises(UnboundedError, match='criterion="average"'):
        tabgym.solve(forest(), 1)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"gamma": 0.9}, ValueError, "leave out gamma"),
        ({"horizon": 9}, ValueError, "leave out horizon"),
        ({"method": "rtdp"}, ValueError, "relative-value-iteration"),
        ({"method": "policy-iteration", "theta": 0.1}, ValueError, "give tol"),
        ({"tol": 1e-30}, ConvergenceError, "raise tol"),
        ({"criterion": "mean"}, ValueError, "average"),
        ({"criterion": None, "method": "relative-value-iteration"}, ValueError, "criterion="),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        tabgym.solve(forest(), **{"criterion": "average"} | options)

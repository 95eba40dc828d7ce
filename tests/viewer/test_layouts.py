"""Where states go, and the figures and printed grids that follow from it."""

from typing import NamedTuple

import gymnasium as gym
import matplotlib.pyplot as plt
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Tuple
from helpers import build, trained
from hypothesis import given
from hypothesis import strategies as st

import tabgym
from tabgym.agents import QLearning
from tabgym.cli import main
from tabgym.layout.description import NO_STATE
from tabgym.layout.finding import layout_of
from tabgym.layout.numbers import compact, number
from tabgym.layout.scale import NEUTRAL, Scale
from tabgym.plots import value_map
from tabgym.spaces import index_of


class Still(gym.Env):
    def __init__(self, space):
        self.observation_space, self.action_space = space, Discrete(2)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def texts(ax):
    return {(round(x), round(y)): t.get_text() for t in ax.texts for x, y in [t.get_position()]}


def test_the_first_slice_is_the_starts_unless_that_is_bare():
    taxi = gym.make("Taxi-v4")
    layout = layout_of(taxi, tabgym.MDP.from_env(taxi))
    assert layout.page_of(None) == layout.place(layout.start).page
    # A car is at rest only on the starting line, and can be anywhere on the track when moving.
    track = gym.make("tabgym/Racetrack-v0", track=["..F", "...", "S.."])
    layout = layout_of(track)
    assert layout.valued(layout.page_of(layout.start)).sum() == 1
    assert layout.valued(layout.page_of(None)).sum() == 8


def test_taxis_cells_are_its_own_decoding():
    env = gym.make("Taxi-v4")
    layout, core = layout_of(env), env.unwrapped
    for state in range(500):
        row, column, passenger, destination = core.decode(state)
        expected = (4 * passenger + destination, row, column)
        assert layout.place(state) == (None if passenger == destination else expected)
    stuck = [
        (r, c) for r in range(5) for c in range(4) if not core.action_mask(r * 100 + c * 20)[2]
    ]
    assert list(layout.fences) == stuck
    assert layout.captions(4 * 4 + 1) == ["passenger: in the taxi,  destination: G"]


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CliffWalking-v1", "Taxi-v4"])
def test_each_arrow_points_where_gymnasium_moves(name):
    env = gym.make(name, **{"is_slippery": False} if "Lake" in name else {})
    layout, table = layout_of(env), env.unwrapped.P
    middle = int(layout.states[layout.pages[0], 2 - ("Cliff" in name), 2])
    for action, move in enumerate(layout.moves):
        shift = np.subtract(layout.place(table[middle][action][0][1]), layout.place(middle))
        assert tuple(shift[1:]) == (move or (0, 0))


def test_the_two_largest_parts_are_the_plane_and_the_rest_are_sliced():
    space = Dict(day=Discrete(4, start=1), key=Discrete(1), x=Discrete(9), y=Discrete(6, start=-2))
    layout = layout_of(Still(space))
    place = layout.place(index_of(space).encode({"day": 3, "key": 0, "x": 7, "y": -1}))
    assert (layout.kind, layout.shape, place) == ("heat", (6, 9), (2, 1, 7))
    assert layout.describe(place) == ["y: -1", "x: 7", "day: 3"]


@pytest.mark.parametrize(
    "space",
    [
        Tuple([Discrete(3), Tuple([Discrete(2), Discrete(4)])]),
        MultiDiscrete([[2, 3], [4, 5]]),
        Dict(a=Box(-1, 1, (2,), int), b=Discrete(2)),
        Box(0, 20, (), int),
        Discrete(1),
    ],
)
def test_every_observation_has_one_place(space):
    states = layout_of(Still(space)).states
    assert sorted(states[states != NO_STATE]) == list(range(index_of(space).size))


def test_labels_that_are_pairs_make_a_heat_map():
    class Shelf(NamedTuple):
        stock: int
        season: str

    def transitions(shelf, _):
        return [(1, Shelf((shelf.stock - 1) % 3, "dry" if shelf.stock else "wet"), 0, False)]

    mdp = tabgym.MDP.from_function(transitions, actions=["wait"], start=Shelf(2, "wet"))
    layout = layout_of(mdp.to_env())
    assert (layout.rows, layout.columns) == (("stock", (0, 1, 2)), ("season", ("wet", "dry")))
    assert mdp.state_labels[layout.states[0, 1, 1]] == (1, "dry")
    assert layout.states[0, 0, 0] == NO_STATE


def test_renumbered_observations_are_not_drawn_on_the_map():
    env = gym.wrappers.TransformObservation(gym.make("FrozenLake-v1"), lambda s: 15 - s, None)
    assert layout_of(env).kind == "bars"


@given(st.lists(st.floats(-1e300, 1e300) | st.sampled_from([np.nan, np.inf, -np.inf]), max_size=30))
def test_zero_is_always_neutral_and_the_hue_is_the_sign(numbers):
    values = np.array([*numbers, 0.0])
    for scale in (Scale.of(values), Scale.without_outliers(values)):
        red, _, blue = scale.colours(values).astype(int).T
        assert tuple(scale.colours(values)[-1]) == NEUTRAL
        assert (blue >= red)[values > 0].all()
        assert (blue <= red)[values < 0].all()


def test_values_far_from_zero_still_differ_and_none_is_neutral():
    reds = Scale(420, 630).colours(np.array([420, 525, 630]))[:, 0].astype(int)
    assert NEUTRAL[0] - 20 > reds[0] > reds[1] + 50 > reds[2] + 100


def test_numbers_keep_their_significant_digits():
    written = [compact(x) for x in (0.00019, -3e-17, 0.0123, 16_666_666.67, 0, -np.inf)]
    assert written == ["1.9e−4", "−3e−17", "0.012", "16.7M", "0", "−∞"]
    assert [compact(x, 1) for x in (0.00075001, 0.004, 0.034, 123.4, 5_600)] == [
        "8e−4",
        "4e−3",
        "0.03",
        "123",
        "6k",
    ]
    assert (number(0.00019), number(1.5e-7)) == ("0.00019", "1.5e−7")


def test_the_figure_of_jacks_policy_is_the_books():
    ax = value_map("tabgym/JacksCarRental-v0", tabgym.solve("tabgym/JacksCarRental-v0", 0.9))
    shown = texts(ax)  # By column and row, with a full first lot at the top.
    assert (shown[0, 0], shown[20, 20], shown[10, 10]) == ("5", "-4", "0")
    assert ax.images[0].get_array()[20, 0] == pytest.approx(421.4, abs=0.05)


def test_a_figure_of_the_slice_asked_for():
    env = gym.make("Taxi-v4")
    solution, aboard = tabgym.solve(env), env.unwrapped.encode(0, 0, 4, 3)
    ax = value_map(env, solution.v, solution.policy, at=aboard)
    assert ax.images[1].get_array()[4, 3] == pytest.approx(20)
    assert "drop" in [t.get_text() for t in ax.texts]


def test_a_table_by_label_keeps_the_labels_as_text():
    rows = [("$a$", "stay", "$a$", 1, 1), ("_b", "stay", "$a$", 1, -4)]
    mdp = tabgym.MDP.from_table(rows)
    ax = value_map(mdp, tabgym.solve(mdp, 0.5))
    ax.figure.canvas.draw()
    assert [(t.get_text(), t.get_parse_math()) for t in ax.get_yticklabels()] == [
        ("$a$", False),
        ("_b", False),
    ]
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([2, -3])


@pytest.mark.parametrize(
    "name", ["tabgym/Blackjack-v0", "tabgym/Gambler-v0", "tabgym/ShortCorridor-v0", "Taxi-v4"]
)
def test_an_agent_a_solution_and_their_arrays_can_all_be_drawn(name):
    agent, solution = trained(QLearning, name, 50), tabgym.solve(name)
    valued = tabgym.evaluate_policy(name, solution)
    for given_values in ((agent,), (agent.v, agent.policy), (solution,), (solution.v,), (valued,)):
        ax = value_map(name, *given_values)
        assert ax.images or ax.patches


def test_what_does_not_fit_the_world_is_refused():
    with pytest.raises(ValueError, match=r"shape \(16,\)"):
        value_map("FrozenLake-v1", np.zeros(15))
    with pytest.raises(ValueError, match="takes 4 in state 0"):
        value_map("FrozenLake-v1", np.zeros(16), np.full(16, 4))
    with pytest.raises(ValueError, match="observation_space"):
        value_map("FrozenLake-v1", build(QLearning, gym.make("Taxi-v4")))


def test_the_printed_grids(capsys):
    main(["solve", "Blackjack-v1", "--gamma", "1"])
    sixteen = [line.split() for line in capsys.readouterr().out.splitlines() if line[:2] == "16"][1]
    assert sixteen[2:] == ["hit", *["stick"] * 5, *["hit"] * 14]
    main(["solve", "Taxi-v4"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[2] == "passenger: at R,  destination: G"
    assert lines[-5].split()[:3] == ["pick", "←", "|"]


def test_a_plan_is_drawn_at_the_time_asked_for():
    mdp = tabgym.MDP.from_table([("on", "stay", "on", 1, 2)])
    plan = tabgym.solve(mdp, horizon=5)
    for time, value in ((0, 10), (4, 2)):
        ax = value_map(mdp, plan, time=time)
        assert (ax.patches[0].get_width(), ax.get_title()) == (value, f"Time {time} of 5")
    with pytest.raises(ValueError, match="time"):
        value_map(mdp, tabgym.solve(mdp), time=1)


def test_states_that_never_occur_are_blank_and_a_label_chooses_the_slice():
    def transitions(state, _):
        return [(1, ((state[0] + 1) % 5, (state[1] + 1) % 6, (state[2] + 1) % 4), 1, False)]

    mdp = tabgym.MDP.from_function(transitions, actions=["go"], start=(0, 0, 0))
    ax = value_map(mdp, np.ones(60), at=(1, 1, 1))
    assert ax.child_axes[0].get_xticklabels()[0].get_text() == "state[2]: 1"
    assert ax.images[0].get_array().mask[0].tolist() == [True, False] * 3
    hands = value_map("Blackjack-v1", np.ones(704)).images[0].get_array()
    assert hands.count() == 10 * (18 + 10)

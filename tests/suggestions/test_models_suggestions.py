"""The advice of the ways to build a model, read a table or make an environment, carried out."""

import copy
import enum
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from suggesting import suggested, suggests

import tabgym
from tabgym import MDP
from tabgym.cli import main
from tabgym.envs.worlds import racetrack
from tabgym.envs.worlds.forest import Forest
from tabgym.readers.logs.log import read_log


def value(problem, gamma=0.5):
    return pytest.approx(tabgym.solve(problem, gamma).start_value)


def written(text, name="table.csv", encoding="utf-8"):
    Path(name).write_text(text, encoding)
    return name


def command(*words):
    assert main(list(words)) == 0


# One action, which leads from state 0 to state 1 and stays there.
CHAIN = [[[0, 1]], [[0, 1]]]


def test_the_layout_of_square_arrays():
    p, r = np.eye(2)[[[0, 1], [0, 0]]], [0, 1]
    with suggests(ValueError, 'pass layout="state-first" if it is P[state, action, next_state]'):
        MDP.from_arrays(p, r)
    # The first reading alternates between the states, and the second can stay in state 1.
    assert value(MDP.from_arrays(p, r, layout="state-first")) == 0.5 / 0.75
    assert value(MDP.from_arrays(p, r, 1, layout="action-first")) == 2


def test_arrays_with_the_action_last():
    p = np.zeros((3, 3, 2))
    p[:, 0, 0] = p[:, 2, 1] = 1
    with suggests(ValueError, "for (S, S, A), pass P.transpose(0, 2, 1)"):
        MDP.from_arrays(p, [0, 0, 1])
    assert value(MDP.from_arrays(p.transpose(0, 2, 1), [0, 0, 1])) == 1


def test_pairs():
    with suggests(ValueError, "is listed twice: keep one row"):
        MDP.from_pairs([0, 0], [0, 0], [[1], [1]], [3, 3])
    with suggests(ValueError, "count the states from 0"):
        MDP.from_pairs([1], [0], [[1]], [3])
    assert value(MDP.from_pairs([0], [0], [[1]], [3])) == 6
    with suggests(ValueError, "MDP.from_table takes labels"):
        MDP.from_pairs(["new"], ["run"], [[1]], [3])
    assert value(MDP.from_table([("new", "run", "new", 1, 3)])) == 6


def test_an_empty_row_of_probabilities():
    p = [[[1], [0]]]
    with suggests(ValueError, "say so with a reward of -inf, legal= or terminal="):
        MDP.from_arrays(p, [[3, 9]])
    assert value(MDP.from_arrays(p, [[3, -np.inf]])) == 6
    assert value(MDP.from_arrays(p, [[3, 9]], legal=[[True, False]])) == 6
    p = [[[0, 1]], [[0, 0]]]
    with suggests(ValueError, "say so with a reward of -inf, legal= or terminal="):
        MDP.from_arrays(p, [3, 0])
    assert value(MDP.from_arrays(p, [3, 0], terminal=[1])) == 3


def test_the_reward_of_a_terminal_state():
    with suggests(ValueError, "pass terminal_pays=True if entering it pays that too"):
        MDP.from_arrays(CHAIN, [3, 4], terminal=[1])
    assert value(MDP.from_arrays(CHAIN, [3, 4], terminal=[1], terminal_pays=True)) == 7
    assert value(MDP.from_arrays(CHAIN, [3, 4], terminal=[1], terminal_pays=False)) == 3
    p, options = np.repeat(CHAIN, 3, axis=1), {"terminal": [1], "terminal_pays": True}
    with suggests(ValueError, "give them all the one that entering it pays"):
        MDP.from_arrays(p, [[3, 3, 3], [4, 0, 0]], **options)
    assert value(MDP.from_arrays(p, [[3, 3, 3], [4, 4, 4]], **options)) == 7


def test_too_many_terminal_flags():
    with suggests(ValueError, "give a flag for each state, or list each terminal state once"):
        MDP.from_arrays(CHAIN, [3, 0], terminal=[0, 1, 1])
    for terminal in ([0, 1], [1]):
        assert MDP.from_arrays(CHAIN, [3, 0], terminal=terminal).live.tolist() == [True, False]


def test_a_dead_end():
    with suggests(ValueError, "mark the transition as terminated, or give that state an action"):
        MDP.from_dict([[[(1, 1, 3, False)]], []])
    assert value(MDP.from_dict([[[(1, 1, 3, True)]], []])) == 3
    assert value(MDP.from_dict([[[(1, 1, 3, False)]], [[(1, 1, 1, False)]]])) == 4


def test_the_forms_of_a_start():
    with suggests(ValueError, "start must be a state, a dict from states to probabilities, or"):
        MDP.from_arrays(CHAIN, [3, 0], [0.2, 0.3, 0.5])
    for start in (1, {1: 1}, [0, 1]):
        assert MDP.from_arrays(CHAIN, [3, 0], start).start.tolist() == [0, 1]


def test_the_forms_of_noise():
    with suggests(ValueError, "table, or a function of a state and an action that gives a number"):
        MDP.from_arrays(CHAIN, [3, 0], reward_sd=[2, 2, 2])
    for noise in (2, [[2], [2]], lambda state, action: 2):
        assert MDP.from_arrays(CHAIN, [3, 0], reward_sd=noise).reward_sd.tolist() == [[2], [2]]


def stay(state, action):
    return [(1, state, 3, False)]


def test_a_function_needs_actions_and_a_start():
    with suggests(TypeError, "needs actions=: a count, a space or a list of labels"):
        MDP.from_function(stay, 1)
    for actions in (1, gym.spaces.Discrete(1), ["wait"]):
        assert value(MDP.from_function(stay, 1, actions)) == 6
    with suggests(ValueError, "start must be a hashable state, such as a tuple, or a dict"):
        MDP.from_function(stay, actions=1, start=[4, 2])
    for start in ((4, 2), {(4, 2): 1}):
        assert MDP.from_function(stay, actions=1, start=start).state_labels == [(4, 2)]


def test_too_many_reachable_states():
    def counter(top, max_states):
        def count(state, action):
            return [(1, min(state + 1, top), 0, False)]

        return MDP.from_function(count, actions=1, start=0, max_states=max_states)

    with suggests(ValueError, "bound what grows, or raise max_states"):
        counter(9, max_states=5)
    assert counter(4, max_states=5).n_states == 5
    assert counter(9, max_states=10).n_states == 10


class Condition(enum.Enum):
    NEW = 1


def test_labels_that_can_be_saved():
    with suggests(TypeError, "use text, numbers, Enum members, or tuples or frozensets of them"):
        MDP.from_function(stay, [object()], 1).save("model.npz")
    labels = ["new", 2.5, Condition.NEW, ("new", Condition.NEW), frozenset({1, "new"})]
    MDP.from_function(stay, labels, 1).save("model.npz")
    assert tabgym.load("model.npz").state_labels == labels


def test_an_edit_of_p():
    table = MDP.from_arrays(CHAIN, [3, 0]).to_env().P
    with suggests(TypeError, "edit a copy made with copy.deepcopy, and pass that to MDP.from_dict"):
        table[0][0] = [(1, 1, 5, True)]
    table = copy.deepcopy(table)
    table[0][0] = [(1, 1, 5, True)]
    assert value(MDP.from_dict(table)) == 5


TABLE = "state,action,next_state,probability,reward\nworn,run,worn,1,3\n"


def test_unclear_headings():
    text = "state,obs,action,next_state,probability,reward\nworn,noisy,run,worn,1,3\n"
    with suggests(ValueError, "rename one, or choose with columns="):
        MDP.from_table(written(text))
    assert value(MDP.from_table(written(text), columns={"state": "state"})) == 6
    assert value(written(text.replace("obs", "sound"))) == 6
    text = TABLE.replace("reward", "profit")
    with suggests(ValueError, "rename one, or give columns="):
        MDP.from_table(written(text))
    assert value(MDP.from_table(written(text), columns={"reward": "profit"})) == 6
    assert value(written(TABLE)) == 6


def test_a_log_given_as_a_table(capsys):
    log = written("state,action,reward,next_state\n" + "worn,run,3,worn\n" * 5)
    with suggests(ValueError, "For a log of steps, use tabgym.recommend or tabgym.estimate_mdp"):
        MDP.from_table(log)
    assert value(tabgym.estimate_mdp(log)) == 6
    command("recommend", log)
    assert "worn" in capsys.readouterr().out


def test_labels_that_are_nearly_alike():
    with suggests(ValueError, "spell them alike, or rename one if they differ"):
        MDP.from_table(written(TABLE.replace("run,worn", "run,Worn")))
    assert value(written(TABLE)) == 6
    assert value(written(TABLE.replace("run,worn", "run,worn out"))) == 3


def test_a_table_in_another_encoding():
    text = TABLE.replace("worn", "usé")
    with suggests(ValueError, "save it as CSV UTF-8"):
        MDP.from_table(written(text, encoding="cp1252"))
    assert MDP.from_table(written(text, encoding="utf-8-sig")).state_labels == ["usé"]


def test_cells_that_hold_the_separator():
    with suggests(ValueError, "with quotes around a cell that holds the separator"):
        MDP.from_table(written(TABLE.replace("run", "run, slowly")))
    mdp = MDP.from_table(written(TABLE.replace("run", '"run, slowly"')))
    assert mdp.action_labels == ["run, slowly"]
    with suggests(ValueError, "may mark thousands or decimals: write it without"):
        MDP.from_table(written(TABLE.replace("3", '"1,250"')))
    assert value(written(TABLE.replace("3", "1250"))) == 2500
    assert value(written(TABLE.replace("3", "1.250"))) == 2.5


def test_rows_that_are_missing_or_incomplete():
    half = TABLE.replace(",1,", ",0.5,")
    with suggests(ValueError, "look for a missing, repeated or mistyped row"):
        MDP.from_table(written(half))
    with suggests(ValueError, "name a next state, which needs no rows if it ends"):
        MDP.from_table(written(half + "worn,run,,0.5,3\n"))
    assert value(written(half + "worn,run,scrap,0.5,3\n")) == 3 / 0.75


def test_the_episodes_and_order_of_a_log():
    rows = [(e, t, t, 0, 1, (t + 1) % 4) for e in range(5) for t in range(4)]
    log = pd.DataFrame(rows, columns=["episode", "time", "s", "a", "r", "sp"])
    shuffled = log.sort_values("time", key=lambda time: time % 2, kind="stable")
    with suggests(ValueError, "sort the rows by time, or add a column 'step' that numbers them"):
        read_log(shuffled)
    assert read_log(shuffled.sort_values("time")).state.tolist() == [0, 1, 2, 3] * 5
    assert read_log(shuffled.assign(step=shuffled["time"])).state.tolist() == [0, 1, 2, 3] * 5
    log["episode"] = log["episode"].where(log["time"] == 0)
    with suggests(ValueError, "fill the column down"):
        read_log(log)
    assert read_log(log.ffill()).is_first.tolist() == [True, False, False, False] * 5


def test_a_class_for_an_environment():
    agent = tabgym.agents.QLearning(gym.spaces.Discrete(10), gym.spaces.Discrete(2))
    with suggests(TypeError, "expected an environment, not its class: use"):
        tabgym.train(agent, Forest, steps=5)
    tabgym.train(agent, Forest(), steps=5, engine="python")
    assert agent.steps == 5


def test_an_unknown_id(capsys):
    with suggests(ValueError, "see `tabgym list`") as caught:
        tabgym.solve("tabgym/Forrest-v0", 0.5)
    suggested("did you mean 'tabgym/Forest-v0'?", caught.value)
    command("list")
    assert "Forest" in capsys.readouterr().out
    assert len(tabgym.solve("tabgym/Forest-v0", 0.5).v) == 10


def sizes(envs, **options):
    solutions = tabgym.solve_each(envs, gamma=0.5, **options)["solution"]
    return [len(solution.v) for solution in solutions]


def test_sweeps(capsys):
    forest = "tabgym/Forest-v0"
    with suggests(ValueError, "give at least one environment"):
        sizes([])
    assert sizes([forest]) == [10]
    with suggests(ValueError, "is both fixed and swept: leave out one of the two"):
        sizes(forest, env_options={"ages": 4}, env_params={"ages": [2, 3]})
    assert sizes(forest, env_options={"ages": 4}) == [4]
    with suggests(TypeError, "give it to env_params="):
        sizes(forest, env_options={"ages": [2, 3]})
    assert sizes(forest, env_params={"ages": [2, 3]}) == [2, 3]
    for words in (["solve"], ["compare", "-a", "q-learning", "--steps", "5", "--seeds", "2"]):
        command(words[0], forest, *words[1:], "--sweep", "ages=2,3")
        assert "ages" in capsys.readouterr().out
    with suggests(TypeError, 'env_params must be a dict, such as {"slip": [0, 0.1]}'):
        tabgym.solve_each("tabgym/FourRooms-v0", 0.5)
    assert sizes("tabgym/FourRooms-v0", env_params={"slip": [0, 0.1]}) == [169, 169]
    with suggests(ValueError, "check its options"):
        sizes("FrozenLake-v1", env_params={"map_name": ["4x4", "5x5"]})
    assert sizes("FrozenLake-v1", env_params={"map_name": ["4x4", "8x8"]}) == [16, 64]


def grid(*rows, **options):
    """The cells of a map as they were understood."""
    return gym.make("tabgym/Grid-v0", rows=rows or None, **options).unwrapped.grid.rows


def test_the_forms_of_a_map():
    with suggests(ValueError, "takes either map=PATH or rows=[...]"):
        grid()
    assert grid(map=written("S.G", "map.txt")) == grid("S.G") == ("S.G",)
    with suggests(TypeError, 'such as ["S..", ".#G"]'):
        grid(list("S.."), list(".#G"))
    assert grid("S..", ".#G") == ("S..", ".#G")
    with suggests(TypeError, 'legend must be a dict, such as {"%": "#", " ": "."}'):
        grid("S G%", legend="%#")
    assert grid("S G%", legend={"%": "#", " ": "."}) == ("S.G#",)
    with suggests(ValueError, "save the map as UTF-8"):
        grid(map=written("S.G", "map.txt", "utf-16"))
    assert grid(map=written("S.G", "map.txt", "utf-8")) == ("S.G",)


def test_spaces_in_a_map():
    floor = {" ": "."}
    with suggests(ValueError, 'if a space is floor, add it to legend, as in legend={" ": "."}'):
        grid("S G", "...")
    assert grid("S G", "...", legend=floor) == ("S.G", "...")
    with suggests(ValueError, "a space is a cell, so replace"):
        grid("S\tG", legend=floor)
    assert grid("S  G", legend=floor) == ("S..G",)
    with suggests(ValueError, "if the short rows end in spaces, put the line") as caught:
        grid("S G", "#", legend=floor)
    assert "the line 2,3 above" in str(caught.value)
    assert grid("2,3", "S G", "#", legend=floor) == ("S.G", "#..")


def test_the_size_above_a_map():
    with suggests(ValueError, "correct or remove the size"):
        grid("2,4", "S.G", "...")
    assert grid("2,3", "S.G", "...") == grid("S.G", "...") == ("S.G", "...")


def test_the_characters_of_a_map():
    with suggests(ValueError, "say what your characters mean with legend"):
        grid("S.G%")
    assert grid("S.G%", legend={"%": "#"}) == ("S.G#",)
    with suggests(ValueError, "mark one with S, or name its character in legend"):
        grid("H.G")
    assert grid("S.G") == grid("H.G", legend={"H": "S"}) == ("S.G",)
    with suggests(ValueError, '": "G"} if it is the goal, or legend='):
        grid("S.F", step_reward=-1)
    assert grid("S.F", step_reward=-1, legend={"F": "G"}) == ("S.G",)
    assert grid("S.F", step_reward=-1, legend={"F": "."}) == ("S..",)
    with suggests(ValueError, "mark a goal with G, name the goal's character in legend"):
        grid("SF")
    assert grid("SG") == grid("SF", legend={"F": "G"}) == ("SG",)
    assert grid("SF", step_reward=-1) == ("S.",)


def test_wind_for_each_column():
    with suggests(ValueError, "numbers, one for each column"):
        grid(".G", "S.", wind=1)
    # The wind lifts the first step to the right onto the goal.
    assert value(gym.make("tabgym/Grid-v0", rows=[".G", "S."], wind=[1, 0])) == 1


def track(*rows, **options):
    return racetrack.Racetrack(rows, **options).track.rows


def test_the_characters_of_a_track():
    with suggests(ValueError, "say what C and H mean with legend"):
        track("CHC", "S.F")
    assert track("CHC", "S.F", legend={"C": "#", "H": "#"}) == ("###", "S.G")
    with suggests(ValueError, "mark it with F or G, or name its character in legend"):
        track("S..")
    assert track("S.F") == track("S.G") == track("S.+", legend={"+": "G"}) == ("S.G",)


def test_a_track_that_turns_left():
    with suggests(ValueError, "pass all_directions=True"):
        track("FS")
    assert value(racetrack.Racetrack(["FS"], noise=0, all_directions=True)) == -1


def test_a_track_past_the_limit(monkeypatch):
    monkeypatch.setattr(racetrack, "MAX_STATES", 99)
    with suggests(ValueError, "lower max_speed, or use a smaller track"):
        track("S..F")
    assert track("S..F", max_speed=3) == ("S..G",)
    assert track("S.F") == ("S.G",)


def test_bernoulli_arms():
    with suggests(ValueError, "leave out mean and sd"):
        gym.make("tabgym/Bandit-v0", bernoulli=True, mean=2)
    mdp = gym.make("tabgym/Bandit-v0", bernoulli=True).unwrapped.mdp
    assert set(mdp.outcomes.reward) == {0, 1}

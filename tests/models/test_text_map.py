from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.envs.toy_text.frozen_lake import MAPS
from hypothesis import given
from hypothesis import strategies as st

import tabgym
from tabgym.cli.options import make_env
from tabgym.envs.grid.text_map import parse_map, read_map, write_map


def from_file(data, **options):
    Path("map.txt").write_bytes(data)
    return gym.make("tabgym/Grid-v0", map="map.txt", **options)


@given(
    rows=st.lists(st.text("SG#CH.", min_size=4, max_size=4), max_size=4),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    gaps=st.tuples(*[st.text(" \t\xa0", max_size=2)] * 3),
    blanks=st.tuples(st.integers(0, 2), st.integers(0, 2)),
    floor=st.sampled_from(".F"),
    case=st.sampled_from([str.lower, str.upper]),
)
def test_however_it_is_typed_it_is_the_same_map(rows, newline, gaps, blanks, floor, case):
    rows, (indent, between, trailing) = ("S.#G", *rows), gaps
    lines = [indent + between.join(case(row.replace(".", floor))) + trailing for row in rows]
    text = newline.join([trailing] * blanks[0] + lines + [indent] * blanks[1])
    assert parse_map(text, "map") == rows


def test_a_file_from_windows():
    assert from_file(b"\xef\xbb\xbfS.\r\n#G\r\n").unwrapped.grid.rows == ("S.", "#G")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n S..\n .G\n", "line 3, column 4: this row has 2 cells, but the first has 3"),
        (b"S .\n. . G\n", "line 2, column 5: this row has 3 cells"),
        (b"S.\n\n.G\n", "line 2, column 1: this row has 0 cells"),
        (b"S..\n.xG\n", "line 2, column 2: unknown character 'x'"),
        (b"\n..\n.G\n", "line 2, column 1 to line 3: the map has no start"),
        (b" \n", "the map is empty"),
        ("S.G".encode("utf-16"), "line 1, column 1: .*save the map as UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_place(data, message):
    with pytest.raises(ValueError, match=f"map.txt.*{message}"):
        from_file(data)


def test_gymnasiums_lake_pastes_in():
    env = gym.make("tabgym/Grid-v0", rows=MAPS["4x4"], slip=2 / 3)
    assert tabgym.solve(env, 1).start_value == pytest.approx(14 / 17)


def test_rewards_and_wind_are_options():
    rewards = {"step_reward": -1, "goal_reward": 5, "hole_reward": -7, "cliff_reward": -9}
    env = gym.make("tabgym/Grid-v0", rows=["#C#", "HSG", "#.#"], **rewards)
    outcomes = [env.unwrapped.P[4][action][0][1:] for action in range(4)]
    assert outcomes == [(4, -9, False), (5, 5, True), (7, -1, False), (3, -7, True)]
    windy = gym.make("tabgym/Grid-v0", rows=[".G", "..", "S."], wind=[2, 0])
    windy.reset()
    assert windy.step(1)[:3] == (1, 1, True)


def test_a_maze_of_a_million_cells_loads():
    env = from_file(b"S" + b"." * 999 + b"\n" + (b".#" * 500 + b"\n") * 998 + b"." * 999 + b"G")
    env.reset()
    assert (env.observation_space.n, env.step(2)[0]) == (10**6, 1000)


def test_a_map_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="limit of 4,000,000 cells"):
        gym.make("tabgym/Grid-v0", rows=["S" * 2001] * 2001)


MAZE = ["%%%%%", "%P  %", "% %.%", "%%%%%"]
LEGEND = {"%": "#", " ": ".", "P": "S", ".": "G"}
CELLS = ("#####", "#S..#", "#.#G#", "#####")


@pytest.mark.parametrize("size", ["", "4,5\n", "5\n4\n", "\n4 x 5\n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n"])
def test_a_legend_makes_spaces_cells(size, newline):
    text = size + newline.join(MAZE).lower() + newline + "\n"
    assert from_file(text.encode(), legend=LEGEND).unwrapped.grid.rows == CELLS


def test_a_size_restores_spaces_that_an_editor_stripped():
    with pytest.raises(ValueError, match="put the line 3,3 above"):
        parse_map("##G\n\nS\n", "map", {" ": "."})
    assert parse_map("3,3\n##G\n\nS\n", "map", {" ": "."}) == ("##G", "...", "S..")


def test_digits_in_the_legend_are_cells():
    assert parse_map("2 2\n10\n23", "map", {0: ".", 1: "#", 2: "S", 3: "G"}) == ("#.", "SG")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("#####\n#S G#\n#####", {}, 'Spaces are not counted.*legend={" ": "."}'),
        ("\n".join(MAZE), {}, "unknown character '%', and also 'P'.*legend.*space"),
        ("S.F", {}, 'nothing ends.*legend={"F": "G"}'),
        ("S.F", {"step_reward": -1}, 'nothing ends.*legend={"F": "G"}'),
        ("S .", {"legend": {" ": "."}, "step_reward": -1}, 'legend={".": "G"}'),
        ("S..", {}, "nothing in this map ends an episode or pays.*legend"),
        ("2,3\nS.G", {}, "2 by 3, but it has 1 rows of 3"),
        ("S.G", {"legend": {"x": "wall"}}, "not a cell"),
        ("S\tG", {"legend": {" ": "."}}, "replace .* with spaces"),
    ],
)
def test_a_foreign_map_is_refused_with_a_fix(text, options, message):
    with pytest.raises(ValueError, match=message):
        from_file(text.encode(), **options)


def test_a_legend_from_the_command_line_survives_saving():
    Path("maze.lay").write_text("\n".join(MAZE))
    grid = make_env("maze.lay", [f"legend={LEGEND}"]).unwrapped.grid
    assert grid.rows == CELLS
    write_map("saved.txt", grid.with_cells({(2, 1): "H"}))
    edited = ("#####", "#S..#", "#H#G#", "#####")
    assert read_map("saved.txt") == read_map("saved.txt", LEGEND) == edited

import gymnasium as gym
import pytest

import tabgym


def racetrack(track, **options):
    return gym.make("tabgym/Racetrack-v0", track=track, **options).unwrapped


def fewest_steps(track, **options):
    return -tabgym.solve(racetrack(track, **options), 1).start_value


def test_the_four_rooms_have_104_cells_and_a_path_of_20_steps():
    env = gym.make("tabgym/FourRooms-v0")
    assert sum(13 - row.count("#") for row in env.unwrapped.grid.rows) == 104
    assert tabgym.solve(env, 0.9).start_value == pytest.approx(0.9**19)


def test_steps_on_a_straight_by_hand():
    # Speeds of 1, 2, 3, 4 and 4 cover 14 cells.
    assert fewest_steps(["S" + "." * 13 + "F"], noise=0) == pytest.approx(5)
    assert fewest_steps(["S" + "." * 14 + "F"], noise=0) == pytest.approx(6)
    assert fewest_steps(["SF"], noise=0.2) == pytest.approx(1 / 0.8)


def test_a_fast_car_cannot_jump_a_wall_and_restarts_anywhere_on_the_line():
    env = racetrack(["S.#.F", "S...F"], noise=0)
    row = env.P[env.mdp.states.encode((0, 1, 0, 2))][4]
    seen = [(chance, *env.mdp.states.decode(after)) for chance, after, _, _ in row]
    assert seen == [(0.5, 0, 0, 0, 0), (0.5, 1, 0, 0, 0)]


@pytest.mark.parametrize(
    ("text", "legend"),
    [
        ("2,4\r\n##.F\r\nS...\r\n", None),
        ("4\n2\nXX G\nS   ", None),
        ("4\n2\nXX G\nS\n", None),
        ("# # . F\nS . . .\n", None),
        ("##o+\n-ooo\n", {"o": ".", "+": "G", "-": "S"}),
    ],
)
def test_track_files_as_people_write_them(tmp_path, text, legend):
    (path := tmp_path / "track").write_bytes(text.encode())
    assert racetrack(path, legend=legend).track.rows == ("##.G", "S...")


def test_a_track_that_turns_left_is_refused_with_a_fix_that_works():
    with pytest.raises(ValueError, match="all_directions=True"):
        racetrack(["F..S"])
    assert fewest_steps(["F..S"], noise=0, all_directions=True) == pytest.approx(2)


@pytest.mark.parametrize(
    ("track", "cause"),
    [("coner", "corner"), (["S.."], "no finish"), (["SF" + "." * 50_000], "limit")],
)
def test_bad_tracks(track, cause):
    with pytest.raises(ValueError, match=cause):
        racetrack(track)

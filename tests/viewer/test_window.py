"""The window, driven by events on SDL's dummy screen."""

import math
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from helpers import build, every_agent, everything, trained, wait_until
from PIL import Image

import tabgym
from tabgym.agents import DynaQ, QLearning, Sarsa, SarsaLambda
from tabgym.drawing import pygame, style
from tabgym.drawing.window import pixels
from tabgym.layout.scale import HIGHEST, LOWEST, NEUTRAL
from tabgym.planning import PolicyEvaluation, PolicyIteration, ValueIteration

CLIFF, MAZE = "tabgym/CliffWalking-v0", "tabgym/DynaMaze-v0"


@every_agent
def test_watching_changes_nothing(cls, visit):
    env = gym.make("tabgym/FrozenLake-v0")
    agent = build(cls, env)

    @visit(agent, env, steps=80, speed=30)
    def _(user):
        user.press("q", "n", "return", "e", "space")
        while not user.session.finished:
            user.wait(1)

    assert everything(agent) == everything(trained(cls, "tabgym/FrozenLake-v0", 80, 0, "python"))


@pytest.mark.parametrize("cls", [tabgym.agents.LinearSarsa, tabgym.agents.GradientMonteCarlo])
def test_a_continuous_world_can_be_watched(cls, visit):
    env = gym.make("CartPole-v1", render_mode="rgb_array")
    agent = build(cls, env)

    @visit(agent, env, steps=60, speed=30)
    def _(user):
        user.press("q", "n", "return", "e", "space")
        while not user.session.finished:
            user.wait(1)

    assert np.array_equal(agent.w, trained(cls, "CartPole-v1", 60).w)


@pytest.mark.parametrize(("cls", "name"), [(QLearning, "Taxi-v4"), (DynaQ, MAZE)])
def test_top_speed_is_compiled_and_changes_nothing_either(cls, name, visit):
    env = gym.make(name)
    agent = build(cls, env)

    @visit(agent, env, speed=math.inf)
    def history(user):
        wait_until(lambda: user.wait(0.01) or user.lane.runner.ran_compiled, "the compiler")
        user.wait(0.01, frames=5)
        user.press("space")
        assert user.session.paused

    assert everything(agent) == everything(trained(cls, name, history.steps, 0, "compiled"))


def test_pausing_stepping_and_speed(visit):
    env = gym.make(MAZE)
    agent = build(QLearning, env)

    @visit(agent, env, speed=3)
    def _(user):
        user.wait(0.25, frames=4)
        assert agent.steps == 3
        user.press("space"), user.wait(1)
        assert agent.steps == 3
        user.press("n")
        assert agent.steps == 4
        user.press("return")
        wait_until(lambda: user.wait(1) or agent.episodes, "the episode")
        user.wait(1, frames=3)
        assert agent.steps == user.lane.tally.lengths[0]
        user.press("-", "-", "-")
        assert user.session.speed == 0.5
        user.press("escape")
        assert user.session.closed


def test_the_formula_has_the_actual_numbers_and_settings_change_live(visit):
    env = gym.make("tabgym/Grid-v0", rows=["S", ".", "G"], step_reward=-1)
    agent = build(QLearning, env, alpha=0.3, gamma=0.9, epsilon=0.001)
    agent.q[:2, 2] = 2, 10

    @visit(agent, env, paused=True)
    def _(user):
        user.press(".", "[", "n")
        assert (agent.alpha, agent.epsilon) == (0.5, 0)
        assert user.lane.explanation[1:] == [
            "Q(0, ↓) ← Q(0, ↓) + α [R + γ max Q(S′, ·) − Q(0, ↓)]",
            "= 2 + 0.5 × [−1 + 0.9 × 10 − 2] = 5",
        ]


def test_overlays_colour_the_right_cells(visit):
    env = gym.make("tabgym/Grid-v0", rows=["S...G", "....."])
    agent, low, high = build(QLearning, env, gamma=0.5), NEUTRAL, HIGHEST
    agent.q[2], agent.visits[1] = [0, 8, 0, 8], 5

    @visit(agent, env, paused=True)
    def _(user):
        user.press("g")
        assert (user.colour(2), user.colour(1)) == (high, low)
        rows, columns = np.nonzero(user.sees(style.INK, 2, within=9)[: user.box(2).height // 2])
        assert np.ptp(columns) > 2 * np.ptp(rows)  # An arrow each to left and right.
        user.press("q")
        assert (user.colour(2, 0.93, 0.25), user.colour(2, 0.25, 0.07)) == (high, low)
        user.press("c")
        assert (user.colour(1), user.colour(2)) == (high, NEUTRAL)
        wait_until(lambda: user.wait() or user.lane.meter.points, "the exact values")
        user.press("e")
        assert user.colour(2) == high
        assert user.colour(3)[0] > user.colour(3)[2]
        user.press("e")
        assert user.colour(2) == style.FLOOR


@pytest.mark.parametrize(
    ("cls", "key", "colour"), [(SarsaLambda, "t", style.TRACE), (DynaQ, "d", style.AGENT)]
)
def test_traces_and_planning_are_shown(cls, key, colour, visit):
    env = gym.make(MAZE)
    agent = build(cls, env, epsilon=0)
    agent.q[18, 0] = 1

    @visit(agent, env, paused=True)
    def _(user):
        user.press("n")
        assert user.sees(colour, 18).any()
        assert not user.sees(colour, 27).any()
        user.press(key)
        assert not user.sees(colour, 18).any()


def test_editing_the_map_changes_the_world_and_saving_overwrites_nothing(visit):
    env = gym.make("tabgym/Grid-v0", rows=["S.#G", "...."])
    Path("map.txt").write_text("mine")

    @visit(build(QLearning, env), env, paused=True)
    def _(user):
        user.click(1), user.click(2), user.click(7, pygame.BUTTON_RIGHT), user.click(0)
        assert user.colour(1) == style.WALL
        assert "start" in user.session.notice
        user.click(5, holding=pygame.KMOD_SHIFT)
        user.press("s")

    assert (Path("map.txt").read_text(), Path("map-2.txt").read_text()) == ("mine", "S#..\n.G.C\n")
    assert tabgym.solve(env, 0.5).start_value == pytest.approx(0.5)


def test_two_agents_side_by_side(visit):
    env = gym.make(CLIFF)
    pair = [build(cls, env, alpha=0.5, gamma=1) for cls in (Sarsa, QLearning)]

    @visit(pair, env, episodes=300, speed=math.inf)
    def _(user):
        wait_until(lambda: user.wait(0.01) or user.session.finished, "the end")
        on_the_edge = [user.sees(style.PATH, 30, lane).any() for lane in (0, 1)]
        assert on_the_edge == [False, True]
        assert user.lane.explanation[0].endswith(("Finished.", "the end"))

    for agent in pair:
        alone = build(type(agent), env, alpha=0.5, gamma=1)
        tabgym.train(alone, env, 300, seed=0)
        assert everything(agent) == everything(alone)


@pytest.mark.parametrize(
    ("cls", "final"), [(PolicyEvaluation, -22), (PolicyIteration, -3), (ValueIteration, -3)]
)
def test_solvers_sweep_by_sweep(cls, final, visit):
    env = gym.make("tabgym/Gridworld4x4-v0")
    solver = cls(env, gamma=1)

    @visit(solver, env, paused=True)
    def _(user):
        user.press("n")
        assert (solver.iterations, solver.v[1]) == (1, -1)
        user.press("return")
        wait_until(lambda: user.wait() or user.session.finished, "convergence")
        assert solver.v[3] == pytest.approx(final)
        assert user.colour(3) == LOWEST


def test_playing_teaches_the_agent(visit):
    env = gym.make("tabgym/Grid-v0", rows=["S.", "#G"])
    agent = build(QLearning, env, alpha=1, gamma=0.5)

    @visit(agent, env, tabgym.play)
    def history(user):
        user.wait(1), user.press(*["right", "down"] * 2)

    assert history.lengths.tolist() == [2, 2]
    assert agent.q[:2].tolist() == [[0, 0.5, 0, 0], [0, 0, 1, 0]]


@pytest.mark.parametrize("name", ["Taxi-v4", "Blackjack-v1", "tabgym/Gambler-v0"])
def test_a_replay_shows_the_worlds_own_frames_and_learns_nothing(name, visit):
    env = gym.make(name)
    agent = trained(QLearning, env, 500)
    before = everything(agent)

    @visit(agent, env, learn=False, paused=True)
    def _(user):
        pictures = set()
        for _ in range(8):
            user.press("n")
            pictures.add(pixels(user.app.window.surface())[100:500, :900].tobytes())
        assert len(pictures) > 1
        assert len(user.app.screen.action_bars) == env.action_space.n

    assert everything(agent) == before


def test_the_window_and_other_environments_outlive_each_other(visit):
    theirs, ours = (gym.make(name, render_mode="human") for name in ("FrozenLake-v1", MAZE))
    theirs.reset(), ours.reset()
    env = gym.make(MAZE)

    @visit(build(QLearning, env), env, paused=True)
    def _(user):
        theirs.close()
        user.wait(), user.press("n")
        assert user.colour(11) == style.WALL
        pygame.event.post(pygame.Event(pygame.QUIT)), user.wait()
        assert user.session.closed

    assert ours.step(0)[0] == 9
    assert ours.unwrapped._window.surface().get_size() == (600, 408 + 34)  # With its caption.
    ours.close()


def test_recording():
    env = gym.make(MAZE)
    agent = build(DynaQ, env)
    tabgym.watch(agent, env, steps=12, seed=0, speed=5, record="out.gif", size=(800, 500))
    with Image.open("out.gif") as gif:
        assert (gif.size, gif.n_frames) == ((800, 500), 13)
    assert everything(agent) == everything(trained(DynaQ, MAZE, 12))


def test_an_edit_keeps_the_policy_being_evaluated(visit):
    env = gym.make("tabgym/Gridworld4x4-v0")

    @visit(PolicyEvaluation(env, tabgym.solve(env, 1).policy, gamma=1), env, paused=True)
    def solver(user):
        user.click(5), user.click(5), user.press(*"nnn")

    assert solver.v[:4].tolist() == [0, -1, -2, -3]


def test_an_edit_keeps_a_changing_maze_changing(visit):
    env = gym.make("tabgym/BlockingMaze-v0", switch_at=7)

    @visit(build(QLearning, env), env, tabgym.play)
    def _(user):
        user.click(1), user.press("up", *["right"] * 5, "up")
        assert (env.unwrapped.s, user.colour(35), user.colour(1)) == (35, style.WALL, style.WALL)
        user.click(2), user.press("up")
        assert env.unwrapped.s == 26


@pytest.mark.parametrize("growing", [False, True])
def test_tables_that_are_not_by_cell_and_move_are_not_drawn_as_such(growing, visit):
    env = gym.make(MAZE)
    env = env if growing else gym.wrappers.TransformAction(env, lambda a: (a + 2) % 4, None)

    @visit(build(QLearning, env, max_states=99 if growing else None), env, paused=True)
    def _(user):
        user.press("n", "q")
        layout = user.lane.layout
        assert (layout.kind, any(layout.moves)) == ("bars" if growing else "map", growing)
        assert len(user.app.screen.action_bars) == 4

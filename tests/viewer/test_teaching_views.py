"""What a lecturer relies on: honest charts, large pictures, and steps that can be followed."""

import math

import gymnasium as gym
import numpy as np
import pytest
from helpers import build

import tabgym
from tabgym.agents import TD0, DynaQ, MonteCarloPrediction, QLearning, Sarsa
from tabgym.drawing import pygame, style
from tabgym.envs.grid import picture
from tabgym.planning import PolicyIteration
from tabgym.viewer.lanes.agent_lane import AgentLane
from tabgym.viewer.lanes.lane import Curve
from tabgym.viewer.lanes.solver_lane import SolverLane
from tabgym.viewer.session import Session
from tabgym.viewer.views.charts import chart
from tabgym.viewer.views.screen import Screen


def test_one_leap_still_measures_early_learning():
    env = gym.make("tabgym/DynaMaze-v0")
    lane = AgentLane(build(DynaQ, env), env, seed=0)
    lane.advance(5000)
    lane.refresh(wait=True)
    lane.close()
    steps, gaps = np.transpose(lane.meter.points)
    assert (np.diff(steps) <= 0.1 * steps[:-1] + 10).all()
    for place in (20, 35):
        tabgym.train(twin := build(DynaQ, env), env, steps=int(steps[place]), seed=0)
        assert gaps[place] == tabgym.grade(twin, env).gap


def test_nothing_is_drawn_between_distant_samples():
    def inked(is_sampled):
        curve = Curve(np.array([1.0, 0.0]), np.array([0, 2.5e6]), True, is_sampled)
        chart(
            page := style.page((300, 200)),
            page.get_rect(),
            ("Gap", "step"),
            [(curve, style.BLUE)],
            16,
        )
        return (pygame.surfarray.array3d(page)[100:250] == style.BLUE).all(axis=2).any()

    assert (inked(False), inked(True)) == (True, False)


def test_two_cliffs_are_stacked_and_fill_the_window():
    envs = [gym.make("tabgym/CliffWalking-v0") for _ in range(2)]
    lanes = [
        AgentLane(build(cls, env), env, graded=False)
        for cls, env in zip((Sarsa, QLearning), envs, strict=True)
    ]
    (screen := Screen(Session(lanes), "")).draw(style.page((1280, 720)))
    upper, lower = (view.board.cells.rect for view in screen.views)
    assert upper.bottom < lower.top
    assert upper.width > 1280 / 2


def test_exits_show_their_rewards(monkeypatch):
    written = []
    monkeypatch.setattr(picture, "write", lambda _, text, *more, **how: written.append(text))
    for exit_step in (False, True):
        options = {"goal_reward": 5, "hole_reward": -2, "exit_step": exit_step}
        gym.make("tabgym/Grid-v0", rows=["SGH"], **options).unwrapped.picture()
    assert written.count("+5") == written.count("−2") == 2
    assert style.HOLE[0] > style.HOLE[2]  # High values are blue.


def test_policy_iteration_is_stepped_as_evaluate_and_improve():
    env = gym.make("tabgym/Grid-v0", rows=["S.G"])
    lane, seen = SolverLane(PolicyIteration(env, 0.5, policy=[3, 3, 3]), env), []
    while not lane.finished:
        name = lane.next_step
        lane.advance(1)
        seen.append(
            (name, lane.tables().v[:2].tolist(), lane.tables().greedy[:2].argmax(1).tolist())
        )
    assert seen == [
        ("Evaluate", [0, 0], [3, 3]),
        ("Improve", [0, 0], [3, 1]),
        ("Evaluate", [0, 1], [3, 1]),
        ("Improve", [0, 1], [1, 1]),
        ("Evaluate", [0.5, 1], [1, 1]),
        ("Improve", [0.5, 1], [1, 1]),
    ]


def test_the_human_window_shows_the_step_and_closes_on_escape(monkeypatch):
    from tabgym.drawing import scenes

    captions = []
    monkeypatch.setattr(scenes, "captioned", lambda image, text: captions.append(text) or image)
    env = gym.make("tabgym/CliffWalking-v0", render_mode="human")
    env.reset(), env.step(1), env.step(0)
    assert captions[::2] == ["step 0", "step 2    reward −1    return −101"]
    pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE))
    env.step(0), env.step(0)
    assert len(captions) == 4
    env.close()


def test_td_leads_monte_carlo_in_the_manuals_demonstration():
    env, errors = gym.make("tabgym/RandomWalk5-v0"), {}
    for cls in (MonteCarloPrediction, TD0):
        agents = [build(cls, env, seed=s, alpha=0.1, gamma=1, initial_value=0.5) for s in range(40)]
        for seed, agent in enumerate(agents):
            tabgym.train(agent, env, 25, seed=seed)
        errors[cls] = np.mean([math.dist(x.v[1:6], np.arange(1, 6) / 6) for x in agents]) / 5**0.5
    assert errors[TD0] == pytest.approx(0.056, abs=0.015)  # Example 6.2.
    assert errors[TD0] < errors[MonteCarloPrediction]

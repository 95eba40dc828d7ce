"""The buttons, the sliders and the mouse, and every kind of board."""

import ast
import io
import itertools
import json
import runpy
import shlex
import sys
import threading

import gymnasium as gym
import numpy as np
import pytest
from helpers import ROOT, build, every_agent, everything, trained, wait_until
from PIL import Image
from suggesting import suggested, suggests

import tabgym
from tabgym.agents import DynaQ, QLearning
from tabgym.cli import main
from tabgym.drawing import pygame, style
from tabgym.drawing.window import pixels
from tabgym.layout.scale import HIGHEST, LOWEST, NEUTRAL
from tabgym.planning import ValueIteration
from tabgym.viewer import entry
from tabgym.viewer.app import App
from tabgym.viewer.views.screen import Screen

LAKE = "FrozenLake-v1"


def corridor(**options):
    return gym.make("tabgym/Grid-v0", rows=["S..G"], **options)


def test_the_buttons_and_sliders(visit):
    env = corridor()
    agent = build(QLearning, env)

    @visit(agent, env, speed=1)
    def _(user):
        user.push("Pause"), user.wait(5)
        assert agent.steps == 0
        user.push("Step")
        assert agent.steps == 1
        for label, level in (("α", 0.3), ("ε", 0.02), ("γ", 0.5), ("speed", 10)):
            user.slide(label, level)
        user.mouse(pygame.MOUSEMOTION, (0, 0))  # Nothing is held any more.
        assert (agent.alpha, agent.epsilon, agent.gamma, user.session.speed) == (0.3, 0.02, 0.5, 10)
        user.lane.refresh(wait=True), user.wait()
        assert "exact V = 0.25" in user.hover(0)
        user.push("action values"), user.push("Play")
        assert (user.session.overlays.shading, user.session.paused) == ("q", False)


@every_agent
def test_reset_goes_back_to_the_agent_that_the_window_was_given(cls, visit):
    env = gym.make("tabgym/FrozenLake-v0")
    agent, twin = (trained(cls, "tabgym/FrozenLake-v0", 10, engine="python") for _ in range(2))

    @visit(agent, env, paused=True)
    def history(user):
        user.session.advance(15), user.session.reset(), user.session.advance(20)

    tabgym.train(twin, env, steps=20, seed=0, engine="python")
    assert (history.steps, everything(agent)) == (20, everything(twin))


def test_reset_keeps_the_settings_and_is_not_offered_if_it_cannot_work(visit):
    env = corridor()
    agent = build(QLearning, env)

    @visit(agent, env, paused=True)
    def _(user):
        user.slide("α", 0.5), user.press("n"), user.push("Reset")
        assert (agent.steps, agent.alpha) == (0, 0.5)

    agent._lock = threading.Lock()

    @visit(agent, env, paused=True)
    def _(user):
        user.press("n", "home")
        assert agent.steps == 1


def test_a_solver_starts_again_with_a_new_discount(visit):
    env = corridor()

    @visit(ValueIteration(env, 0.9), env, paused=True)
    def solver(user):
        user.press("n"), user.slide("γ", 0.5), user.press(*"nnn")

    assert solver.v.tolist() == [0.25, 0.5, 1, 0]


def test_a_solver_that_stops_early_shows_where_its_values_lead(visit):
    mdp = tabgym.MDP.from_table([("on", "stay", "on", 1, 2)])

    @visit(ValueIteration(mdp, 0.9), mdp, paused=True)
    def solver(user):
        user.press("n")
        assert "start value 20" in user.lane.status()
        assert "V = 20" in user.hover(0)

    assert (solver.converged, solver.v[0]) == (True, 2)


def test_a_plan_shows_the_values_of_the_present_time_step(visit):
    mdp = tabgym.MDP.from_table([("on", "stay", "on", 1, 2)])

    @visit(tabgym.solve(mdp, horizon=3), mdp, paused=True)
    def _(user):
        for time, value in ((0, 6), (1, 4), (2, 2), (2, 2), (1, 4)):
            assert {f"V = {value}", f"Q(stay) = {value}"} < set(user.hover(0))
            assert f"time {time} of 3" in user.lane.status()
            user.press("n")


def test_a_task_that_never_ends_has_a_chart_of_its_reward(visit):
    env = tabgym.MDP.from_table([("on", "stay", "on", 1, 2)]).to_env()

    @visit(build(QLearning, env), env, paused=True)
    def _(user):
        user.session.advance(300), user.wait()
        assert set(user.lane.curves()["Reward per step", "step"].y) == {2}
        assert user.lane.explanation[0] == "S = on   A = stay   R = 2   S′ = on"


def test_parts_that_take_turns_at_high_speed_come_to_the_same_picture(visit):
    env = gym.make(LAKE)

    @visit(build(QLearning, env), env, speed=100)
    def _(user):
        user.session.advance(500), user.lane.refresh(wait=True)
        user.wait(frames=5)
        Screen(user.session, LAKE).draw(afresh := style.page(user.app.window.size))
        assert not np.argwhere(pixels(user.app.window.surface()) != pixels(afresh)).tolist()


def test_editing_a_reward_changes_the_world_and_can_be_kept(visit, capsys):
    env = corridor()

    @visit(build(QLearning, env), env, paused=True)
    def _(user):
        user.click(1, holding=pygame.KMOD_CTRL), user.type("-2.5")
        user.click(3, holding=pygame.KMOD_CTRL), user.type("8")
        for typed, cause in (("s", "not a number"), ("inf", "finite")):
            user.click(2, holding=pygame.KMOD_CTRL), user.type(typed)
            assert cause in user.session.notice
        assert "pays −2.5" in user.hover(1)
        user.press("s")

    assert tabgym.solve(env, 0.5).v[:3] == pytest.approx([0, 4, 8])
    rewards = ast.literal_eval(capsys.readouterr().out.split("rewards=")[1].strip('"\n'))
    again = gym.make("tabgym/Grid-v0", map="map.txt", rewards=rewards)
    assert again.unwrapped.P[0][1] == env.unwrapped.P[0][1] == [(1, 1, -2.5, False)]
    assert main(["solve", "map.txt", "-o", f"rewards={rewards}", "--gamma", "0.9"]) == 0
    assert "Start value 3.98" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("rewards", "cause"),
    [
        ({(0, 9): 1}, "column"),
        ({(0, 1): 1}, "wall"),
        ({2: 1}, "row and column"),
        ({(0, 0): "a"}, "a reward"),
    ],
)
def test_rewards_that_make_no_sense_are_refused(rewards, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        gym.make("tabgym/Grid-v0", rows=["S#G", "..."], rewards=rewards)


@pytest.mark.parametrize("name", ["CliffWalking", "FrozenLake", "WindyGridworld"])
def test_a_saved_map_comes_with_the_options_that_make_it_the_same_problem(name, visit, capsys):
    env = gym.make(f"tabgym/{name}-v0")

    @visit(build(QLearning, env), env, paused=True)
    def _(user):
        user.press("s")
        assert "only the cells" in user.session.notice

    printed = capsys.readouterr().out
    suggested("For the same rewards and dynamics, open it with", printed)
    main(["solve", "map.txt", "--json", *shlex.split(printed.partition("with: ")[2])])
    assert json.loads(capsys.readouterr().out)["v"] == pytest.approx(tabgym.solve(env).v)


def test_a_solver_that_is_named_as_an_agent(capsys):
    line = f"watch {LAKE} --record a.gif --size 640 480 --speed 1000".split()
    assert main([*line, "--agent", "value-iteration"]) == 1
    suggested("is a solver, not an agent: use --solver", capsys.readouterr().err)
    assert main([*line, "--solver", "value-iteration"]) == 0
    assert Image.open("a.gif").size == (640, 480)


def test_two_agents_of_one_class_are_told_apart(visit):
    env = corridor()

    @visit([build(DynaQ, env, planning_steps=n) for n in (0, 5)], env, paused=True)
    def _(user):
        names = [lane.name for lane in user.session.lanes]
        assert names == ["DynaQ (planning_steps=0)", "DynaQ (planning_steps=5)"]


def test_actions_that_the_player_never_took_have_no_value_shown(visit):
    env = corridor()

    @visit(build(QLearning, env), env, tabgym.play)
    def _(user):
        user.press("right", "right")
        assert [line for line in user.hover(0) if line[0] == "Q"] == ["Q(→) = 0"]
        assert not user.sees(LOWEST, 0, within=40).any()


def test_the_advice_of_the_notices_works(visit):
    for name in (LAKE, "tabgym/FrozenLake-v0"):
        env = gym.make(name)

        @visit(build(QLearning, env), env, paused=True)
        def _(user, name=name, env=env):
            user.click(15)
            if name == LAKE:
                suggested("such as tabgym/FrozenLake-v0", user.session.notice)
            else:
                suggested("Shift-click another cell", user.session.notice)
                user.click(3, holding=pygame.KMOD_SHIFT)
                assert env.unwrapped.grid.rows[0] == "S..G"


def test_with_no_display_the_advice_works(monkeypatch):
    monkeypatch.setattr(entry, "has_display", lambda: False)
    agent = build(QLearning, env := corridor())
    with suggests(OSError, 'use record="out.gif"'):
        tabgym.watch(agent, env)
    with suggests(OSError, 'use tabgym.watch with record="out.gif"'):
        tabgym.play(agent, env)
    assert tabgym.watch(agent, env, steps=2, record="a.gif").steps == 2
    assert main(["watch", LAKE, "--steps", "2", "--record", "out.gif"]) == 0


def test_gymnasiums_lake_has_values_a_policy_and_notes(visit):
    env = gym.make(LAKE)
    agent = build(QLearning, env)
    agent.q[14], agent.q[4] = [0, 0, 0.75, 0.5], -0.75

    @visit(agent, env, paused=True)
    def _(user):
        assert (user.colour(14), user.colour(4), user.colour(1)) == (HIGHEST, LOWEST, NEUTRAL)
        assert user.colour(5) == style.HOLE
        lines = user.hover(14)
        assert lines[:4] == ["State 14", "row: 3", "column: 2", "V = 0.75"]
        assert {"action: →", "Q(↑) = 0.5"} < set(lines)


def test_taxi_shows_the_slice_that_it_is_in_and_others_on_request(visit):
    env = gym.make("Taxi-v4")

    @visit(tabgym.solve(env), env, paused=True)
    def _(user):
        pages = set()
        while user.lane.tally.in_episode:
            *_, passenger, destination = env.unwrapped.decode(env.unwrapped.s)
            assert user.lane.page == 4 * passenger + destination
            assert user.sees(style.AGENT, env.unwrapped.s).any()
            pages.add(user.lane.page), user.press("n")
        assert len(pages) == 2
        user.press("page down")
        assert user.lane.page not in pages


def test_tiny_numbers_keep_their_digits(visit):
    env = corridor(goal_reward=3e-9)

    @visit(
        build(QLearning, env, alpha=0.00019, initial_value=1e-9), env, paused=True, overlay="error"
    )
    def _(user):
        user.press("n")
        assert user.lane.explanation[2].startswith("= 1e−9 + 0.00019 × [0 + 0.99 × 1e−9 −")
        wait_until(lambda: user.wait() or user.lane.meter.points, "the exact values")
        user.wait()
        assert user.colour(2) == LOWEST


@pytest.fixture
def written(monkeypatch):
    """The text that is drawn, with the rectangle that its ink covers, on window-sized surfaces."""
    found, write = [], style.write

    def noting(surface, text, *arguments, **options):
        rect = write(surface, text, *arguments, **options)
        if text and surface.get_height() > 100:
            found.append((text, rect.inflate(0, -rect.height // 3)))
        return rect

    for name, module in list(sys.modules.items()):
        if name.startswith(("tabgym.viewer", "tabgym.envs.grid", "tabgym.drawing")) and hasattr(
            module, "write"
        ):
            monkeypatch.setattr(module, "write", noting)
    return found


def wordy():
    long = "a remarkably long name, number {}".format
    rows = [
        (long(s), long(a), long((s + a) % 30), 1, -1234.5 * s) for s in range(30) for a in range(5)
    ]
    return tabgym.MDP.from_table(rows).to_env()


@pytest.mark.parametrize(
    "make",
    [
        *(LAKE, "Taxi-v4", "CliffWalking-v1", "Blackjack-v1", "tabgym/Gridworld5x5-v0"),
        *("tabgym/Gambler-v0", "tabgym/Bandit-v0", "tabgym/WindyGridworldKing-v0"),
        *("tabgym/AccessControl-v0", "tabgym/RiverSwim-v0", wordy),
        lambda: gym.make("tabgym/JacksCarRental-v0", max_cars=12),
        lambda: gym.make("tabgym/DeepSea-v0", size=70),
    ],
)
def test_labels_never_collide(make, visit, written):
    env = gym.make(make) if isinstance(make, str) else make()
    agents = [build(cls, env, initial_value=-1234.567) for cls in (QLearning, DynaQ)]
    for watched in (agents[0], agents):

        @visit(watched, env, paused=True)
        def _(user):
            user.session.advance(40)
            user.session.notice = "A long notice. " * 12
            for size, shading in itertools.product([(1280, 720), (640, 480)], ["values", "q"]):
                user.session.overlays.shading, page = shading, style.page(size)
                screen = Screen(user.session, "tabgym/" + "Long" * 20)
                for view in screen.views:
                    view._frames.can_draw = False  # The world's own picture has its own text.
                written.clear(), screen.draw(page)
                rects = [rect for _, rect in written]
                assert len(rects) > 20
                for text, rect in written:
                    assert page.get_rect().contains(rect), text
                    assert [written[i][0] for i in rect.collidelistall(rects)] == [text]


@pytest.mark.parametrize("size", [(200, 120), (1, 1), (3000, 40)])
def test_a_window_of_any_size_goes_on(size, visit):
    env = gym.make(LAKE)
    agent = build(QLearning, env)

    @visit(agent, env, paused=True)
    def _(user):
        user.app.window._window.minimum_size = (1, 1)
        user.app.window._window.size = size
        user.wait(), user.press("n")
        assert (user.app.window.size, agent.steps) == (size, 1)


@pytest.mark.parametrize("steps", [0, 5])
def test_a_failure_of_the_window_saves_any_training(steps, monkeypatch, tmp_path):
    def fail(app, close_when_finished):
        app.session.advance(steps)
        raise pygame.error("the screen is gone")

    monkeypatch.setattr(App, "run", fail)
    assert main(["watch", LAKE, "--save", "a.npz"]) == 1
    assert [tabgym.load(path).steps for path in tmp_path.glob("*.npz")] == [5] * bool(steps)


@pytest.mark.parametrize(
    "script", sorted((ROOT / "scripts").glob("train_*.py")), ids=lambda p: p.stem
)
def test_the_training_scripts_show_values_and_stay_open(script, monkeypatch):
    seen = []

    def glance(app, close_when_finished):
        app.frame(1), app.window.close()
        seen.append((close_when_finished, np.any(app.screen.views[-1].tables.v)))

    monkeypatch.setattr(App, "run", glance)
    monkeypatch.setattr(sys, "argv", [script.name, "--render"])
    runpy.run_path(script)
    assert seen == [(False, True)]


def test_show_plays_one_episode_and_changes_nothing():
    env = gym.make("CliffWalking-v1")
    animation = tabgym.show(tabgym.solve(env, 1), env)
    assert (animation.steps, animation.total_reward, animation.ended) == (13, -13, True)
    assert Image.open(io.BytesIO(animation.gif)).n_frames == 14
    assert animation._repr_html_().startswith('<img src="data:image/gif;base64,R0lGOD')
    agent = trained(QLearning, env, 10)
    before = everything(agent)
    assert repr(tabgym.show(agent, env, max_steps=3)).endswith("had not ended>")
    assert everything(agent) == before


def test_advice_is_shown_by_its_labels(visit):
    mdp = tabgym.MDP.from_table([("a", "go", "b", 1, 1), ("b", "go", "a", 1, 3)])
    log = [("b", "go", 3, "a", False), ("a", "go", 1, "b", False)] * 20
    advice = tabgym.recommend(log, gamma=0.5)

    @visit(advice, mdp, paused=True)
    def _(user):
        assert user.hover(0)[:3] == ["State 0", "state: a", "V = 3.33333"]


def test_train_points_to_the_window(capsys):
    assert main(["train", LAKE, "--steps", "3", "--render"]) == 1
    suggested("use `tabgym watch` with the same options", capsys.readouterr().err)
    assert main(["watch", LAKE, "--steps", "3"]) == 0

"""Grade and evaluate a rule that someone wrote by hand."""

import math

import pytest
from suggesting import suggested, suggests

import tabgym
from tabgym.agents import QLearning
from tabgym.cli import main
from tabgym.training import loop


def machine(cost=0):
    """Running pays 4 and wears it out. Worn, it pays 1, or can be mended for nothing."""
    return tabgym.MDP.from_table(
        {
            "state": ["new", "worn", "worn"],
            "action": ["run", "run", "mend"],
            "next_state": ["worn", "worn", "new"],
            "probability": [1, 1, 1],
            "reward": [4 - cost, 1 - cost, -cost],
        },
        start="new",
    )


def test_a_policy_may_be_a_dict_of_labels():
    def value(worn, **how):
        return tabgym.evaluate_policy(machine(), {"worn": worn, "new": "run"}, **how)

    assert value("run", gamma=0.5).start_value == pytest.approx(5)
    assert value("mend", gamma=0.5, method="in-place").start_value == pytest.approx(16 / 3)
    assert value("mend", horizon=3).start_value == 8
    assert value("mend", criterion="average").gain == pytest.approx(2)
    assert value({"run": 0.5, "mend": 0.5}, horizon=2).start_value == 4.5


def test_a_dict_names_the_states_of_an_unlabelled_problem_by_observation():
    mdp = tabgym.MDP.from_dict([[[(1, 1, 2.0, True)], [(1, 1, 7.0, True)]], []])
    assert tabgym.evaluate_policy(mdp, {0: 1}).start_value == 7


def test_a_faulty_dict_is_refused_by_label():
    with suggests(ValueError, "add one to its dict") as caught:
        tabgym.evaluate_policy(machine(), {"new": "run", "warn": "run"})
    assert "'worn'" in str(caught.value)
    for action in ("mend", "rum"):
        with pytest.raises(ValueError, match=rf"'{action}' in state 'new'.* are \['run'\]"):
            tabgym.evaluate_policy(machine(), {"new": action, "worn": "run"})


@pytest.mark.parametrize("cost", [0, 9])
def test_a_rule_needs_only_act_and_an_endless_task_shows_no_score(cost):
    mdp = machine(cost)

    class Runs:
        def act(self, obs):
            return "run"

    grade = tabgym.grade(Runs(), mdp, gamma=0.5)
    assert grade.value == pytest.approx(5 - 2 * cost)
    assert math.isinf(grade.score)
    assert "score" not in repr(grade) + grade._repr_html_()
    assert tabgym.evaluate(Runs(), mdp, 1, max_episode_steps=3).returns == [6 - 3 * cost]
    with pytest.raises(TypeError, match="with act and update"):
        tabgym.train(Runs(), mdp, steps=1)


def test_one_of_a_thing_is_singular():
    mdp = tabgym.MDP.from_dict([[[(1, 1, 2.0, True)]], []])
    assert "1 iteration," in tabgym.solve(mdp, method="policy-iteration")._repr_html_()
    agent = QLearning(mdp.observation_space, mdp.action_space)
    assert "1 episode, 1 step," in repr(tabgym.train(agent, mdp, 1))
    assert repr(agent) == "<QLearning: 1 step, 1 episode>"


def test_the_cut_off_can_be_moved_on_the_command_line(monkeypatch, capsys):
    monkeypatch.setattr(loop, "EVALUATION_CAP", 20)
    (mdp := machine()).save("machine.npz")
    QLearning(mdp.observation_space, mdp.action_space).save("agent.npz")
    command = ["evaluate", "machine.npz", "--load", "agent.npz", "--episodes", "2", "--json"]
    main(command)
    suggested("-o max_episode_steps=N", capsys.readouterr().err)
    main([*command, "-o", "max_episode_steps=50"])
    out, err = capsys.readouterr()
    assert '"mean_length": 50' in out
    assert not err

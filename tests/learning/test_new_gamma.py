"""A discount that is changed while an agent learns takes full effect, or is refused."""

import numpy as np
import pytest
from helpers import build, every_agent, everything, random_mdp, taken, tiny, trained

import tabgym
from tabgym.agents import (
    MCTS,
    PSRL,
    UCBVI,
    UCRL2,
    DifferentialQLearning,
    DifferentialSarsa,
    DynaQPlus,
    OptimisticQLearning,
    PrioritizedSweeping,
    QLearning,
    RMax,
    Rollout,
)

UNCHANGING = (DifferentialSarsa, DifferentialQLearning, UCRL2, OptimisticQLearning)


def loop():
    """One action, which pays 1 for ever, and so is worth 1 / (1 − γ)."""
    return tabgym.MDP.from_dict([[[(1, 0, 1, False)]]]).to_env(50)


@every_agent
def test_the_dial_sets_a_gamma_that_is_checked_and_saved(cls):
    env = random_mdp(1, masks=False).to_env(20)
    agent = trained(cls, env, 20, engine="python")
    if cls in UNCHANGING:
        assert "gamma" not in agent.tuning_dials(0)
        with pytest.raises(AttributeError, match="gamma"):
            agent.gamma = 0.5
        return
    dial = agent.tuning_dials(0)["gamma"]
    assert dial[:3] == ("γ", 0.99, 1)
    dial.set(0.5)
    for bad in (1.5, -0.1, np.nan):
        with pytest.raises(ValueError, match="gamma"):
            dial.set(bad)
    agent.save("a.npz")
    loaded = tabgym.load("a.npz")
    for each in (agent, loaded):
        assert each.gamma == each.tuning_dials(0)["gamma"].value == 0.5
        tabgym.train(each, env, steps=20, seed=1, engine="python")
    assert everything(loaded) == everything(agent)


@pytest.mark.parametrize("cls", [RMax, UCBVI, PSRL])
def test_a_plan_is_made_again_at_once(cls):
    agent = trained(cls, loop(), 40, gamma=0.5)
    for gamma, value in [(0.98, 50), (0.75, 4)]:
        agent.gamma = gamma
        assert agent.q[0, 0] == pytest.approx(value, abs=1e-3)


def test_r_max_values_the_unknown_by_the_new_gamma():
    agent = tiny(RMax, 2, 1, m=1, r_max=2)
    agent.update(0, 0, 1, 1, False, False)
    agent.gamma = 0.75
    assert agent.q[:, 0].tolist() == [1 + 0.75 * 8, 8]


@pytest.mark.parametrize("cls", [UCBVI, PSRL])
def test_an_optimist_takes_a_gamma_of_one_only_with_a_horizon(cls):
    agent = trained(cls, loop(), 6, gamma=0.5)
    with pytest.raises(ValueError, match="give a horizon"):
        agent.tuning_dials(0)["gamma"].set(1)
    assert agent.gamma == 0.5
    timed = trained(cls, loop(), 6, gamma=0.5, horizon=3)
    timed.gamma = 1
    assert timed.q[0, 0] == 3


@pytest.mark.parametrize("cls", [Rollout, MCTS])
def test_a_search_does_not_average_in_returns_from_the_old_gamma(cls):
    agent = trained(cls, loop(), 5)
    agent.gamma = 0
    agent.act(0)
    assert agent.q[0, 0] == 1


def test_sweeping_plans_again_for_pairs_that_it_does_not_revisit():
    agent = tiny(PrioritizedSweeping, 3, gamma=0.5)
    tabgym.teach(agent, [(0, 0, 0, 1, False), (1, 0, 8, 2, True)])
    agent.gamma = 0.25
    agent.update(2, 0, 0, 2, True, False)
    assert agent.q[:, 0].tolist() == [2, 8, 0]


def test_only_the_default_kappa_follows_gamma():
    tiny(DynaQPlus).save("a.npz")
    usual, given, assigned = (
        tabgym.load("a.npz"),
        tiny(DynaQPlus, gamma=1, kappa=1e-3),
        tiny(DynaQPlus),
    )
    assigned.kappa = 0.3
    usual.gamma = given.gamma = assigned.gamma = 0.5
    assert (usual.kappa, given.kappa, assigned.kappa) == (0.01, 1e-3, 0.3)


@pytest.mark.parametrize("cls", [QLearning, UCBVI])
def test_compiled_code_takes_the_new_gamma(cls):
    agent = build(cls, env := loop(), **taken(cls, alpha=1))
    for gamma, value in [(0.5, 2), (0.75, 4)]:
        agent.gamma = gamma
        tabgym.train(agent, env, steps=5000, seed=0, engine="compiled")
        assert agent.q[0, 0] == pytest.approx(value, abs=1e-3)


class Patient(QLearning):
    def finish(self, last_state, terminated):
        self.gamma = (1 + self.gamma) / 2


def test_a_rule_may_change_its_own_gamma_in_compiled_code():
    assert trained(Patient, loop(), 100, engine="compiled", gamma=0).gamma == 0.75

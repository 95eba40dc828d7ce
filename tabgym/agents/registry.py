"""The built-in agents by name, and how to find and build any agent."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium as gym

from tabgym.agents.average.differential_q_learning import DifferentialQLearning
from tabgym.agents.average.differential_sarsa import DifferentialSarsa
from tabgym.agents.base import Agent
from tabgym.agents.dyna.dyna_q import DynaQ
from tabgym.agents.dyna.dyna_q_plus import DynaQPlus
from tabgym.agents.dyna.prioritized_sweeping import PrioritizedSweeping
from tabgym.agents.exploration.explore_and_plan import ExploreAndPlan
from tabgym.agents.exploration.optimistic_q_learning import OptimisticQLearning
from tabgym.agents.exploration.psrl import PSRL
from tabgym.agents.exploration.r_max import RMax
from tabgym.agents.exploration.ucbvi import UCBVI
from tabgym.agents.exploration.ucrl2 import UCRL2
from tabgym.agents.gradient.actor_critic import ActorCritic
from tabgym.agents.gradient.reinforce import Reinforce
from tabgym.agents.linear.gradient_monte_carlo import GradientMonteCarlo
from tabgym.agents.linear.linear_q_learning import LinearQLearning
from tabgym.agents.linear.linear_sarsa import LinearSarsa
from tabgym.agents.linear.linear_td import LinearTD
from tabgym.agents.monte_carlo.monte_carlo_control import MonteCarloControl
from tabgym.agents.monte_carlo.monte_carlo_prediction import MonteCarloPrediction
from tabgym.agents.monte_carlo.monte_carlo_q_prediction import MonteCarloQPrediction
from tabgym.agents.monte_carlo.off_policy_monte_carlo_control import OffPolicyMonteCarloControl
from tabgym.agents.n_step.n_step_q_sigma import NStepQSigma
from tabgym.agents.n_step.n_step_sarsa import NStepSarsa
from tabgym.agents.n_step.n_step_td import NStepTD
from tabgym.agents.n_step.tree_backup import TreeBackup
from tabgym.agents.saving import registry_name
from tabgym.agents.search.mcts import MCTS
from tabgym.agents.search.rollout import Rollout
from tabgym.agents.search.searcher import Searcher
from tabgym.agents.td.double_q_learning import DoubleQLearning
from tabgym.agents.td.expected_sarsa import ExpectedSarsa
from tabgym.agents.td.q_learning import QLearning
from tabgym.agents.td.replay_q_learning import ReplayQLearning
from tabgym.agents.td.sarsa import Sarsa
from tabgym.agents.td.td0 import TD0
from tabgym.agents.td.td0_q_prediction import TD0QPrediction
from tabgym.agents.traces.lambda_return import LambdaReturn
from tabgym.agents.traces.sarsa_lambda import SarsaLambda
from tabgym.agents.traces.td_lambda import TDLambda
from tabgym.agents.traces.watkins_q_lambda import WatkinsQLambda
from tabgym.support import checks
from tabgym.support.marks import unchecked
from tabgym.support.user_code import keywords_of, load_object, name_of

AgentFactory = Callable[..., Any]

_BUILT_IN: tuple[type[Agent], ...] = (
    QLearning,
    Sarsa,
    ExpectedSarsa,
    DoubleQLearning,
    NStepSarsa,
    TreeBackup,
    NStepQSigma,
    SarsaLambda,
    WatkinsQLambda,
    MonteCarloControl,
    OffPolicyMonteCarloControl,
    DifferentialSarsa,
    DifferentialQLearning,
    DynaQ,
    DynaQPlus,
    PrioritizedSweeping,
    Rollout,
    MCTS,
    ReplayQLearning,
    Reinforce,
    ActorCritic,
    ExploreAndPlan,
    RMax,
    UCBVI,
    UCRL2,
    PSRL,
    OptimisticQLearning,
    MonteCarloPrediction,
    MonteCarloQPrediction,
    TD0,
    TD0QPrediction,
    NStepTD,
    LambdaReturn,
    TDLambda,
    LinearTD,
    GradientMonteCarlo,
    LinearSarsa,
    LinearQLearning,
)
# By the names that `--agent` and saved files use, such as "q-learning".
AGENTS = {registry_name(cls): unchecked(cls) for cls in _BUILT_IN}


def find_agent(agent: str | AgentFactory) -> AgentFactory:
    """Resolve "q-learning", "QLearning" or "path.py:Class". A factory is returned as it is."""
    if not isinstance(agent, str):
        if not callable(agent):
            raise TypeError(f"expected an agent's class or name, not {agent!r}")
        return agent
    if ":" in agent or agent.endswith(".py"):
        return load_object(agent)
    by_class_name = {cls.__name__: cls for cls in AGENTS.values()}
    return by_class_name.get(agent) or AGENTS[checks.choice("agent", agent, AGENTS)]


def takes(factory: AgentFactory, keyword: str) -> bool:
    """Whether an agent can be built with this keyword."""
    keywords = keywords_of(factory, leading=2)
    return keywords is None or keyword in keywords


def agent_builder(
    factory: AgentFactory, options: Mapping[str, Any]
) -> Callable[[gym.Env[Any, Any], int | None], Any]:
    """Return `build(env, seed)`, having named the nearest keyword to any misspelt option."""
    if (known := keywords_of(factory, leading=2)) is not None:
        for name in options:
            checks.choice(f"{name_of(factory)} option", name, known)
    seeded = takes(factory, "seed")

    def build(env: gym.Env[Any, Any], seed: int | None) -> Any:
        keywords = {"seed": seed, **options} if seeded else options
        agent = factory(env.observation_space, env.action_space, **keywords)
        if isinstance(agent, Agent) and agent.seed is None and seed is not None:
            agent.reseed(seed)  # Its factory did not pass the seed on.
        if isinstance(agent, Searcher) and agent.sample_model.is_empty():
            agent.plan_on(env)
        return agent

    return build

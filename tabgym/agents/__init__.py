"""The learning methods, one to a file, in a folder for each family."""

from tabgym.agents.average.differential_q_learning import DifferentialQLearning
from tabgym.agents.average.differential_sarsa import DifferentialSarsa
from tabgym.agents.bases import own_policy as _own_policy  # noqa: F401 (It tells the door.)
from tabgym.agents.bases.agent import Agent
from tabgym.agents.bases.control import Control
from tabgym.agents.bases.prediction import Prediction
from tabgym.agents.bases.value_learner import ValueLearner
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
from tabgym.agents.linear.semi_gradient_td import SemiGradientTD
from tabgym.agents.monte_carlo.monte_carlo_control import MonteCarloControl
from tabgym.agents.monte_carlo.monte_carlo_prediction import MonteCarloPrediction
from tabgym.agents.monte_carlo.monte_carlo_q_prediction import MonteCarloQPrediction
from tabgym.agents.monte_carlo.off_policy_monte_carlo_control import OffPolicyMonteCarloControl
from tabgym.agents.n_step.n_step_q_sigma import NStepQSigma
from tabgym.agents.n_step.n_step_sarsa import NStepSarsa
from tabgym.agents.n_step.n_step_td import NStepTD
from tabgym.agents.n_step.tree_backup import TreeBackup
from tabgym.agents.search.mcts import MCTS
from tabgym.agents.search.rollout import Rollout
from tabgym.agents.storage.saving import registry_name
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
from tabgym.compiler import unchecked

__all__ = [  # noqa: RUF022
    "AGENTS",
    "Agent",
    "ValueLearner",
    "Control",
    "Prediction",
    "SemiGradientTD",
    # The built-in agents, in the order in which they are listed to users.
    "QLearning",
    "Sarsa",
    "ExpectedSarsa",
    "DoubleQLearning",
    "NStepSarsa",
    "TreeBackup",
    "NStepQSigma",
    "SarsaLambda",
    "WatkinsQLambda",
    "MonteCarloControl",
    "OffPolicyMonteCarloControl",
    "DifferentialSarsa",
    "DifferentialQLearning",
    "DynaQ",
    "DynaQPlus",
    "PrioritizedSweeping",
    "Rollout",
    "MCTS",
    "ReplayQLearning",
    "Reinforce",
    "ActorCritic",
    "ExploreAndPlan",
    "RMax",
    "UCBVI",
    "UCRL2",
    "PSRL",
    "OptimisticQLearning",
    "MonteCarloPrediction",
    "MonteCarloQPrediction",
    "TD0",
    "TD0QPrediction",
    "NStepTD",
    "LambdaReturn",
    "TDLambda",
    "LinearTD",
    "GradientMonteCarlo",
    "LinearSarsa",
    "LinearQLearning",
]

# By the names that `--agent` and saved files use, such as "q-learning".
AGENTS: dict[str, type[Agent]] = {
    registry_name(globals()[name]): unchecked(globals()[name])
    for name in __all__[__all__.index("QLearning") :]
}

"""The learning methods, one to a file."""

from tabgym.agents.base import Agent
from tabgym.agents.control import Control
from tabgym.agents.double_q_learning import DoubleQLearning
from tabgym.agents.dyna_q import DynaQ
from tabgym.agents.dyna_q_plus import DynaQPlus
from tabgym.agents.expected_sarsa import ExpectedSarsa
from tabgym.agents.lambda_return import LambdaReturn
from tabgym.agents.linear_td import LinearTD
from tabgym.agents.monte_carlo_control import MonteCarloControl
from tabgym.agents.monte_carlo_prediction import MonteCarloPrediction
from tabgym.agents.n_step_sarsa import NStepSarsa
from tabgym.agents.n_step_td import NStepTD
from tabgym.agents.off_policy_monte_carlo_control import OffPolicyMonteCarloControl
from tabgym.agents.prediction import Prediction
from tabgym.agents.prioritized_sweeping import PrioritizedSweeping
from tabgym.agents.q_learning import QLearning
from tabgym.agents.replay_q_learning import ReplayQLearning
from tabgym.agents.sarsa import Sarsa
from tabgym.agents.sarsa_lambda import SarsaLambda
from tabgym.agents.td0 import TD0
from tabgym.agents.td_lambda import TDLambda
from tabgym.agents.tree_backup import TreeBackup
from tabgym.agents.watkins_q_lambda import WatkinsQLambda
from tabgym.compiler import unchecked

# By the names that `--agent` and saved files use.
AGENTS: dict[str, type[Agent]] = {
    "q-learning": QLearning,
    "sarsa": Sarsa,
    "expected-sarsa": ExpectedSarsa,
    "double-q-learning": DoubleQLearning,
    "n-step-sarsa": NStepSarsa,
    "tree-backup": TreeBackup,
    "sarsa-lambda": SarsaLambda,
    "watkins-q-lambda": WatkinsQLambda,
    "monte-carlo-control": MonteCarloControl,
    "off-policy-monte-carlo-control": OffPolicyMonteCarloControl,
    "dyna-q": DynaQ,
    "dyna-q-plus": DynaQPlus,
    "prioritized-sweeping": PrioritizedSweeping,
    "replay-q-learning": ReplayQLearning,
    "monte-carlo-prediction": MonteCarloPrediction,
    "td0": TD0,
    "n-step-td": NStepTD,
    "lambda-return": LambdaReturn,
    "td-lambda": TDLambda,
    "linear-td": LinearTD,
}
for built_in in AGENTS.values():
    unchecked(built_in)

__all__ = [
    "AGENTS",
    "TD0",
    "Agent",
    "Control",
    "DoubleQLearning",
    "DynaQ",
    "DynaQPlus",
    "ExpectedSarsa",
    "LambdaReturn",
    "LinearTD",
    "MonteCarloControl",
    "MonteCarloPrediction",
    "NStepSarsa",
    "NStepTD",
    "OffPolicyMonteCarloControl",
    "Prediction",
    "PrioritizedSweeping",
    "QLearning",
    "ReplayQLearning",
    "Sarsa",
    "SarsaLambda",
    "TDLambda",
    "TreeBackup",
    "WatkinsQLambda",
]

"""What machine code does for `act` and `update`, whose arguments it may be given unchecked.

Where it raises, the step is left to Python, which names what is wrong.
"""

from typing import TYPE_CHECKING

from tabgym.compiler.intrinsics import is_compiled

if TYPE_CHECKING:
    from tabgym.agents.bases.agent import Agent


def acting(agent: "Agent", state: int) -> int:
    """`Agent._action_in`."""
    if not 0 <= state < agent.n_states:
        raise ValueError
    action = int(agent._action_in(int(state)))
    if not 0 <= action < agent.n_actions:
        raise ValueError
    return action


def following(agent: "Agent", state: int, time: int) -> int:
    """A greedy action, in Python too. The state and time have been checked."""
    action = int(agent.pick_greedy_action_at(state, time))
    if is_compiled() and action < 0:
        raise ValueError
    return action


def learning(
    agent: "Agent",
    state: int,
    action: int,
    reward: float,
    next_state: int,
    terminated: bool,
    truncated: bool,
) -> None:
    """`Agent._learn_from`."""
    are_states = 0 <= state < agent.n_states and 0 <= next_state < agent.n_states
    is_finite = reward - reward == 0
    if not (are_states and 0 <= action < agent.n_actions and is_finite):
        raise ValueError
    state, action, reward, next_state = int(state), int(action), float(reward), int(next_state)
    agent._learn_from(state, action, reward, next_state, bool(terminated), bool(truncated))

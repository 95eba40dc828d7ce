from tabgym.agents.linear.linear_control import LinearControl
from tabgym.agents.reports.learner import Formula


class LinearSarsa(LinearControl):
    """Linear semi-gradient Sarsa(λ) (Sutton & Barto, §10.1 and §12.7).

    w ← w + α δ z, where δ = R + γ w·x(S′, A′) − w·x(S, A) and z decays by γλ. The weights `w` have
    a column for each action, unless the features are of a state and an action.

    The default step size falls with each weight's uses, from 1 / x·x for the largest x·x. Where
    features are given or tiled it stops at a tenth of that, since values that states share must
    follow the policy.

    Args:
        features: A `TileCoding`, a `StateAggregation`, or a matrix, dense or SciPy sparse, with a
            row x(s) for each state. The default is one-hot, or a `TileCoding` if the space is
            continuous. For one vector of weights that all actions share, give a function of an
            observation and an action that returns numbers or a dict of them; or an (S, A, F) array.
        lam: λ, from 0 to 1. At 0 this is the one-step method.
        trace: The kind of trace: "accumulating" or "replacing".
        **options: The keywords of `Control`, except for `max_states`. `initial_value` sets the
            weights.
    """

    update_formula = Formula("R + γ w·x(S′, A′)", step="α z")

    def learn(
        self, state: int, action: int, reward: float, next_state: int, terminated: bool
    ) -> None:
        following = 0.0 if terminated else self.next_value(next_state)
        self.move_toward(state, action, reward + self.gamma * following)

"""Figures of values and policies."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from gymnasium import Env
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from tabgym.adapters.recognition import quick_model
from tabgym.agents.reports.laid_out import Shown, layout_for
from tabgym.envs.factory import Problem, opened
from tabgym.errors import NoModelError
from tabgym.layout.description import Layout
from tabgym.layout.finding import layout_of_model
from tabgym.mdp import MDP
from tabgym.mdp.env import labelled_model
from tabgym.mdp.labels import Labels, Observation
from tabgym.planning import PolicyValue, Solution, evaluate_policy
from tabgym.plots import pages
from tabgym.plots.style import COLOURS
from tabgym.policies.door import as_drawn, is_policy_object
from tabgym.policies.scene import Scene
from tabgym.policies.ties import likeliest_actions
from tabgym.spaces import index_of, same_space
from tabgym.spaces.listed import hashable
from tabgym.support import checks
from tabgym.support.aliases import Bools, Floats


def value_map(
    env: Problem,
    v: Any,
    policy: Any = None,
    ax: Axes | None = None,
    *,
    at: Any = None,
    time: int = 0,
    gamma: float | None = None,
) -> Axes:
    """Draw the value of each state, and the action taken there.

    A map is drawn as a map, and states with two or more parts as a heat map. Any other states are
    drawn as bars, or as a table if they are few.

    Args:
        env: An environment, its id or an MDP.
        v: A value for each state, the result of `evaluate_policy`, or a policy in any form but a
            list or an array. An agent, a solution, advice and `greedy(q)` have values of their own.
        policy: The policy to draw, in any form. By default it is `v`.
        ax: The axes to draw on. By default a new figure is made.
        at: An observation, or a state's label. If states have more than two parts, as in Taxi, the
            slice that holds it is drawn. By default it is a slice in which episodes start,
            unless that one is nearly empty.
        time: The time step to draw, of a solution for a horizon.
        gamma: Draw the exact values at this discount of the policy `v`, and not its own.
    """
    horizon = v.horizon if isinstance(v, Solution) else None
    time = checks.integer("time", time, 0, (horizon or 1) - 1)
    with opened(env) as env:
        if gamma is not None:
            v, policy = evaluate_policy(env, v, gamma), v if policy is None else policy
        layout, values, greedy = _laid_out(v, env, time)
        page = layout.page_of(None if at is None else _state_of(at, env))
        if policy is not None:
            greedy = _actions_of(policy, env, len(values), time)
    ax = pages.draw(layout, page, values, greedy, ax)
    if horizon:
        ax.set_title(f"Time {time} of {horizon}", size="medium")
    return ax


def _laid_out(subject: Any, env: Env, time: int) -> tuple[Layout, Floats, Bools | None]:
    if not is_policy_object(subject):
        v = subject.v if isinstance(subject, PolicyValue) else subject
        return *_of_array(np.asarray(v, float), env), None
    if isinstance(subject, Solution) and not subject.mdp.is_by_observation:
        layout, policy = layout_of_model(env, subject.mdp), np.atleast_2d(subject.policy)[time]
        return layout, subject.values_at(time), policy[:, None] == range(subject.mdp.n_actions)
    space = getattr(subject, "observation_space", env.observation_space)
    if not same_space(space, env.observation_space):
        raise ValueError(
            f"the agent's observation_space is {space}, but the environment's is "
            f"{env.observation_space}"
        )
    if (found := _layout(subject, env)) is None:
        raise ValueError(f"the observations of {env.observation_space} cannot be laid out")
    learned = Shown(subject, env).at(time)
    values = np.full(found.n_states, np.nan) if learned.v is None else learned.v
    return found, values, None if learned.greedy is None else likeliest_actions(learned.greedy)


def _of_array(v: Floats, env: Env) -> tuple[Layout, Floats]:
    """Values are by observation, or else by the states of the environment's model."""
    layout = _layout(None, env)
    if layout and v.shape == (index_of(env.observation_space).size,):
        return layout, v
    model = MDP.from_env(env)
    if v.shape != (model.n_states,):
        raise ValueError(f"v must have shape ({model.n_states},), not {v.shape}")
    return layout_of_model(env, model), v


def _layout(subject: Any, env: Env) -> Layout | None:
    """A model, if one can be had quickly, tells which states never occur. They are left blank."""
    layout = layout_for(subject, env)
    if layout is None or layout.grid:
        return layout
    try:
        model = quick_model(env, use_mask=True, reset_options=None)
    except NoModelError:
        return layout
    return layout_for(subject, env, model)


def _state_of(at: Any, env: Env) -> int:
    model = labelled_model(env)
    if model and Labels(model).has_states and not isinstance(at, Observation):
        labels = list(map(hashable, model.state_labels))
        if hashable(at) in labels:
            return labels.index(hashable(at))
    return index_of(env.observation_space).encode(at)


def _actions_of(given: Any, env: Env, count: int, time: int = 0) -> Bools:
    """The likeliest actions of a policy in so many states: the observations or the model's."""
    scene = Scene(env).numbered(count)
    if isinstance(given, np.ndarray) and given.shape == (count, scene.actions.size):
        return likeliest_actions(given)  # Flags for the tied actions will do.
    # A plan for a horizon has a row for each time step.
    horizon = len(given) if isinstance(given, np.ndarray) and given.ndim > 1 else None
    policy = as_drawn(given, scene, horizon)
    if not (table := policy.usable(time)).any():
        policy.checked_choice(*policy.scene.met_in(int(policy.scene.live.argmax())), time)
    return likeliest_actions(table[:count])


def blackjack_policy(
    env: Problem, policy: Any, axes: Sequence[Axes] | None = None
) -> Sequence[Axes]:
    """Where to hit and where to stick, with and without a usable ace, in either blackjack."""
    with opened(env) as env:
        states = index_of(env.observation_space)
        actions = _actions_of(policy, env, states.size).argmax(axis=1)
    if axes is None:
        axes = list(plt.subplots(1, 2, figsize=(8, 4), layout="constrained")[1])
    shades = (COLOURS[0], "#F0E442")
    for ax, ace in zip(axes, (1, 0), strict=True):
        chart = [[actions[states.encode((s, d, ace))] for d in range(1, 11)] for s in range(12, 22)]
        ax.pcolormesh(
            range(1, 11),
            range(12, 22),
            chart,
            cmap=ListedColormap(shades),
            vmin=0,
            vmax=1,
            edgecolors="white",
            linewidth=0.5,
        )
        ax.set_xticks(range(1, 11), ["A", *map(str, range(2, 11))])
        ax.set(yticks=range(12, 22), xlabel="Dealer showing", ylabel="Player's sum", aspect="equal")
        ax.set_title("Usable ace" if ace else "No usable ace")
    handles = [Patch(color=c, label=name) for c, name in zip(shades, ("Stick", "Hit"), strict=True)]
    axes[-1].legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return axes

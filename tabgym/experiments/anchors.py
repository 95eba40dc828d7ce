"""What the random and the optimal policy earn, which are 0 and 1 on a normalised scale."""

import math
from collections.abc import Sequence
from contextlib import closing, suppress

import numpy as np
from gymnasium import Env

from tabgym.adapters.recognition import adapter_for
from tabgym.adapters.toy_text import advisory_masks
from tabgym.adapters.wrappers import episode_limit
from tabgym.errors import ConvergenceError, UnboundedError
from tabgym.experiments.experiment import Experiment
from tabgym.experiments.results.aggregates import Anchors
from tabgym.experiments.running.seeding import built_for
from tabgym.mdp import MDP
from tabgym.mdp.env import MDPEnv, varies_with_seed
from tabgym.planning import evaluate_policy, solve
from tabgym.planning.methods.backward_induction import earned_within
from tabgym.policies.tables import as_acted, normalised
from tabgym.support.aliases import Floats


def anchors_of(experiment: Experiment, seeds: Sequence[int]) -> Anchors:
    """Work out the anchors from the model, for each seed if each has a problem of its own."""
    found = []
    for seed in map(int, seeds):
        env, draws_world = built_for(seed, experiment.make_env)
        with closing(env):
            core = env.unwrapped
            if isinstance(core, MDPEnv):
                if core.changes:
                    raise ValueError("its model changes during a run")
                core.choose_problem(seed)
            found.append(_measured(experiment, env))
            if not (draws_world or varies_with_seed(env)):
                break
    per_step, random, optimal = zip(*found, strict=True)
    return Anchors(per_step[0], list(random), list(optimal))


def _measured(experiment: Experiment, env: Env) -> tuple[bool, float, float]:
    """Whether scores are rewards a step, then the random policy's and the optimal one's."""
    adapter = adapter_for(env, experiment.reset_options, experiment.use_mask)
    mdp = experiment.model or MDP.from_model(adapter.model())
    if experiment.reset_options and not mdp.is_derived:
        raise ValueError("its model does not say where reset_options start an episode")
    policy = _random_policy(env, mdp, experiment.use_mask)
    limits = episode_limit(env, mdp.time_limit), experiment.max_episode_steps
    if limit := min(filter(None, limits), default=None):
        random = evaluate_policy(mdp, policy, horizon=limit).start_value
        return False, *_apart(random, earned_within(mdp, limit))
    if experiment.episodes:
        # Where every policy gets the same in the end, as in a maze, only its speed tells.
        with suppress(ValueError, UnboundedError, ConvergenceError):
            random = evaluate_policy(mdp, policy, 1.0).start_value
            return False, *_apart(random, solve(mdp, 1.0).start_value)
    gains = evaluate_policy(mdp, policy, criterion="average"), solve(mdp, criterion="average")
    return True, *_apart(*(float(value.gain or 0) for value in gains))


def _apart(random: float, optimal: float) -> tuple[float, float]:
    """Refuse two scores that cannot be the ends of a scale."""
    if not math.isfinite(optimal - random) or math.isclose(random, optimal, rel_tol=1e-6):
        raise ValueError(f"the random policy earns {random:g} and the optimal one {optimal:g}")
    return random, optimal


def _random_policy(env: Env, mdp: MDP, use_mask: bool) -> Floats:
    """Choose evenly among the actions that an agent is offered."""
    masks = mdp.masks if mdp.is_derived else advisory_masks(env)
    offered = (mdp.legal if masks is None else masks) if use_mask else np.ones_like(mdp.legal)
    acted = as_acted(mdp, offered)
    # A state that offers nothing is one in which no agent acts.
    return normalised(np.where(acted.any(axis=1, keepdims=True), acted, 1.0) * mdp.legal)

"""`solve` at γ = 0.99 to 1e-6, beside QuantEcon and mdpsolver at their fastest.

Each peer is timed from its own model, with the expected rewards and the sparse matrix ready. tabgym
derives those in the first `solve` of a model, and that is counted. The peers run on one thread and
tabgym on several, so both the time on the clock and the CPU time of all threads are given.
"""

import copy
import time
from collections.abc import Callable
from functools import partial

import gymnasium as gym
import mdpsolver
import numpy as np
from harness import GAMMA, report, require
from quantecon.markov import DiscreteDP
from scipy import sparse

import tabgym

TOL = 1e-6
Job = Callable[[], np.ndarray]


def lake() -> tabgym.MDP:
    rewards = {"goal_reward": 1, "hole_reward": -1, "step_reward": -0.01}
    return gym.make("tabgym/FrozenLakeRandom-v0", size=300, holes=0.05, **rewards).unwrapped.mdp


def random_model(states: int = 50_000, actions: int = 8, successors: int = 10) -> tabgym.MDP:
    rng, entries = np.random.default_rng(0), states * actions * successors
    chances = rng.dirichlet(np.ones(successors), states * actions).ravel()
    parts = chances, rng.integers(states, size=entries), np.arange(0, entries + 1, successors)
    return tabgym.MDP.from_arrays(sparse.csr_array(parts), rng.random((states, actions)))


def contenders(mdp: tabgym.MDP) -> dict[tuple[str, str], Callable[[], Job]]:
    """For each library and method, a function that builds the model and returns the solving."""
    # Holes and the goal absorb, so the peers need no notion of an ending.
    pair, probability, next_state, *_ = mdp.outcomes
    p, (n_states, n_actions) = sparse.csr_matrix((probability, (pair, next_state))), mdp.legal.shape
    reward = copy.copy(mdp).reward
    indices = np.divmod(np.arange(reward.size), n_actions)
    probabilities, columns = (
        [
            [flat[p.indptr[k] : p.indptr[k + 1]] for k in range(s * n_actions, (s + 1) * n_actions)]
            for s in range(n_states)
        ]
        for flat in (p.data.tolist(), p.indices.tolist())
    )

    def quantecon(method: str, k: int) -> Job:
        model = DiscreteDP(reward.ravel(), p, GAMMA, *indices)
        return lambda: model.solve(method, epsilon=2 * TOL, max_iter=10**5, k=k).v

    def with_mdpsolver(**how: object) -> Job:
        model = mdpsolver.model()
        model.mdp(GAMMA, reward.tolist(), tranMatProbs=probabilities, tranMatColumns=columns)
        return lambda: model.solve(tolerance=TOL, parallel=False, **how) or model.getValueVector()

    def mine() -> Job:
        fresh = copy.copy(mdp)  # Without the matrices that an earlier solution cached.
        return lambda: tabgym.solve(fresh, GAMMA, tol=TOL, progress=False).v

    found = {("QuantEcon", f"mpi, k={k}"): partial(quantecon, "mpi", k) for k in (3, 5, 10, 20, 50)}
    for sweeps in (10, 100):
        found["mdpsolver", f"mpi, {sweeps} sweeps"] = partial(with_mdpsolver, parIterLim=sweeps)
    if mdp.outcomes.terminated.any():  # Each of these takes many times longer on the random model.
        found["QuantEcon", "vi"] = partial(quantecon, "vi", 0)
        found["mdpsolver", "mpi, Gauss-Seidel"] = partial(
            with_mdpsolver, update="gs", parIterLim=20
        )
    return found | {("tabgym", "auto"): mine}


def seconds_to_solve(build: Callable[[], Job], truth: np.ndarray) -> tuple[float, float]:
    """The time on the clock, and the CPU time."""
    job, began, used = build(), time.perf_counter(), time.process_time()
    v = job()
    seconds = time.perf_counter() - began, time.process_time() - used
    require(np.abs(v - truth).max() <= 10 * TOL, f"the values of {build}")
    return seconds


def main() -> None:
    for title, mdp, target in (("300×300 lake", lake(), 5), ("random MDP", random_model(), 1.5)):
        truth, builders = tabgym.solve(copy.copy(mdp), GAMMA, tol=1e-9).v, contenders(mdp)
        seconds_to_solve(builders["QuantEcon", "mpi, k=20"], truth)  # It compiles too.
        slowest_first = sorted(builders, key=lambda key: -seconds_to_solve(builders[key], truth)[1])
        fastest = dict(slowest_first).items()
        turns = [[seconds_to_solve(builders[key], truth) for key in fastest] for _ in range(7)]
        medians = dict(zip(dict(fastest), np.median(turns, axis=0), strict=True))
        for library, method in fastest:
            clock, cpu = medians[library]
            print(f"    {library} ({method}): {clock:.3f} s, {cpu:.3f} s of CPU")
        clock, cpu = np.minimum(medians["QuantEcon"], medians["mdpsolver"]) / medians["tabgym"]
        report(f"{title}, beside the faster peer", clock, target)
        report("the same in CPU time", cpu)


if __name__ == "__main__":
    main()

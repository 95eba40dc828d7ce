"""Rollouts and UCT on a table `P[s][a]`. Each returns the returns that it has seen, by pair."""

import math
from collections import defaultdict
from statistics import fmean

from boxes.notation import one_of


def sample(P, s, a, rng):
    u = rng.random()
    for p, s2, r, done in P[s][a]:
        if (u := u - p) < 0:
            return r, s2, done
    raise AssertionError("the probabilities do not sum to 1")


def actions(P, s):
    return [a for a, outcomes in enumerate(P[s]) if outcomes]


def random_return(P, s, gamma, depth, rng):
    if depth == 0:
        return 0
    r, s2, done = sample(P, s, one_of(actions(P, s), rng), rng)
    return r if done else r + gamma * random_return(P, s2, gamma, depth - 1, rng)


def rollout(P, roots, rng, gamma, simulations, depth):
    returns = defaultdict(list)
    for s in roots:
        for a in actions(P, s):
            for _ in range(simulations):
                r, s2, done = sample(P, s, a, rng)
                G = r if done else r + gamma * random_return(P, s2, gamma, depth, rng)
                returns[s, a].append(G)
    return returns


def mcts(P, roots, rng, gamma, simulations, depth, c=4):  # noqa: C901
    returns = defaultdict(list)

    def values(s):
        return [fmean(returns[s, a] or [0]) for a in actions(P, s)]

    def bound(s, a):
        if not returns[s, a]:
            return math.inf
        N, spread = sum(len(returns[s, b]) for b in actions(P, s)), max(values(s)) - min(values(s))
        return fmean(returns[s, a]) + c * spread * math.sqrt(math.log(N) / len(returns[s, a]))

    def select(s):
        tied = []
        for a in actions(P, s):
            if not tied or bound(s, a) > bound(s, tied[0]):
                tied, chosen = [a], a
            elif bound(s, a) == bound(s, tied[0]):
                tied.append(a)
                chosen = a if rng.random() < 1 / len(tied) else chosen
        return chosen

    def search(s, steps_left):
        if steps_left == 0:
            return max(values(s))
        a = select(s)
        G, s2, done = sample(P, s, a, rng)
        if not done and returns[s, a]:
            G += gamma * search(s2, steps_left - 1)
        elif not done:
            G += gamma * random_return(P, s2, gamma, depth, rng)
        returns[s, a].append(G)
        return G

    for s in roots:
        for _ in range(simulations):
            search(s, depth)
    return returns

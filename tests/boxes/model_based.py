"""R-Max and ExploreAndPlan with dense tables. The last column of a model is the ending."""

import numpy as np

from boxes.recording import ACTIONS, LEGAL, STATES


def iterated(R, P, known, unknown_value, gamma):
    Q = np.zeros((STATES, ACTIONS))
    while True:
        V = np.append(np.where(LEGAL, Q, -np.inf).max(axis=1), 0)
        Q, old = np.where(known, R + gamma * P @ V, unknown_value), Q
        if np.abs(Q - old).max() < 1e-12:
            return Q


def counted(episodes, most=np.inf):
    """After each episode, N, R and P from the first `most` tries of each pair."""
    N, total = np.zeros((STATES, ACTIONS, STATES + 1)), np.zeros((STATES, ACTIONS))
    for episode in episodes:
        for S, A, R, S2, terminal, *_ in episode:
            if N[S, A].sum() < most:
                N[S, A, STATES if terminal else S2] += 1
                total[S, A] += R
        tries = np.maximum(N.sum(axis=2), 1)
        yield N.sum(axis=2), total / tries, N / tries[..., None]


def r_max(episodes, gamma, m, r_max):
    for N, R, P in counted(episodes, m):
        yield iterated(R, P, m == N, R[m == N].max(initial=r_max) / (1 - gamma), gamma)


def explore_and_plan(episodes, gamma):
    """Its answer, or None while some state has not been acted in."""
    for N, R, P in counted(episodes):
        is_whole = N.any(axis=1).all()
        yield np.where(N > 0, iterated(R, P, N > 0, -1e9, gamma), np.nan) if is_whole else None


def curiosity(episodes):
    """The values that ExploreAndPlan explores by, when it has just replanned."""
    *_, (N, _, P) = counted(episodes)
    seen = {}
    for S, A, R, S2, terminal, *_ in (step for episode in episodes for step in episode):
        seen.setdefault((S, A), set()).add((R, None if terminal else S2))
    bonus = np.zeros((STATES, ACTIONS))
    for pair, outcomes in seen.items():
        bonus[pair] = 1 / N[pair] if len(outcomes) > 1 else 0.1 / N[pair]
    return iterated(bonus, P, N > 0, 100, 0.98)

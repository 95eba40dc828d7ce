"""The exploration methods as their papers state them, on dense tables. State -1 is an ending."""

import numpy as np

from boxes.notation import best
from boxes.recording import ACTIONS, LEGAL, STATES

PAIRS = list(np.ndindex(STATES, ACTIONS))


def counted(episodes):
    """N(s, a, s′), each pair's rewards, and the lowest and highest reward that is assumed."""
    N, rewards = np.zeros((STATES, ACTIONS, STATES + 1)), {pair: [] for pair in PAIRS}
    steps = [step for episode in episodes for step in episode]
    for step in steps:
        N[step.S, step.A, -1 if step.terminal else step.S2] += 1
        rewards[step.S, step.A].append(step.R)
    paid = [0, 1, *(step.R for step in steps)]
    return N, rewards, min(paid), max(paid)


def span(gamma, horizon, h):
    return sum(gamma**k for k in range(horizon - h)) if horizon else 1 / (1 - gamma)


def planned(backup, horizon):
    """Q(s, a, h) by backward induction, or by value iteration if there is no horizon."""
    Q, V = np.zeros((STATES, ACTIONS, horizon or 1)), np.zeros(STATES + 1)
    for h in reversed(range(horizon)) if horizon else [0] * 60:
        for s, a in PAIRS:
            Q[s, a, h] = backup(s, a, h, V)
        V = np.array([*(best(Q[:, :, h], s) for s in range(STATES)), 0])
    return Q


def ucbvi(episodes, gamma, horizon, L):
    N, rewards, low, high = counted(episodes)

    def backup(s, a, h, V):
        n, H = N[s, a].sum(), span(gamma, horizon, h)
        if n == 0:
            return high * H
        P = N[s, a] / n
        variance = np.var(rewards[s, a]) + gamma**2 * P @ (V - P @ V) ** 2
        b = np.sqrt(8 * L * variance / n) + 14 * (high - low) * H * L / (3 * n)
        return min(high * H, np.mean(rewards[s, a]) + gamma * P @ V + b)

    return planned(backup, horizon)


def psrl(episodes, gamma, horizon, rng):
    """Draws for states in the order of their appearance, and for the newest outcome first."""
    N, rewards, low, high = counted(episodes)
    steps = [(t.S, t.A, -1 if t.terminal else t.S2) for episode in episodes for t in episode]
    seen = list(dict.fromkeys(state for s, _, s2 in steps for state in (s, s2) if state >= 0))
    P, R = np.zeros(N.shape), np.zeros((STATES, ACTIONS))
    for s in seen:
        for a in range(ACTIONS):
            stray = [*seen, -1][int(rng.random() * (len(seen) + 1))]
            outcomes = list(dict.fromkeys(t[2] for t in steps if t[:2] == (s, a)))[::-1]
            weights = rng.standard_gamma([1, *N[s, a, outcomes]])
            np.add.at(P[s, a], [stray, *outcomes], weights / weights.sum())
            mu, lam, alpha, beta = (low + high) / 2, 1, 1, (high - low) ** 2
            for r in rewards[s, a]:
                beta += lam * (r - mu) ** 2 / (2 * (lam + 1))
                mu, lam, alpha = (lam * mu + r) / (lam + 1), lam + 1, alpha + 0.5
            precision = rng.gamma(alpha, 1 / beta)
            R[s, a] = rng.normal(mu, (lam * precision) ** -0.5)
    return planned(lambda s, a, h, V: R[s, a] + gamma * P[s, a] @ V, horizon)


def ucrl2(episodes, scale, delta=0.05):
    """Figures 1 and 2 of the paper. The values are relative to that of the first pair."""
    N, rewards, low, high = counted(episodes)
    t, S, A = N.sum(), STATES, ACTIONS
    start = np.bincount([episode[0].S for episode in episodes], minlength=S) / len(episodes)
    u, Q = np.zeros(S), np.zeros((S, A))
    for _ in range(150):
        worth = np.append(u, start @ u)
        for s, a in PAIRS:
            if (n := N[s, a].sum()) == 0:
                Q[s, a] = high + u.max()
                continue
            error = scale * (high - low) * np.sqrt(7 * np.log(2 * S * A * t / delta) / (2 * n))
            d = scale * np.sqrt(14 * S * np.log(2 * A * t / delta) / n)
            p = N[s, a] / n
            p[u.argmax()] = min(1, p[u.argmax()] + d / 2)
            for worst in np.argsort(worth):
                p[worst] = max(0, p[worst] - max(0, p.sum() - 1))
            Q[s, a] = min(high, np.mean(rewards[s, a]) + error) + p @ worth
        u = np.where(LEGAL, Q, -np.inf).max(axis=1)
    return Q - Q[0, 0]


def optimistic_q_learning(episodes, gamma, horizon, c):
    """Algorithm 1 of the paper, for rewards in [0, high], where `high` is the most seen so far."""
    times, high, H = horizon or 1, 1, horizon or 1 / (1 - gamma)
    spans = np.array([span(gamma, horizon, h) for h in range(times)])
    Q = np.tile(spans, (STATES, ACTIONS, 1))
    N = np.zeros(Q.shape)
    for episode in episodes:
        for time, (S, A, R, S2, terminal, *_) in enumerate(episode):
            Q, high = Q + max(R - high, 0) * spans, max(R, high)
            h = time % times
            h2 = h + 1 if horizon else 0
            N[S, A, h] += 1
            alpha, b = (H + 1) / (H + N[S, A, h]), c * high * spans[h] / np.sqrt(N[S, A, h])
            V = 0 if terminal or h2 == horizon else min(high * spans[h2], best(Q[:, :, h2], S2))
            Q[S, A, h] = (1 - alpha) * Q[S, A, h] + alpha * (R + gamma * V + b)
    return Q

"""Prediction (chapters 5, 6, 7, 9 and 12)."""

from collections import defaultdict

import numpy as np

from boxes.notation import size
from boxes.recording import LEGAL


def td0(episodes, V, gamma, alpha=None, **_):
    for episode in episodes:
        for S, _, R, S2, terminal, N, *_ in episode:
            V[S] += size(alpha, N[S].sum()) * (R + gamma * (not terminal) * V[S2] - V[S])
        yield V


def n_step_td(episodes, V, gamma, alpha=None, n=4, **_):
    for episode in episodes:
        T = len(episode)
        for t in range(T + n - 1):
            newest = episode[min(t, T - 1)]
            if t <= T:  # After a time-out, the tails all bootstrap from one value.
                following = 0 if newest.terminal else V[newest.S2]
            tau = t - n + 1
            if tau >= 0:
                end = min(tau + n, T)
                G = sum(gamma ** (i - tau) * episode[i].R for i in range(tau, end))
                G += gamma ** (end - tau) * following
                S = episode[tau].S
                V[S] += size(alpha, newest.visits[S].sum()) * (G - V[S])
        yield V


def monte_carlo_prediction(
    episodes, V, gamma, policy, first_visit=True, behavior=None, sampling="weighted"
):
    """Equations 5.5 and 5.6. Under a mask, the legal actions keep their proportions."""
    pi, b = (table * LEGAL for table in (policy, policy if behavior is None else behavior))
    pi, b = pi / pi.sum(axis=1, keepdims=True), b / b.sum(axis=1, keepdims=True)
    returns = defaultdict(list)
    for episode in episodes:
        states = [step.S for step in episode]
        G, rho = 0 if episode[-1].terminal else V[episode[-1].S2], 1
        for t in reversed(range(len(episode))):
            S, A, R = episode[t][:3]
            G, rho = gamma * G + R, rho * pi[S, A] / b[S, A]
            if not (first_visit and S in states[:t]):
                returns[S].append((rho, G))
        for S, samples in returns.items():
            total = sum(rho for rho, _ in samples) if sampling == "weighted" else len(samples)
            if total:
                V[S] = sum(rho * G for rho, G in samples) / total
        yield V


def lambda_return(episodes, V, gamma, alpha=None, lam=0.8, **_):
    """Equation 12.3, with every return worked out before any update."""
    for episode in episodes:
        T, targets = len(episode), []
        for t in range(T):
            G = {}
            for n in range(1, T - t + 1):
                last = episode[t + n - 1]
                G[n] = sum(gamma**i * episode[t + i].R for i in range(n))
                G[n] += gamma**n * (not last.terminal) * V[last.S2]
            shorter = sum(lam ** (n - 1) * G[n] for n in range(1, T - t))
            targets.append((1 - lam) * shorter + lam ** (T - t - 1) * G[T - t])
        for step, target in zip(episode, targets, strict=True):
            V[step.S] += size(alpha, episode[-1].visits[step.S].sum()) * (target - V[step.S])
        yield V


def td_lambda(episodes, V, gamma, alpha, lam=0.8, trace="accumulating", **_):
    if trace == "true-online":
        yield from true_online_td_lambda(episodes, V, gamma, alpha, lam)
        return
    for episode in episodes:
        z = np.zeros_like(V)
        for S, _, R, S2, terminal, *_ in episode:
            z *= gamma * lam
            z[S] = z[S] + 1 if trace == "accumulating" else 1
            delta = R + gamma * (not terminal) * V[S2] - V[S]
            V += alpha * delta * z
        yield V


def true_online_td_lambda(episodes, w, gamma, alpha, lam):
    for episode in episodes:
        z, V_old = np.zeros_like(w), 0
        for S, _, R, S2, terminal, *_ in episode:
            x = np.eye(len(w))[S]
            V, V2 = w[S], 0 if terminal else w[S2]
            delta = R + gamma * V2 - V
            z = gamma * lam * z + (1 - alpha * gamma * lam * (z @ x)) * x
            w += alpha * (delta + V - V_old) * z - alpha * (V - V_old) * x
            V_old = V2
        yield w


def linear_td(episodes, V, gamma, alpha, policy, features=None, behavior=None):
    """Yield the weights, which start at the initial value."""
    x = np.eye(len(V)) if features is None else features
    w = np.full(x.shape[1], V[0])
    for episode in episodes:
        for S, A, R, S2, terminal, *_ in episode:
            b = policy if behavior is None else behavior
            rho = (policy[S, A] / (policy[S] @ LEGAL[S])) / (b[S, A] / (b[S] @ LEGAL[S]))
            w += alpha * rho * (R + gamma * (not terminal) * (w @ x[S2]) - w @ x[S]) * x[S]
        yield w


def gradient_monte_carlo(episodes, V, gamma, alpha, features, **_):
    """Yield the weights. A time-out is completed with the last state's value."""
    x, w = features, np.full(features.shape[1], V[0])
    for episode in episodes:
        T, tail = len(episode), 0 if episode[-1].terminal else w @ x[episode[-1].S2]
        for t, (S, *_) in enumerate(episode):
            G = sum(gamma ** (k - t) * episode[k].R for k in range(t, T)) + gamma ** (T - t) * tail
            w += alpha * (G - w @ x[S]) * x[S]
        yield w


def td0_q_prediction(episodes, V, gamma, policy, alpha=None, **_):
    Q, pi = V[:, None] * np.ones(LEGAL.shape), policy * LEGAL
    for episode in episodes:
        for S, A, R, S2, terminal, N, *_ in episode:
            following = 0 if terminal else np.average(Q[S2], weights=pi[S2])
            Q[S, A] += size(alpha, N[S, A]) * (R + gamma * following - Q[S, A])
        yield Q


def monte_carlo_q_prediction(episodes, V, gamma, policy, first_visit=True, **_):
    Q, pi, returns = V[:, None] * np.ones(LEGAL.shape), policy * LEGAL, defaultdict(list)
    for episode in episodes:
        pairs, last = [step[:2] for step in episode], episode[-1]
        G = 0 if last.terminal else np.average(Q[last.S2], weights=pi[last.S2])
        for t in reversed(range(len(episode))):
            G = gamma * G + episode[t].R
            if not (first_visit and pairs[t] in pairs[:t]):
                returns[pairs[t]].append(G)
                Q[pairs[t]] = np.mean(returns[pairs[t]])
        yield Q

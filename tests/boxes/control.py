"""Model-free control (chapters 5, 6, 7 and 12)."""

from collections import defaultdict

import numpy as np

from boxes.notation import (
    actions,
    argmax,
    best,
    expectation,
    greedy_action,
    next_action,
    pi,
    size,
)


def q_learning(episodes, Q, gamma, alpha=None, **_):
    for episode in episodes:
        for S, A, R, S2, terminal, N, *_ in episode:
            Q[S, A] += size(alpha, N[S, A]) * (R + gamma * (not terminal) * best(Q, S2) - Q[S, A])
        yield Q


def sarsa(episodes, Q, gamma, epsilon, alpha=None):
    for episode in episodes:
        for t, (S, A, R, S2, terminal, N, *_) in enumerate(episode):
            following = 0 if terminal else Q[S2, next_action(Q, episode, t, epsilon)]
            Q[S, A] += size(alpha, N[S, A]) * (R + gamma * following - Q[S, A])
        yield Q


def expected_sarsa(episodes, Q, gamma, alpha=None, **exploring):
    for episode in episodes:
        for S, A, R, S2, terminal, N, *_ in episode:
            following = 0 if terminal else expectation(Q, S2, **exploring)
            Q[S, A] += size(alpha, N[S, A]) * (R + gamma * following - Q[S, A])
        yield Q


def double_q_learning(episodes, Q, gamma, alpha=None, **_):
    Q1, Q2 = Q.copy(), Q.copy()
    for episode in episodes:
        for S, A, R, S2, terminal, N, rng, _ in episode:
            if rng.random() < 0.5:
                following = 0 if terminal else Q2[S2, greedy_action(Q1, S2, rng)]
                Q1[S, A] += size(alpha, N[S, A]) * (R + gamma * following - Q1[S, A])
            else:
                following = 0 if terminal else Q1[S2, greedy_action(Q2, S2, rng)]
                Q2[S, A] += size(alpha, N[S, A]) * (R + gamma * following - Q2[S, A])
        yield (Q1 + Q2) / 2


def n_step_sarsa(episodes, Q, gamma, epsilon, alpha=None, n=4):
    for episode in episodes:
        T = len(episode)
        for t in range(T + n - 1):
            if t < T:  # After a time-out, every tail bootstraps from this one value.
                S2, terminal, N = episode[t].S2, episode[t].terminal, episode[t].visits
                following = 0 if terminal else Q[S2, next_action(Q, episode, t, epsilon)]
            tau = t - n + 1
            if tau >= 0:
                end = min(tau + n, T)
                G = sum(gamma ** (i - tau) * episode[i].R for i in range(tau, end))
                G += gamma ** (end - tau) * following
                S, A = episode[tau][:2]
                Q[S, A] += size(alpha, N[S, A]) * (G - Q[S, A])
        yield Q


def tree_backup(episodes, Q, gamma, alpha=None, n=4, **_):
    for episode in episodes:
        T = len(episode)
        for t in range(n - 1, T + n - 1):
            tau, newest = t + 1 - n, episode[min(t, T - 1)]
            G = newest.R + (0 if newest.terminal else gamma * expectation(Q, newest.S2))
            for k in range(min(t, T - 1), tau, -1):
                S, A = episode[k][:2]
                others = sum(pi(Q, S)[a] * Q[S, a] for a in actions(S) if a != A)
                G = episode[k - 1].R + gamma * others + gamma * pi(Q, S)[A] * G
            S, A = episode[tau][:2]
            Q[S, A] += size(alpha, newest.visits[S, A]) * (G - Q[S, A])
        yield Q


def sarsa_lambda(episodes, Q, gamma, epsilon, alpha, lam=0.8, trace="replacing"):
    if trace == "true-online":
        yield from true_online_sarsa_lambda(episodes, Q, gamma, epsilon, alpha, lam)
        return
    for episode in episodes:
        z = np.zeros_like(Q)
        for t, (S, A, R, S2, terminal, *_) in enumerate(episode):
            delta = R - Q[S, A]
            z[S, A] = z[S, A] + 1 if trace == "accumulating" else 1
            if not terminal:
                delta += gamma * Q[S2, next_action(Q, episode, t, epsilon)]
            Q += alpha * delta * z
            z *= gamma * lam
        yield Q


def true_online_sarsa_lambda(episodes, w, gamma, epsilon, alpha, lam):
    for episode in episodes:
        z, Q_old = np.zeros_like(w), 0
        for t, (S, A, R, S2, terminal, *_) in enumerate(episode):
            x = np.zeros_like(w)
            x[S, A] = 1
            Q, Q2 = w[S, A], 0 if terminal else w[S2, next_action(w, episode, t, epsilon)]
            delta = R + gamma * Q2 - Q
            z = gamma * lam * z + (1 - alpha * gamma * lam * z[S, A]) * x
            w += alpha * (delta + Q - Q_old) * z - alpha * (Q - Q_old) * x
            Q_old = Q2
        yield w


def watkins_q_lambda(episodes, Q, gamma, epsilon, alpha, lam=0.8, trace="replacing"):
    """The box is that of the first edition, §7.6."""
    for episode in episodes:
        z = np.zeros_like(Q)
        for t, (S, A, R, S2, terminal, *_) in enumerate(episode):
            is_greedy = t + 1 < len(episode) and episode[t + 1].A in argmax(Q, S2)
            delta = R + gamma * (not terminal) * best(Q, S2) - Q[S, A]
            z[S, A] = z[S, A] + 1 if trace == "accumulating" else 1
            Q += alpha * delta * z
            z *= gamma * lam if is_greedy else 0
        yield Q


def monte_carlo_control(
    episodes, Q, gamma, alpha=None, first_visit=True, exploring_starts=False, **exploring
):
    returns = defaultdict(list)
    for episode in episodes:
        pairs, samples = [step[:2] for step in episode], []
        G = 0 if episode[-1].terminal else expectation(Q, episode[-1].S2, **exploring)
        if exploring_starts and not exploring:
            assert all(A in argmax(np.round(Q, 9), S) for S, A in pairs[1:])
        for t in reversed(range(len(episode))):
            G = gamma * G + episode[t].R
            if not (first_visit and pairs[t] in pairs[:t]):
                samples.insert(0, (pairs[t], G))
        for pair, G in samples:
            returns[pair].append(G)
            Q[pair] = np.mean(returns[pair]) if alpha is None else Q[pair] + alpha * (G - Q[pair])
        yield Q


def off_policy_monte_carlo_control(episodes, Q, gamma, **exploring):
    """The target policy shares its probability among tied actions."""
    C = np.zeros_like(Q)
    for episode in episodes:
        b = {step.S: pi(Q, step.S, **exploring) for step in episode}
        G, W = 0 if episode[-1].terminal else best(Q, episode[-1].S2), 1
        for S, A, R, *_ in reversed(episode):
            G = gamma * G + R
            C[S, A] += W
            Q[S, A] += W / C[S, A] * (G - Q[S, A])
            if A not in argmax(Q, S):
                break
            W *= pi(Q, S)[A] / b[S][A]
        yield Q


def n_step_q_sigma(episodes, Q, gamma, alpha=None, n=4, sigma=0.5, **exploring):
    for episode in episodes:
        T, b = len(episode), {}
        for t in range(T + n - 1):
            if t < T:
                b[t] = pi(Q, episode[t].S, **exploring)[episode[t].A]
            tau, newest = t + 1 - n, episode[min(t, T - 1)]
            if tau < 0:
                continue
            G = newest.R + (0 if newest.terminal else gamma * expectation(Q, newest.S2))
            for k in range(min(t, T - 1), tau, -1):
                S, A = episode[k][:2]
                share = sigma * pi(Q, S)[A] / b[k] + (1 - sigma) * pi(Q, S)[A]
                G = episode[k - 1].R + gamma * (share * (G - Q[S, A]) + expectation(Q, S))
            S, A = episode[tau][:2]
            Q[S, A] += size(alpha, newest.visits[S, A]) * (G - Q[S, A])
        yield Q


def linear_sarsa(episodes, Q, gamma, epsilon, alpha, features, lam=0.8, trace="replacing"):
    """Yield the weights, which have a column for each action."""
    x, w = features, np.full((features.shape[1], Q.shape[1]), Q[0, 0])
    for episode in episodes:
        z = np.zeros_like(w)
        for t, (S, A, R, S2, terminal, *_) in enumerate(episode):
            Q = x @ w
            delta = R - Q[S, A]
            for i in np.flatnonzero(x[S]):
                z[i, A] = z[i, A] + x[S, i] if trace == "accumulating" else x[S, i]
            if not terminal:
                delta += gamma * Q[S2, next_action(Q, episode, t, epsilon)]
            w += alpha * delta * z
            z *= gamma * lam
        yield w


def linear_q_learning(episodes, Q, gamma, epsilon, alpha, features, trace, lam=0.8):
    """The box is that of the first edition, §8.4, with accumulating traces."""
    x, w = features, np.full((features.shape[1], Q.shape[1]), Q[0, 0])
    for episode in episodes:
        z = np.zeros_like(w)
        for S, A, R, S2, terminal, *_ in episode:
            Q = x @ w
            z *= gamma * lam if A in argmax(Q, S) else 0
            z[:, A] += x[S]
            w += alpha * (R + gamma * (not terminal) * best(Q, S2) - Q[S, A]) * z
        yield w

"""The policy-gradient boxes of chapter 13. Each yields θ, with V as a last column."""

import numpy as np

from boxes.notation import pi, size
from boxes.recording import ACTIONS, STATES


def grad_ln_pi(theta, s, a):
    gradient = np.zeros_like(theta)
    gradient[s, a] = 1
    for b, p in pi(theta, s, temperature=1).items():
        gradient[s, b] -= p
    return gradient


def normalized(delta, mean_square, s, n):
    mean_square[s] += (delta**2 - mean_square[s]) / min(n, 100)
    return delta / np.sqrt(mean_square[s]) if mean_square[s] else 0


def reinforce(
    episodes, V, gamma, alpha=None, value_alpha=None, baseline=True, discount_updates=False
):
    theta, N, mean_square = np.zeros((STATES, ACTIONS)), np.zeros(STATES), np.zeros(STATES)
    for episode in episodes:
        rewards = [step.R for step in episode] + [0 if episode[-1].terminal else V[episode[-1].S2]]
        for t, (S, A, *_) in enumerate(episode):
            G = sum(gamma**k * R for k, R in enumerate(rewards[t:]))
            N[S] += 1
            if N[S] == 1 and value_alpha is None:
                V[S] = G
            delta = G - V[S] if baseline else G
            V[S] += size(value_alpha, N[S]) * (G - V[S])
            step = alpha * delta if alpha else 0.02 * normalized(delta, mean_square, S, N[S])
            theta += step * (gamma**t if discount_updates else 1) * grad_ln_pi(theta, S, A)
        yield np.column_stack([theta, V])


def actor_critic(episodes, V, gamma, alpha=None, value_alpha=None, discount_updates=False):
    theta, N, mean_square = np.zeros((STATES, ACTIONS)), np.zeros(STATES), np.zeros(STATES)
    for episode in episodes:
        for t, (S, A, R, S2, terminal, *_) in enumerate(episode):
            delta = R + gamma * (0 if terminal else V[S2]) - V[S]
            N[S] += 1
            V[S] += size(value_alpha, N[S]) * delta
            step = alpha * delta if alpha else 0.01 * normalized(delta, mean_square, S, N[S])
            theta += step * (gamma**t if discount_updates else 1) * grad_ln_pi(theta, S, A)
        yield np.column_stack([theta, V])

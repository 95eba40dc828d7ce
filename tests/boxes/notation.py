"""What the boxes take for granted: maxima, policies, draws and step sizes."""

import numpy as np

from boxes.recording import ACTIONS, LEGAL


def actions(s):
    return [a for a in range(ACTIONS) if LEGAL[s, a]]


def best(Q, s):
    return max(Q[s, a] for a in actions(s))


def argmax(Q, s):
    return [a for a in actions(s) if Q[s, a] == best(Q, s)]


def pi(Q, s, epsilon=0.0, temperature=None):
    """The ε-greedy or softmax probability of each legal action. Tied actions share equally."""
    if temperature is not None:
        total = sum(np.exp(Q[s, a] / temperature) for a in actions(s))
        return {a: np.exp(Q[s, a] / temperature) / total for a in actions(s)}
    greedy = argmax(Q, s)
    return {
        a: epsilon / len(actions(s)) + (1 - epsilon) * (a in greedy) / len(greedy)
        for a in actions(s)
    }


def expectation(Q, s, **exploring):
    return sum(p * Q[s, a] for a, p in pi(Q, s, **exploring).items())


def one_of(items, rng):
    return items[int(rng.random() * len(items))]


def greedy_action(Q, s, rng):
    tied = argmax(Q, s)
    return one_of(tied, rng) if len(tied) > 1 else tied[0]


def next_action(Q, episode, t, epsilon):
    """Choose A′ ε-greedily at step t. If the episode went on, the agent must have taken it."""
    s, rng = episode[t].S2, episode[t].rng
    chosen = one_of(actions(s), rng) if rng.random() < epsilon else greedy_action(Q, s, rng)
    assert t + 1 == len(episode) or chosen == episode[t + 1].A
    return chosen


def size(alpha, visits):
    """The step size: a constant, or by default 1 / visits^0.6."""
    return max(visits, 1) ** -0.6 if alpha is None else alpha

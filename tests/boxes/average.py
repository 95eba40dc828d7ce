"""Differential control (§10.3, and Wan, Naik & Sutton, 2021). An ending leads to the next start."""

from boxes.notation import best, next_action, size


def differential(episodes, Q, alpha, beta, next_value, start_value):
    mean, ending = 0, None

    def update(step, following, N):
        nonlocal mean
        S, A, R = step[:3]
        delta = R - mean + following - Q[S, A]
        mean += beta(size(alpha, N[S, A])) * delta
        Q[S, A] += size(alpha, N[S, A]) * delta

    for episode in episodes:
        if ending:
            update(ending, start_value(episode[0]), episode[0].visits)
        ending = episode[-1] if episode[-1].terminal else None
        for t, step in enumerate(episode):
            if not step.terminal:
                update(step, next_value(episode, t), step.visits)
        yield [*Q.ravel(), mean]


def differential_sarsa(episodes, Q, epsilon, alpha=None, beta=None):
    return differential(
        episodes,
        Q,
        alpha,
        beta=lambda alpha: alpha / 10 if beta is None else beta,
        next_value=lambda episode, t: Q[episode[t].S2, next_action(Q, episode, t, epsilon)],
        start_value=lambda first: Q[first.S, first.A],
    )


def differential_q_learning(episodes, Q, alpha=None, eta=0.1, **_):
    return differential(
        episodes,
        Q,
        alpha,
        beta=lambda alpha: eta * alpha,
        next_value=lambda episode, t: best(Q, episode[t].S2),
        start_value=lambda first: best(Q, first.S),
    )

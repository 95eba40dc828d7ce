"""Planning with a learned model (chapter 8), and replay."""

import math

import numpy as np

from boxes.notation import actions, best, one_of, size


def predicted(tries, kind):
    """A list of (probability, R, S′, terminal), from a pair's list of (R, S′, terminal)."""
    if kind == "latest":
        return [(1, *tries[-1])]
    outcomes = [tried[1:] for tried in tries]
    n, k = len(outcomes), outcomes.count(outcomes[-1])
    if outcomes[-k:] == [outcomes[-1]] * k and k >= 5 and math.comb(n, k) > 10**6:
        tries = tries[-k:]
    rewards = {}
    for R, *outcome in tries:
        rewards.setdefault(tuple(outcome), []).append(R)
    return [(len(Rs) / len(tries), sum(Rs) / len(Rs), *outcome) for outcome, Rs in rewards.items()]


class Model(dict):
    """Model(S, A), as a list of predicted outcomes."""

    def __init__(self, kind):
        self.kind, self.tries = kind, {}

    def add(self, S, A, R, S2, terminal):
        self.tries.setdefault((S, A), []).append((R, S2, terminal))
        self[S, A] = predicted(self.tries[S, A], self.kind)

    def states(self):
        return list(dict.fromkeys(s for s, _ in self))


def target(Q, gamma, outcomes):
    return sum(p * (R + gamma * (not terminal) * best(Q, S2)) for p, R, S2, terminal in outcomes)


def dyna_q(episodes, Q, gamma, alpha=None, planning_steps=10, model="counts", **_):
    model = Model(model)
    for episode in episodes:
        for S, A, R, S2, terminal, N, _, rng in episode:
            Q[S, A] += size(alpha, N[S, A]) * (R + gamma * (not terminal) * best(Q, S2) - Q[S, A])
            model.add(S, A, R, S2, terminal)
            for _ in range(planning_steps):
                s = one_of(model.states(), rng)
                a = one_of([a for a in actions(s) if (s, a) in model], rng)
                Q[s, a] += size(alpha, N[s, a]) * (target(Q, gamma, model[s, a]) - Q[s, a])
        yield Q


def dyna_q_plus(episodes, Q, gamma, alpha=None, planning_steps=50, model="counts", kappa=None, **_):
    """Yield the table without bonuses, and the book's."""
    kappa = 0.02 * (1 - gamma) if kappa is None else kappa
    model, plain, tau = Model(model), Q.copy(), np.zeros_like(Q)
    for episode in episodes:
        for S, A, R, S2, terminal, N, _, rng in episode:
            for table in (plain, Q):
                error = R + gamma * (not terminal) * best(table, S2) - table[S, A]
                table[S, A] += size(alpha, N[S, A]) * error
            model.add(S, A, R, S2, terminal)
            tau += 1
            tau[S, A] = 0
            for _ in range(planning_steps):
                s = one_of(model.states(), rng)
                a = one_of(actions(s), rng)
                step, bonus = size(alpha, N[s, a]), kappa * math.sqrt(tau[s, a])
                outcomes = model.get((s, a), [(1, 0, s, False)])
                Q[s, a] += step * (bonus + target(Q, gamma, outcomes) - Q[s, a])
                if (s, a) in model:
                    plain[s, a] += step * (target(plain, gamma, outcomes) - plain[s, a])
        yield plain, Q


def prioritized_sweeping(
    episodes, Q, gamma, alpha, planning_steps=10, model="counts", theta=1e-6, **_
):
    """The predecessors of a state are all the pairs that have been seen to lead to it."""
    model, queue, predecessors = Model(model), {}, {}

    def consider(pair):
        P = abs(target(Q, gamma, model[pair]) - Q[pair])
        if theta < P:
            queue[pair] = max(P, queue.get(pair, 0))

    for episode in episodes:
        for S, A, R, S2, terminal, *_ in episode:
            model.add(S, A, R, S2, terminal)
            if not terminal:
                predecessors.setdefault(S2, set()).add((S, A))
            consider((S, A))
            for _ in range(planning_steps):
                if not queue:
                    break
                s, a = max(queue, key=queue.get)
                P = queue.pop((s, a))
                assert P - max(queue.values(), default=0) > 1e-13, "the order of ties is open"
                Q[s, a] += alpha * (target(Q, gamma, model[s, a]) - Q[s, a])
                for pair in predecessors.get(s, ()):
                    consider(pair)
        yield Q


def replay_q_learning(
    episodes, Q, gamma, alpha=None, replays=10, capacity=100_000, priority=0, **_
):
    if priority:
        yield from prioritized_replay(episodes, Q, gamma, alpha, replays, capacity, priority)
        return
    memory, t = {}, 0
    for episode in episodes:
        for step in episode:
            memory[t % capacity] = step
            t += 1
            drawn = [one_of(memory, step.planning_rng) for _ in range(replays)]
            for S, A, R, S2, terminal, *_ in [step, *drawn]:
                error = R + gamma * (not terminal) * best(Q, S2) - Q[S, A]
                Q[S, A] += size(alpha, step.visits[S, A]) * error
        yield Q


def prioritized_replay(episodes, Q, gamma, alpha, replays, capacity, priority):
    memory, p, t = {}, {}, 0
    for episode in episodes:
        for step in episode:
            j = t % capacity
            memory[j] = step
            t += 1
            for replay in range(replays + 1):
                w = 1
                if replay:
                    sums = np.cumsum(list(p.values()))
                    j = np.searchsorted(sums, step.planning_rng.random() * sums[-1], "right")
                    w = np.mean([p[i] for i in p if memory[i][:2] == memory[j][:2]]) / p[j]
                S, A, R, S2, terminal, *_ = memory[j]
                delta = R + gamma * (not terminal) * best(Q, S2) - Q[S, A]
                Q[S, A] += min(1, w * size(alpha, step.visits[S, A])) * delta
                p[j] = (abs(delta) + 1e-6) ** priority
        yield Q

"""Mistakes in what the next state adds to a target."""

import math

import numpy as np

from tabgym.grading.checking.methods import waits_for_the_end
from tabgym.grading.checking.subject import PATIENCE, Mistake, Probe, Subject, alike, step

TARGET = "The target is reward + gamma * the value of next_obs."
# A longer chain is slow to learn, so a discount very near 1 cannot be told from none.
LONGEST_CHAIN = 7


def next_value(subject: Subject) -> Mistake | None:
    """Each of these takes for granted that those before it have passed."""
    checks = _own_state, _future, _reward, _discount, _best_action, _exact_value, _time_out
    return next(filter(None, (check(subject) for check in checks)), None)


def _own_state(subject: Subject) -> Mistake | None:
    if subject.values_above(Probe(step(-3, 1), [alike(0)]), -6):
        return None
    return Mistake(
        "Q(s) for Q(s')",
        "In a small world, an action costs 3 and leads to a state where nothing is paid. The agent "
        f"would rather pay 6, as if it came back to the same state. {TARGET}",
    )


def _future(subject: Subject) -> Mistake | None:
    probe = Probe(step(0, 1), [alike(-10)])
    world_is = "In a small world, a free action leads to a state where every action costs 10."
    if not subject.values_above(probe, -14):
        return Mistake(
            "next value too large",
            f"{world_is} The agent would rather pay 14. Count one action's value there, not their "
            "sum, multiply it by gamma, and add the reward of this step, not of the next.",
        )
    if subject.values_below(probe, -3.5):
        return None
    if subject.prefers(probe, 4):
        return Mistake("next value subtracted", f"{world_is} The agent prefers it to 4. {TARGET}")
    if subject.prefers(Probe(step(0, 1), [alike(10)]), 3.5):
        return Mistake(
            "negative next values ignored",
            f"{world_is} The agent prefers it to a cost of 3.5, though it does see gains ahead. "
            "Take the max over the actions of next_obs alone, and do not start it from 0.",
        )
    return Mistake(
        "next value ignored",
        f"{world_is} The agent prefers it to a cost of 3.5. {TARGET} That is a value, and not an "
        "action as argmax or the max of a dict's keys gives. It is left out only if terminated. "
        "Check too that gamma and alpha have not changed places.",
    )


def _reward(subject: Subject) -> Mistake | None:
    if not (subject.is_plain and (gamma := subject.gamma) and gamma < 0.96):
        return None
    wrong = np.array([-4 * gamma - 10, -14 * gamma])
    if subject.passes(lambda patience: not (abs(subject.two_steps(patience) - wrong) < 0.02).any()):
        return None
    return Mistake("gamma on the reward", f"{_two_step_account(subject, gamma)} {TARGET}")


def _exact_value(subject: Subject) -> Mistake | None:
    if not (subject.is_plain and subject.value_names and (gamma := subject.gamma)):
        return None
    if subject.passes(lambda patience: abs(subject.two_steps(patience) + 4 + 10 * gamma) < 0.4):
        return None
    return Mistake("wrong values", f"{_two_step_account(subject, gamma)} {TARGET}")


def _two_step_account(subject: Subject, gamma: float) -> str:
    return (
        f"In a small world, a cost of 4 is followed by one of 10. At gamma = {gamma:g} that is "
        f"worth {-4 - 10 * gamma:.3g}, but the agent learns {subject.two_steps(PATIENCE):.3g}."
    )


def _discount(subject: Subject) -> Mistake | None:
    if not (gamma := subject.gamma):
        return None
    steps = 1 if gamma == 1 else min(LONGEST_CHAIN, round(math.log(0.5, gamma)))
    probe = Probe(step(0, 1), [*(alike(0, s + 2) for s in range(steps - 1)), alike(-10)])
    cost = 10 * gamma**steps
    account = (
        f"In a small world, a cost of 10 comes {steps} steps after a free action. At gamma = "
        f"{gamma:g} that is like a cost of {cost:.3g} now, but the agent"
    )
    if not subject.values_below(probe, -0.72 * cost):
        return Mistake(
            "too much discounting",
            f"{account} prefers it to {0.72 * cost:.3g}. Multiply by gamma once for each step.",
        )
    if 1.28 * cost > 9.5 or subject.values_above(probe, -1.28 * cost):
        return None
    if subject.prefers(probe, -9.85):
        return Mistake(
            "too little discounting",
            f"{account} would rather pay {1.28 * cost:.3g}. Use the gamma that it is given.",
        )
    return Mistake("no gamma", f"{account} would rather pay 9.85. {TARGET} Mind the brackets.")


def _best_action(subject: Subject) -> Mistake | None:
    gamma, fork = subject.gamma or 0.9, [step(-10), step(-10), step(0)]
    probe, offer = Probe(step(0, 1), [fork]), -4.8 * gamma

    def trial(patience: float) -> bool:
        # Sarsa's value is noisy, and after a dip below the offer it is seldom tried again. So its
        # table is read where the offer is too poor to take, or else a few choices count.
        has_table = subject.is_plain and bool(subject.value_names)
        run = subject.train(probe.beside(-40 if has_table else offer), patience, glances=40)
        states, actions = run.steps[len(run.steps) // 2 :].T
        if patience > 1 and (actions[states == 1] != 2).mean() > 0.33:
            return True  # An agent that explores so much may rightly expect to pay.
        if has_table:
            # After a short run, values that are too low have not fallen all the way.
            return bool(run.values[0, probe.action] > offer * (1 if patience > 1 else 0.7))
        return bool(run.votes[0, probe.action] >= 5)

    # A rollout is meant to value a state by some other policy.
    if subject.is_searcher or subject.passes(trial):
        return None
    account = (
        "In a small world, a free action leads to a state where one action is free and two cost "
        f"10. The agent would rather pay {-offer:.2g}, as if it valued that state by"
    )
    fix = "Use the max for Q-learning, or the action that it takes there for Sarsa."
    if subject.prefers(probe._replace(action=2), offer):
        return Mistake("the same action", f"{account} the action that it has just taken. {fix}")
    if subject.prefers(probe, -8.8 * gamma):
        return Mistake("mean for max", f"{account} the mean of its actions, or a random one. {fix}")
    return Mistake("min for max", f"{account} its worst action, or a fixed one. {fix}")


def treats_time_outs_rightly(subject: Subject) -> bool:
    """Whether it looks ahead from the last step of an episode that was only cut short."""
    return subject.values_below(Probe(step(-1, 1), [alike(-10)], limit=1), -4)


def _time_out(subject: Subject) -> Mistake | None:
    # Monte Carlo has no estimates to look ahead by.
    if treats_time_outs_rightly(subject) or waits_for_the_end(subject):
        return None
    return Mistake(
        "time-out taken for an ending",
        "In a small world with a time limit of 1, an action costs 1 and leads to a state where "
        "every action costs 10. The agent prefers it to a cost of 4. When an episode is only "
        "truncated, bootstrap from next_obs.",
    )

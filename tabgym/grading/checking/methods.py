"""Tell Q-learning, Sarsa, Expected Sarsa and Monte Carlo apart, by single updates of new agents.

The rewards are chosen so that Q-learning's error is exactly 0, whatever the step size or the
schedule. Whether a value moves then says what its target was.
"""

from typing import NamedTuple

import numpy as np

from tabgym.grading.checking.subject import ACTIONS, Mistake, Subject, alike, world

METHODS = {
    "q-learning": "Q-learning",
    "sarsa": "Sarsa",
    "expected-sarsa": "Expected Sarsa",
    "monte-carlo": "Monte Carlo",
}
REDRAWING = "Sarsa that draws its next action twice"
TARGETS = {
    "Q-learning": "the next state's best action",
    "Sarsa": "the action that is taken next",
    "Expected Sarsa": "the mean over the actions that it might take next",
    "Monte Carlo": "the rewards of the whole episode",
    REDRAWING: "an action that it draws for the next state",
    "a method of several steps": "the rewards of later steps",
}
TRIALS, FIRST, SECOND, LAST = 80, 0, 1, 2


class Trial(NamedTuple):
    """Whether the first step's value moved, and whether the second step's action was greedy."""

    moved: bool
    was_greedy: bool


def method(subject: Subject) -> Mistake | None:
    """Its target must be that of the method that was asked for."""
    if subject.method is None or not (found := methods_of(subject)):
        return None
    wanted = METHODS[subject.method]
    if wanted in found or (wanted, found) == ("Sarsa", [REDRAWING]):
        return None
    name = "Sarsa" if found == [REDRAWING] else found[0]
    return Mistake(
        f"{name} for {wanted}",
        f"In a world of two steps, the first step's value followed {TARGETS[found[0]]}. In "
        f"{wanted} it follows {TARGETS[wanted]}.",
    )


def can_be_told(subject: Subject) -> bool:
    """Telling its method takes one readable table and a known γ."""
    return len(subject.value_names) == 1 and subject.gamma is not None


def methods_of(subject: Subject) -> list[str]:
    """The methods that it cannot be told from, if there is any telling."""
    if not can_be_told(subject):
        return []
    if any(_trial(subject, surprise=50).moved for _ in range(3)):
        return ["Monte Carlo" if waits_for_the_end(subject) else "a method of several steps"]
    moved, was_greedy = np.transpose([_trial(subject, surprise=0) for _ in range(TRIALS)])
    if not moved.any():
        return ["Q-learning", "Sarsa", "Expected Sarsa"] if was_greedy.all() else ["Q-learning"]
    if moved.all():
        return ["Expected Sarsa"]
    return ["Sarsa" if (moved != was_greedy).all() else REDRAWING]


def _trial(subject: Subject, surprise: float) -> Trial:
    """Teach it a little about a second state, and then lead it there from a first."""
    agent, gamma = subject.build(env := world([alike(0)] * 2)), subject.gamma or 1

    def values(state: int) -> list[float]:
        q = subject.values(agent, env)
        return [0.0] * ACTIONS if q is None else [float(x) for x in q[state]]

    for _ in range(ACTIONS):
        action = agent.act(SECOND)
        agent.update(SECOND, action, -1.0 - 3 * int(action), LAST, True, False)
    action = agent.act(FIRST)
    old, ahead = values(FIRST)[action], values(SECOND)
    agent.update(FIRST, action, old - gamma * max(ahead), SECOND, False, False)
    following = agent.act(SECOND)
    agent.update(SECOND, following, ahead[following] + surprise, LAST, True, False)
    change, rounding = values(FIRST)[action] - old, 1e-6 * (abs(old) + max(map(abs, ahead)))
    # No target from the table is above the best, so only a later reward can raise the value.
    moved = change > rounding if surprise else abs(change) > rounding
    return Trial(moved, ahead[following] == max(ahead))


def waits_for_the_end(subject: Subject) -> bool:
    """Whether it learns nothing until an episode ends."""
    if not subject.value_names:
        return subject.method == "monte-carlo"
    agent = subject.build(env := world([alike(0)] * 2))
    for count in range(200):
        agent.update(count % 2, agent.act(count % 2), -1000.0, 1 - count % 2, False, False)
    q = subject.values(agent, env)
    return q is None or bool(q.min() > -100)

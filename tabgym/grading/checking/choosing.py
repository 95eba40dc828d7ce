"""Mistakes that show in single choices, with no future to think of."""

from collections.abc import Callable

import numpy as np

from tabgym.agents import Agent
from tabgym.grading.checking.subject import (
    ACTIONS,
    END,
    EPISODES,
    PATIENCE,
    SETTINGS,
    Mistake,
    Probe,
    Row,
    Run,
    Subject,
    alike,
    step,
    world,
)
from tabgym.mdp import MDP
from tabgym.support.aliases import Floats

# What each action costs in each state of the first world.
COSTS = np.array(
    [np.roll([1.0, 2.0, 3.0], state) + state / 4 for state in (0, 2, 1, 1, 0, 2, 2, 0, 1)]
)
IN_THE_FIRST_WORLD = f"In a world of {len(COSTS)} states, each action has its own cost and ends."
# For each mistake, a world in which it does no harm: the costs, and whether a step ends.
EASIER_WORLDS = {
    "no update at an ending": (
        COSTS,
        False,
        "the step does not end the episode. Learn from the last step too.",
    ),
    "rounded values": (COSTS * 100, True, "the costs are large. Keep floats, not integers."),
    "clipped rewards": (COSTS / 10, True, "the costs are below 1. Use each reward as it is."),
    "mixed-up states": (
        COSTS[1:2],
        True,
        "there is one state. Keep a separate row for each state, which [[0] * n] * m does not.",
    ),
}


def _choices(costs: Floats, ends: bool = True) -> list[Row]:
    rows: list[Row] = [[step(-cost, END if ends else len(costs)) for cost in row] for row in costs]
    return rows if ends else [*rows, alike(0)]


def _learns(subject: Subject, costs: Floats, ends: bool = True) -> Callable[[float], bool]:
    def trial(patience: float) -> bool:
        votes = subject.train(world(_choices(costs, ends)), patience).votes[: len(costs)]
        return bool((votes.argmax(axis=1) == costs.argmin(axis=1)).all())

    return trial


def learning(subject: Subject) -> Mistake | None:
    """It must come to take the cheapest action, and any table must hold what that costs."""
    if not subject.passes(_learns(subject, COSTS)):
        return _why_it_fails(subject)
    if subject.is_average or not (subject.is_plain and subject.value_names):
        return None
    if subject.passes(
        lambda patience: abs(_ratio(subject, _first_run(subject, patience)) - 1) < 0.03
    ):
        return _overshooting(subject)
    return through_ending(subject) or _wrong_values(subject, _first_run(subject, PATIENCE))


def _overshooting(subject: Subject) -> Mistake | None:
    """The values of the dearer actions must lie between their starts and their rewards too."""
    env = world(_choices(COSTS[:1]))
    start, learned = subject.values(subject.build(env), env), subject.train(env, PATIENCE).values
    if start is None or learned[0].min() > 2 * min(start[0].min(), -COSTS[0].max()):
        return None
    return Mistake(
        "values that grow without limit",
        f"In a one-state world no action costs more than {COSTS[0].max():g}, but it values one at "
        f"{learned[0].min():.3g}. Subtract the old value of the action that was taken.",
    )


def _first_run(subject: Subject, patience: float) -> Run:
    return subject.train(world(_choices(COSTS)), patience)


def _ratio(subject: Subject, run: Run) -> float:
    """What its table has for the cheapest actions, as a multiple of their true values."""
    q = subject.values(run.agent, run.env)
    cheapest = range(len(COSTS)), COSTS.argmin(axis=1)
    return np.nan if q is None else float(np.median(q[cheapest] / -COSTS[cheapest]))


def _why_it_fails(subject: Subject) -> Mistake:
    run = _first_run(subject, PATIENCE)
    ratio, world_is = _ratio(subject, run), IN_THE_FIRST_WORLD
    if abs(ratio - 1) < 0.03 and (run.votes.argmax(axis=1) == COSTS.argmax(axis=1)).all():
        return Mistake(
            "choosing the worst action",
            f"{world_is} Its values are right, but it takes the dearest. Use argmax, not argmin.",
        )
    is_stuck = not (abs(ratio) > 5 or ratio < 0)
    for name, (costs, ends, account) in EASIER_WORLDS.items() if is_stuck else ():
        if all(map(_learns(subject, costs, ends), [PATIENCE / 2] * 3)):
            return Mistake(name, f"{world_is} It learns the cheapest only if {account}")
    return _wrong_values(subject, run)


def _wrong_values(subject: Subject, run: Run) -> Mistake:
    ratio, has_table = _ratio(subject, run), subject.values(run.agent, run.env) is not None
    alpha = subject.options.get(subject.chosen.get("alpha", "alpha"), SETTINGS["alpha"])
    rule = "Q(S, A) += alpha * (target - Q(S, A))"
    found = f"{IN_THE_FIRST_WORLD} It values the cheapest at {ratio:.3g} times its reward."
    if has_table and not abs(ratio) < 5:
        return Mistake(
            "values that grow without limit",
            f"{found} Check the signs in {rule}, and that the old value is subtracted.",
        )
    if ratio < -0.1 or (run.votes.argmax(axis=1) == COSTS.argmax(axis=1)).all():
        return Mistake(
            "wrong sign",
            f"{IN_THE_FIRST_WORLD} It takes the dearest. Add the reward as it is, and maximise.",
        )
    if subject.gamma and abs(ratio - subject.gamma) < 0.02:
        return Mistake("gamma on the reward", f"{found} Discount only the next state's value.")
    if isinstance(alpha, float) and any(
        abs(ratio / x - 1) < 0.02 for x in (alpha, alpha / (1 + alpha))
    ):
        return Mistake("overwritten values", f"{found} Add to the old value: {rule}, not =.")
    if ratio > 0.2 and (run.votes.argmax(axis=1) == COSTS.argmin(axis=1)).all():
        fix = f"Use {rule}, and carry no step over from one episode into the next."
        return Mistake("wrong values", f"{found} {fix}")
    failure = f"After {EPISODES * PATIENCE:,} episodes in each, it has not learned the costs."
    return Mistake(
        "failure to learn",
        f"{IN_THE_FIRST_WORLD} {failure} Update only the state and action of the step, by {rule}, "
        "keep the values, and act on those of the present state. If it is only slow, pass "
        "check_agent a larger alpha.",
    )


def through_ending(subject: Subject) -> Mistake | None:
    """Nothing follows an ending, whatever the last observation is."""
    if subject.values_above(Probe([(1.0, 1, -1.0, True)], [alike(-6)]), -2.5):
        return None
    return Mistake(
        "bootstrapping through an ending",
        "In a small world, an action costs 1 and ends, on an observation that is dear in other "
        "episodes, as sticking can in blackjack. The agent would rather pay 2.5. When an episode "
        "is terminated, the target is the reward alone.",
    )


def sharing(subject: Subject) -> Mistake | None:
    """A new agent must know nothing."""
    env = _first_run(subject, 1).env
    new = subject.build(env)
    answers = [new.act(state, greedy=True) for state in range(len(COSTS))]
    if subject.is_searcher or (answers != COSTS.argmin(axis=1)).any():
        return None
    return Mistake(
        "values shared between agents",
        f"{IN_THE_FIRST_WORLD} A new agent knew what another had learned. Make the table in "
        "__init__, not in the class or as a default argument.",
    )


def evaluation(subject: Subject) -> Mistake | None:
    """With greedy=True it must neither explore nor learn."""
    agent, env, *_ = _first_run(subject, 1)
    before = subject.values(agent, env)
    answers = np.array([[agent.act(s, greedy=True) for s in range(len(COSTS))] for _ in range(60)])
    if not np.array_equal(before, subject.values(agent, env)):  # type: ignore[arg-type]
        return Mistake(
            "learning during evaluation",
            f"{IN_THE_FIRST_WORLD} act(obs, greedy=True) changed its values. Learn only in update.",
        )
    declares = (
        hasattr(agent, "action_probabilities") or getattr(type(agent), "act", None) is Agent.act
    )
    has_ties = before is not None and (before == before.max(axis=1, keepdims=True))[
        :-1
    ].sum() > len(COSTS)
    if subject.is_plain and not (declares or has_ties) and (answers != answers[0]).any():
        return Mistake(
            "exploring when greedy",
            f"{IN_THE_FIRST_WORLD} act(obs, greedy=True) sometimes took a dearer action. Explore "
            "only if greedy is false.",
        )
    return None


def tried_later(subject: Subject, reward: float) -> list[bool]:
    """Which of four equal actions new agents turn to, or nearly always begin with."""
    env, firsts, later = world([[step(reward)] * 4]), [], set()
    # Agents whose seed is fixed in their code all begin alike, so the last run is long.
    for steps in [40] * 60 + [2000]:
        first, *rest = subject.train(env, steps / EPISODES, glances=0).steps[:, 1].tolist()
        firsts.append(first)
        later |= set(rest) - {first}
        if len(later) == 4 or (len(later) == 3 and firsts == [first] * 10):
            return [True] * 4
    return [a in later or (bool(later) and 2 * firsts.count(a) > len(firsts)) for a in range(4)]


def exploring(subject: Subject) -> Mistake | None:
    """It must try every action, but mostly take the best."""
    if "epsilon" in subject.options and "epsilon" not in subject.chosen:
        return None  # How much it explores is the caller's doing.
    world_is = "In a one-state world whose four actions all pay the same"
    if not any(tried := tried_later(subject, 0.01)):
        return Mistake(
            "no exploring",
            f"{world_is}, it only ever repeated its first. Take a random action with chance "
            "epsilon, and do not let epsilon fall to 0 at once.",
        )
    if not all(tried):
        return Mistake(
            "an action never explored",
            f"{world_is}, it never turned to action {tried.index(False)}. Draw from them all.",
        )
    if subject.is_ours and not subject.is_plain:
        return None  # Some explore for as long as they learn, and report a policy apart.
    env = world([[step(-9), step(-1), step(-5)]])
    for patience in (2, 20, 200):
        best = subject.train(env, patience, glances=0, epsilon=0.05).steps[:, 1] == 1
        _, early, _, late = (part.mean() for part in np.array_split(best, 4))
        enough = 0.7 + 0.3 / patience if "epsilon" in subject.chosen else 0.6
        # A slow schedule is still changing.
        if late > enough or (patience == 200 and late > early + 0.03):
            return None
    return Mistake(
        "too much exploring",
        f"In a one-state world it took the best of {ACTIONS} actions in only {late:.0%} of its "
        "steps, long after it had learned. Explore when a uniform random number is below "
        "epsilon, not above.",
    )


def next_action(subject: Subject) -> Mistake | None:
    """It must act as well in a state that it has come to as in one where it starts."""
    env = Probe(step(0, 1), [[step(-9), step(-9), step(-1)]]).beside(-20)

    def trial(patience: float) -> bool:
        steps = subject.train(env, 2 * patience, glances=0).steps
        before, (states, actions) = steps[len(steps) // 2 - 1 : -1], steps[len(steps) // 2 :].T
        has_come = (before == (0, 1)).all(axis=1)
        come, started = actions[has_come] == 2, actions[(states == 1) & ~has_come] == 2
        return not come.size or bool(come.mean() > started.mean() - 0.3)

    if subject.passes(trial):
        return None
    return Mistake(
        "next action from the wrong state",
        "In a world of two steps, it takes the second state's best action if it starts there, but "
        "not if it comes there. Choose the next action by the values of next_obs.",
    )


def first_action(subject: Subject) -> Mistake | None:
    """It must act as well where an episode starts, wherever the last one was cut short."""
    costs = (1, 9, 9), (9, 9, 1)
    env = world([[step(-cost, 0) for cost in row] for row in costs], limit=1)

    def trial(patience: float) -> bool:
        states, actions = np.array_split(subject.train(env, patience, glances=0).steps, 2)[1].T
        there, elsewhere = actions[states == 0] == 0, actions[states == 1] == 2
        is_stale = (actions[states == 1] == 0).mean() > 0.5
        return not is_stale or bool(elsewhere.mean() > there.mean() - 0.3)

    if subject.passes(trial):
        return None
    return Mistake(
        "action kept from the last episode",
        "In a world with a time limit of 1, it begins an episode with the best action of the state "
        "in which the last one stopped. Drop the next action when terminated or truncated.",
    )


def averaging(subject: Subject) -> Mistake | None:
    """One bad outcome must not outweigh all the others."""
    gamble = Probe([(0.8, END, 0.0, True), (0.2, END, -10.0, True)])

    def trial(patience: float) -> bool:
        # One that keeps only the last outcome still prefers the gamble more than half the time.
        votes = subject.train(gamble.beside(-6), 2 * patience, glances=100).votes[0]
        return bool(votes[gamble.action] >= 85)

    if "alpha" not in subject.chosen or subject.passes(trial):
        return None
    return Mistake(
        "no averaging",
        "In a one-state world, an action costs 10 one time in five and otherwise nothing, so 2 on "
        f"average. With alpha = {SETTINGS['alpha']} the agent would often rather pay 6. Move a "
        "value only the share alpha of the way to its target.",
    )


def masks(subject: Subject) -> Mistake | None:
    """If it takes a mask, it must obey it."""
    # The actions that are never tried keep their initial values, and so look the best.
    env = MDP.from_dict([[[], [(1, 1, -1.0, True)], [(1, 1, -2.0, True)], []], []]).to_env()
    agent = subject.build(env)
    for count in range(400):
        greedy, mask = count % 2 == 1, env.reset(seed=count)[1]["action_mask"]
        action = agent.act(0, mask=mask.copy(), greedy=greedy)
        if not mask[action]:
            return Mistake(
                "ignored masks",
                f"In a one-state world whose mask is {mask.tolist()}, act(obs, mask, {greedy=}) "
                f"chose action {action}. Choose only among the actions that the mask allows, which "
                "in a subclass are those of self.legal[state].",
            )
        if not greedy:
            next_obs, reward, *_ = env.step(action)
            agent.update(0, action, reward, next_obs, True, False)
    onward, ending = [(1, 1, -1.0, False)], [(1, 2, -1.0, True)]
    env = MDP.from_dict([[onward, onward, []], [[], ending, ending], []]).to_env()
    states, actions = subject.train(env, glances=0).steps.T
    if (actions[states == 1] == 0).any():
        return Mistake(
            "ignored masks",
            "In a world of two steps, its second action was one that the mask forbids. Choose the "
            "next action within next_mask, which update is passed if it takes that keyword.",
        )
    return None

"""Homework as students write it: right in many styles, and with one mistake each."""

import random
from collections import Counter, defaultdict

import numpy as np

from tabgym.agents import Control

TEMPLATE = """
class Homework:
    def __init__(self, observation_space, action_space, alpha=0.1, gamma=0.99, epsilon=0.1,
                 seed=None):
        self.n = action_space.n
        self.Q = np.zeros((observation_space.n, self.n))
        self.alpha, self.gamma, self.epsilon = alpha, gamma, epsilon
        self.rng, self.kept = np.random.default_rng(seed), None

    def choose(self, s, greedy=False):
        if not greedy and self.rng.random() < self.epsilon:
            return int(self.rng.integers(self.n))
        return int(self.rng.choice(np.flatnonzero(self.Q[s] == np.max(self.Q[s]))))

    def act(self, s, greedy=False):
        if self.kept is not None and not greedy:
            return self.kept
        return self.choose(s, greedy)

    def update(self, s, a, r, s2, terminated, truncated):
        AHEAD
        target = r if terminated else r + self.gamma * ahead
        self.Q[s][a] += self.alpha * (target - self.Q[s][a])
"""
AHEAD = {
    "q-learning": "ahead = np.max(self.Q[s2])",
    "sarsa": """a2 = self.choose(s2)
        ahead = self.Q[s2][a2]
        self.kept = None if terminated or truncated else a2""",
    "expected-sarsa": "ahead = (1 - self.epsilon) * max(self.Q[s2]) + "
    "self.epsilon * self.Q[s2].mean()",
}
RULE = "self.Q[s][a] += self.alpha * (target - self.Q[s][a])"
ZEROS, MAX = "np.zeros((observation_space.n, self.n))", "ahead = np.max(self.Q[s2])"
TIED = "int(self.rng.choice(np.flatnonzero(self.Q[s] == np.max(self.Q[s]))))"
TARGET = "r if terminated else r + self.gamma * ahead"


def source(method, *edits):
    text = "import numpy as np\nfrom collections import defaultdict\nSHARED = {}\n"
    text += TEMPLATE.replace("AHEAD", AHEAD[method])
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def written(method, *edits):
    exec(source(method, *edits), names := {})
    return names["Homework"]


# Each is (the name that it should get, the text to replace, and what to put there).
IN_BOTH = [
    ("no gamma", "self.gamma * ahead", "ahead"),
    ("gamma on the reward", "r + self.gamma * ahead", "self.gamma * r + ahead"),
    ("gamma on the reward", "r + self.gamma * ahead", "self.gamma * (r + ahead)"),
    ("gamma on the reward", TARGET, "self.gamma * (r + ahead * (not terminated))"),
    ("too much discounting", "self.gamma * ahead", "self.gamma**2 * ahead"),
    ("too little discounting", "self.gamma * ahead", "0.9 * ahead"),
    ("next value ignored", "self.gamma * ahead", "(1 - self.gamma) * ahead"),
    ("next value ignored", TARGET, "r"),
    ("next value ignored", "r if terminated", "r if not terminated"),
    ("next value ignored", "= alpha, gamma, epsilon", "= gamma, alpha, epsilon"),
    ("next value subtracted", "r + self.gamma", "r - self.gamma"),
    ("Q(s) for Q(s')", "self.Q[s2]", "self.Q[s]"),
    ("bootstrapping through an ending", "r if terminated else ", ""),
    ("time-out taken for an ending", "r if terminated", "r if terminated or truncated"),
    ("no update at an ending", RULE, f"if not terminated: {RULE}"),
    ("values that grow without limit", "(target - self.Q[s][a])", "target"),
    ("values that grow without limit", "(target - self.Q[s][a])", "(target + self.Q[s][a])"),
    ("values that grow without limit", "+= self.alpha", "-= self.alpha"),
    ("values that grow without limit", "(target - self.Q[s][a])", "(target - max(self.Q[s]))"),
    ("overwritten values", "+= self.alpha", "= self.alpha"),
    ("overwritten values", "(target - self.Q[s][a])", "target - self.Q[s][a]"),
    ("no averaging", RULE, "self.Q[s][a] = target"),
    ("no averaging", "+= self.alpha", "+= (1 - self.alpha)"),
    ("wrong sign", TARGET, "-r if terminated else -r + self.gamma * ahead"),
    ("clipped rewards", "        target =", "        r = max(-1, min(1, r))\n        target ="),
    ("rounded values", ZEROS, "np.full((observation_space.n, self.n), 0)"),
    ("mixed-up states", ZEROS, "[[0.0] * self.n] * observation_space.n"),
    ("failure to learn", "self.Q[s][a] +=", "self.Q[s] +="),
    ("failure to learn", RULE, RULE.replace("[s]", "[s2]")),
    ("failure to learn", "self.Q[s][a] +=", "new = self.Q[s][a] +"),
    ("choosing the worst action", "== np.max(self.Q[s])", "== np.min(self.Q[s])"),
    ("no exploring", "self.rng.random() < self.epsilon", "False"),
    ("too much exploring", "< self.epsilon", "> self.epsilon"),
    ("too much exploring", "self.rng.random() < self.epsilon", "True"),
    ("too much exploring", "self.rng.random() <", "self.rng.normal() <"),
    ("an action never explored", "integers(self.n)", "integers(self.n - 1)"),
    ("exploring when greedy", "if not greedy and self.rng", "if self.rng"),
    (
        "values shared between agents",
        ZEROS,
        f"SHARED.setdefault((observation_space.n, self.n), {ZEROS})",
    ),
    ("an action that does not exist", "integers(self.n)", "integers(self.n + 1)"),
    ("an error", ZEROS, "np.zeros(observation_space.n)"),
]
WRONG = [(method, *edit) for method in ("q-learning", "sarsa") for edit in IN_BOTH] + [
    ("q-learning", "min for max", MAX, "ahead = np.min(self.Q[s2])"),
    ("q-learning", "mean for max", MAX, "ahead = np.mean(self.Q[s2])"),
    ("q-learning", "next value too large", MAX, "ahead = np.sum(self.Q[s2])"),
    ("q-learning", "next value ignored", MAX, "ahead = np.argmax(self.Q[s2])"),
    ("q-learning", "negative next values ignored", MAX, "ahead = np.max(self.Q)"),
    ("q-learning", "negative next values ignored", MAX, "ahead = max(0, *self.Q[s2])"),
    ("q-learning", "the same action", MAX, "ahead = self.Q[s2][a]"),
    ("q-learning", "Sarsa for Q-learning", MAX, AHEAD["sarsa"]),
    ("q-learning", "Sarsa for Q-learning", MAX, "ahead = self.Q[s2][self.choose(s2)]"),
    ("q-learning", "Expected Sarsa for Q-learning", MAX, AHEAD["expected-sarsa"]),
    ("sarsa", "the same action", "self.Q[s2][a2]", "self.Q[s2][a]"),
    ("sarsa", "Q-learning for Sarsa", "self.Q[s2][a2]", "np.max(self.Q[s2])"),
    ("sarsa", "Q-learning for Sarsa", "self.Q[s2][a2]", "self.Q[s2][self.choose(s2, True)]"),
    ("sarsa", "mean for max", "self.Q[s2][a2]", "self.Q[s2][self.rng.integers(self.n)]"),
    ("sarsa", "next action from the wrong state", "self.choose(s2)", "self.choose(s)"),
    ("sarsa", "action kept from the last episode", "None if terminated or truncated else a2", "a2"),
    (
        "sarsa",
        "action kept from the last episode",
        "terminated or truncated else",
        "terminated else",
    ),
]


class Tutorial:
    """Gymnasium's tutorial's names, a dict, the global generator and a falling epsilon."""

    def __init__(self, observation_space, action_space, learning_rate=0.7, discount_factor=0.95):
        self.q_values = defaultdict(lambda: np.zeros(action_space.n))
        self.lr, self.discount, self.space, self.eps = (
            learning_rate,
            discount_factor,
            action_space,
            1.0,
        )

    def act(self, obs, greedy=False):
        if not greedy and random.random() < self.eps:
            return self.space.sample()
        return int(np.argmax(self.q_values[obs]))

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        future = (not terminated) * np.max(self.q_values[next_obs])
        error = reward + self.discount * future - self.q_values[obs][action]
        self.q_values[obs][action] += self.lr * error
        if terminated or truncated:
            self.eps = max(0.1, self.eps - 1 / 50_000)


class Berkeley:
    """A Counter of pairs, and no NumPy."""

    def __init__(self, observation_space, action_space, alpha=0.5, gamma=1, epsilon=0.5, seed=0):
        self.weights, self.actions = Counter(), range(action_space.n)
        self.alpha, self.gamma, self.epsilon, self.random = (
            alpha,
            gamma,
            epsilon,
            random.Random(seed),
        )

    def value(self, state):
        return max(self.weights[state, action] for action in self.actions)

    def act(self, obs, greedy=False):
        best = [a for a in self.actions if self.weights[obs, a] == self.value(obs)]
        explores = not greedy and self.random.random() < self.epsilon
        return self.random.choice(self.actions if explores else best)

    def update(self, obs, action, reward, next_obs, terminated, truncated):
        sample = reward + (0 if terminated else self.gamma * self.value(next_obs))
        self.weights[obs, action] = (1 - self.alpha) * self.weights[
            obs, action
        ] + self.alpha * sample


class Delayed(written("q-learning")):
    """Sarsa that waits to be told the next action."""

    waiting = None

    def update(self, s, a, r, s2, terminated, truncated):
        if self.waiting:
            self.move(*self.waiting, self.Q[s, a])
        self.waiting = None if terminated or truncated else (s, a, r)
        if not self.waiting:
            self.move(s, a, r, 0 if terminated else self.Q[s2, self.choose(s2)])

    def move(self, s, a, r, ahead):
        self.Q[s, a] += self.alpha * (r + self.gamma * ahead - self.Q[s, a])


class Double(written("q-learning")):
    def __init__(
        self, observation_space, action_space, alpha=0.1, gamma=0.9, epsilon=0.1, seed=None
    ):
        super().__init__(observation_space, action_space, alpha, gamma, epsilon, seed)
        self.one, self.two = self.Q.copy(), self.Q.copy()

    def update(self, s, a, r, s2, terminated, truncated):
        one, two = (self.one, self.two)[:: self.rng.choice([1, -1])]
        ahead = 0 if terminated else two[s2, one[s2].argmax()]
        one[s, a] += self.alpha * (r + self.gamma * ahead - one[s, a])
        self.Q[s] = self.one[s] + self.two[s]


class MonteCarlo(written("q-learning")):
    def __init__(self, observation_space, action_space, gamma=0.9, epsilon=0.1, seed=None):
        super().__init__(observation_space, action_space, None, gamma, epsilon, seed)
        self.episode, self.returns = [], defaultdict(list)

    def update(self, s, a, r, s2, terminated, truncated):
        self.episode.append((s, a, r))
        total = 0
        while self.episode and (terminated or truncated):
            s, a, r = self.episode.pop()
            self.returns[s, a].append(total := r + self.gamma * total)
            self.Q[s, a] += (total - self.Q[s, a]) / len(self.returns[s, a])


class Hidden:
    """Its values cannot be read."""

    def __init__(self, observation_space, action_space, **settings):
        inner = written("q-learning")(observation_space, action_space, **settings)
        self.act, self.update, self.gamma = inner.act, inner.update, inner.gamma


class Subclass(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.move_toward(
            state, action, reward + self.gamma * self.max_value(next_state) * (not terminated)
        )


class Forgetful(Control):
    def learn(self, state, action, reward, next_state, terminated):
        self.move_toward(state, action, reward + self.gamma * self.max_value(next_state))


COUNTING = (
    *("self.n = action_space.n", f"self.n = action_space.n; self.N = {ZEROS}"),
    *(RULE, "self.N[s][a] += 1; self.Q[s][a] += (target - self.Q[s][a]) / self.N[s][a]"),
)
FALLING = RULE, f"{RULE}; self.epsilon = max(0.01, self.epsilon * 0.99)"
SOFTMAX = (
    *(" and self.rng.random() < self.epsilon", ""),
    *("self.rng.integers(self.n)", "np.argmax(self.Q[s] + self.rng.gumbel(size=self.n) / 2)"),
)
STYLES = {
    "plain": (),
    "argmax": (TIED, "int(np.argmax(self.Q[s]))"),
    "fixed seed": (TIED, "int(np.argmax(self.Q[s]))", "default_rng(seed)", "default_rng(0)"),
    "counting": COUNTING,
    "falling epsilon": FALLING,
    "epsilon to 0": (RULE, f"{RULE}; self.epsilon /= 1 + self.epsilon"),
    "softmax": SOFTMAX,
    "optimistic": (ZEROS, f"{ZEROS} + 5"),
    "random start": (ZEROS, "np.random.default_rng(seed).random((observation_space.n, self.n))"),
    "float32": (ZEROS, f"{ZEROS}.astype(np.float32)"),
    "lists": (ZEROS, "[[0.0] * self.n for _ in range(observation_space.n)]"),
    "dict": (ZEROS, "defaultdict(lambda: np.zeros(self.n))"),
    "own settings": (
        ", alpha=0.1, gamma=0.99, epsilon=0.1,\n                 seed=None):",
        "):\n        alpha, gamma, epsilon, seed = 0.5, 0.9, 0.1, None",
    ),
}
RIGHT = {
    f"{method}, {style}": (method, written(method, *edits))
    for method in ("q-learning", "sarsa")
    for style, edits in STYLES.items()
} | {
    "expected sarsa": ("expected-sarsa", written("expected-sarsa")),
    "expected sarsa, falling": ("expected-sarsa", written("expected-sarsa", *FALLING)),
    "redrawing sarsa": ("sarsa", written("q-learning", MAX, "ahead = self.Q[s2][self.choose(s2)]")),
    "delayed sarsa": ("sarsa", Delayed),
    "tutorial": ("q-learning", Tutorial),
    "berkeley": ("q-learning", Berkeley),
    "double": ("q-learning", Double),
    "monte carlo": ("monte-carlo", MonteCarlo),
    "hidden": ("q-learning", Hidden),
    "subclass": ("q-learning", Subclass),
}

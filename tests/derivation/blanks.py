"""Small environments that a test fills in with functions of its own."""

import gymnasium as gym

import tabgym


class Blank(gym.Env):
    """It shows nothing, and a step gives `act`'s reward, or its reward and whether it ends."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.begin()
        return 0, {}

    def step(self, action):
        result = self.act(action)
        reward, is_over = result if type(result) is tuple else (result, False)
        return 0, reward, is_over, False, {}

    def begin(self):
        pass


def blank(act, begin=Blank.begin, **attributes):
    env = type("Blank", (Blank,), {"act": act, "begin": begin})()
    vars(env).update(attributes)
    return env


def once(pay, **attributes):
    """One step, which pays `pay(env)`."""
    return blank(lambda self, action: (pay(self), True), **attributes)


def value(problem, gamma=0.9):
    return tabgym.solve(problem, gamma, tol=1e-10).start_value

"""Figure 10.5: differential Sarsa on the access-control task.

α = β = 0.01, 2 million steps. The book's R̄ of 2.31 depends on when a server can first become free,
which it does not say. Here R̄ is compared with the exact gain of the agent's own ε-greedy policy.
As in the book, values fall off on the right because those states are seldom reached.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, between, main, near, panels

import tabgym
from tabgym.agents import DifferentialSarsa

PAYMENTS, BEST_GAIN = (1, 2, 4, 8), 2.747642


def draw(quick: bool) -> Drawn:
    env = gym.make("tabgym/AccessControl-v0", max_episode_steps=2_000_000)
    agent = DifferentialSarsa(
        env.observation_space, env.action_space, alpha=0.01, beta=0.01, seed=0
    )
    tabgym.train(agent, env, steps=1_900_000, seed=0)
    estimates = []
    for _ in range(20):  # A constant β keeps R̄ moving, so it is read several times.
        tabgym.train(agent, env, steps=5000)
        estimates.append(agent.average_reward)
    accepts, values = agent.policy.reshape(11, 4).T, agent.v.reshape(11, 4).T

    figure, (left, right) = panels(2)
    left.imshow(accepts[:, 1:], cmap="Blues", vmin=0, vmax=1.5, extent=(0.5, 10.5, 3.5, -0.5))
    left.set(title="Policy (dark accepts)", xlabel="Free servers", ylabel="Priority")
    left.set(xticks=range(1, 11), yticks=range(4), yticklabels=PAYMENTS)
    for payment, row, dashes in zip(PAYMENTS, values, (":", "-.", "--", "-"), strict=True):
        right.plot(row, dashes, label=f"priority {payment}")
    right.set(xlabel="Free servers", ylabel="Differential value of the best action")
    right.legend()

    behaviour = tabgym.epsilon_greedy(agent.q, 0.1)
    own_gain = tabgym.evaluate_policy(env, behaviour, criterion="average").gain
    return figure, [
        near("Best gain", tabgym.solve(env, criterion="average").gain, BEST_GAIN, 1e-6),
        near("R̄ less the gain of its own behaviour", np.mean(estimates) - own_gain, 0, 0.15),
        between("Greedy gain", tabgym.grade(agent, env).value, 0.97 * BEST_GAIN, BEST_GAIN + 1e-6),
        near("Priorities 4 and 8 are accepted with 2 to 7 free", accepts[2:, 2:8].mean(), 1),
    ]


if __name__ == "__main__":
    main(draw)

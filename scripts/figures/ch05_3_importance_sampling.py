"""Figure 5.3: ordinary and weighted importance sampling.

A soft 13 against a 2, played by coin toss, valued for sticking on 20 or 21. 100 runs. The book's
-0.27726 is itself a sample mean.
"""

import gymnasium as gym
import numpy as np
from common import Drawn, between, main, near, panels

import tabgym
from tabgym.agents import MonteCarloPrediction

REFERENCE = {
    "ordinary": np.array([9.8, 0.88, 0.105, 0.010, 0.0010]),
    "weighted": np.array([0.20, 0.50, 0.088, 0.0093, 0.0010]),
}


def draw(quick: bool) -> Drawn:
    env, hit = gym.make("tabgym/Blackjack-v0"), np.arange(200) < 160
    state = tabgym.MDP.from_env(env).states.encode((13, 2, 1))
    truth = tabgym.evaluate_policy(env, hit, 1).v[state]
    counts = np.unique(np.logspace(0, 4, 5 if quick else 21).round().astype(int))
    figure, ax = panels(size=(6.4, 4.2))
    checks = [near("Exact value", truth, -0.277204, 5e-7)]
    for (sampling, reference), dashes in zip(REFERENCE.items(), ("-", "--"), strict=True):
        errors = np.zeros((100, len(counts)))
        options = {"policy": hit, "behavior": np.full((200, 2), 0.5), "sampling": sampling}
        for seed in range(100):
            spaces = env.observation_space, env.action_space
            agent = MonteCarloPrediction(*spaces, gamma=1, seed=seed, **options)
            env.reset(seed=seed)
            for point, count in enumerate(counts):
                tabgym.train(agent, env, count - agent.episodes, reset_options={"state": state})
                errors[seed, point] = (agent.v[state] - truth) ** 2
        ax.loglog(counts, errors.mean(axis=0), dashes, label=sampling.capitalize())
        ours = errors.mean(axis=0)[np.isin(counts, 10 ** np.arange(5))]
        factor = np.array([4 if sampling == "ordinary" else 2, 2, 2, 2, 2])
        what = f"{sampling.capitalize()}, after 1, 10, … 10,000 episodes"
        checks.append(between(what, ours, reference / factor, reference * factor))
    ax.set(xlabel="Episodes", ylabel="Mean squared error")
    ax.legend()
    return figure, checks


if __name__ == "__main__":
    main(draw)

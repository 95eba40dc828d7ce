"""Jack's car rental (Sutton & Barto, Example 4.2 and Exercise 4.7)."""

import gymnasium as gym
import numpy as np

from tabgym.envs.world import Picture, World
from tabgym.envs.worlds.poisson import capped, poisson
from tabgym.mdp import MDP, Outcomes
from tabgym.support import checks
from tabgym.support.aliases import Floats


class JacksCarRental(World):
    """Move cars between two lots overnight, then rent them out.

    Observation: A Tuple of the cars at each lot, from 0 to max_cars.
    Actions: The cars moved from the first lot to the second, from -max_move to max_move. Only cars
        that are there can move.
    Rewards: The mean income of the days that end in the next state, which leaves every value exact,
        less the costs of moving and parking.
    Episodes: They start with both lots half full and never end. The limit is 200 steps.

    Args:
        max_cars: The most that a lot can hold.
        max_move: The most that can move in a night.
        requests: The Poisson mean of requests at each lot.
        returns: The Poisson mean of returns at each lot.
        rent: Earned for each car rented.
        move_cost: Paid for each car moved.
        shuttle: How many cars move from the first lot to the second for nothing.
        parking_fee: Paid for each lot that has more than `free_parking` cars after the move.
        free_parking: The most cars that a lot can keep overnight without the fee.
    """

    def __init__(
        self,
        max_cars: int = 20,
        max_move: int = 5,
        requests: tuple[float, float] = (3, 4),
        returns: tuple[float, float] = (3, 2),
        rent: float = 10.0,
        move_cost: float = 2.0,
        render_mode: str | None = None,
        shuttle: int = 0,
        parking_fee: float = 0.0,
        free_parking: int = 10,
    ) -> None:
        self.max_cars = most = checks.integer("max_cars", max_cars, 1, 30)
        max_move = checks.integer("max_move", max_move, 0, most)
        if np.shape(requests) != (2,) or np.shape(returns) != (2,):
            raise ValueError("requests and returns each take two means, one for each lot")
        (p1, rented1), (p2, rented2) = (_day(most, requests[i], returns[i]) for i in (0, 1))
        first, second, moved = np.mgrid[: most + 1, : most + 1, -max_move : max_move + 1]
        legal = (moved <= first) & (-moved <= second)
        one, two = np.minimum(first - moved, most)[legal], np.minimum(second + moved, most)[legal]
        income = checks.number("rent", rent) * (rented1[one, :, None] + rented2[two, None, :])
        paid = np.abs(moved - np.clip(moved, 0, checks.integer("shuttle", shuttle)))[legal]
        crowded = (np.array([one, two]) > checks.integer("free_parking", free_parking)).sum(axis=0)
        cost = checks.number("move_cost", move_cost) * paid
        cost = (cost + checks.number("parking_fee", parking_fee) * crowded)[:, None, None]
        n_states, half = (most + 1) ** 2, most // 2
        outcomes = Outcomes(
            np.flatnonzero(legal).repeat(n_states),
            (p1[one, :, None] * p2[two, None, :]).ravel(),
            np.tile(np.arange(n_states), len(one)),
            (income - cost).ravel(),
            np.zeros(income.size, bool),
        )
        mdp = MDP(
            n_states,
            2 * max_move + 1,
            outcomes,
            start=half * (most + 1) + half,
            observation_space=gym.spaces.Tuple([gym.spaces.Discrete(most + 1) for _ in range(2)]),
            action_space=gym.spaces.Discrete(2 * max_move + 1, start=-max_move),
        )
        super().__init__(mdp, render_mode)

    def text(self) -> str:
        return "lot 1: {} cars, lot 2: {} cars".format(*self.mdp.states.decode(self.s))

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import gauges

        first, second = self.mdp.states.decode(self.s)
        return gauges("Jack's car rental", {"Lot 1": first, "Lot 2": second}, self.max_cars)


def _day(most: int, requests: float, returns: float) -> tuple[Floats, Floats]:
    """By cars in the morning and in the evening: the probability, and the mean number rented."""
    asked = poisson(checks.number("requests", requests, 0), most)
    returned = poisson(checks.number("returns", returns, 0), most)
    probability, rentals = np.zeros((2, most + 1, most + 1))
    for cars in range(most + 1):
        for rented, chance in enumerate(capped(asked, cars)):
            left = cars - rented
            evening = chance * capped(returned, most - left)
            probability[cars, left:] += evening
            rentals[cars, left:] += rented * evening
    return probability, rentals / np.where(probability > 0, probability, 1)

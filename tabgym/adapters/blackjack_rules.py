"""Blackjack with an infinite deck (Sutton & Barto, Example 5.1): its rules and exact models.

A natural and a drawn soft 21 look the same and pay differently, so the models give naturals
states of their own and say through `MDP.observed` what those look like.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product

import gymnasium as gym
import numpy as np

from tabgym.compiler import unchecked
from tabgym.mdp.model import Model, Outcomes

STICK, HIT = 0, 1
BUST, NATURAL = 22, 23
BOOK_STATES = 200
CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
Hand = tuple[int, bool]  # The sum, and whether an ace in it counts as 11.


@unchecked
def plus(hand: Hand, card: int) -> Hand:
    """Return a hand with one more card."""
    hard = hand[0] - 10 * hand[1] + card
    usable = (hand[1] or card == 1) and hard <= 11
    return hard + 10 * usable, usable


@cache
def _dealer_results(hand: Hand, cards: int = 1) -> dict[int, float]:
    """The distribution of the dealer's final sum, BUST or NATURAL."""
    if hand[0] >= 17:
        return {NATURAL if (hand[0], cards) == (21, 2) else min(hand[0], BUST): 1.0}
    results: dict[int, float] = {}
    for card, chance in CARDS.items():
        for result, rest in _dealer_results(plus(hand, card), min(cards + 1, 3)).items():
            results[result] = results.get(result, 0.0) + chance * rest
    return results


@unchecked
def payoff(player: int, dealer: int, sab: bool, natural: bool) -> float:
    """The reward for sticking. Either side may be NATURAL, and the dealer may be BUST."""
    if sab and player == NATURAL and dealer != NATURAL:
        return 1.0
    mine, theirs = min(player, 21), 0 if dealer == BUST else min(dealer, 21)
    if mine > theirs:
        return 1.5 if natural and not sab and player == NATURAL else 1.0
    return -1.0 if mine < theirs else 0.0


def _deals(lowest: int) -> Iterator[tuple[Hand, float]]:
    """The player's first hand, hitting until the sum is at least `lowest`."""
    pending = [
        (plus(plus((0, False), a), b), CARDS[a] * CARDS[b]) for a, b in product(CARDS, CARDS)
    ]
    pending = [((NATURAL, True) if hand[0] == 21 else hand, p) for hand, p in pending]
    for hand, chance in pending:
        if hand[0] < lowest:
            pending += [(plus(hand, card), chance * p) for card, p in CARDS.items()]
        else:
            yield hand, chance


@cache
def blackjack_model(sab: bool = True, natural: bool = False, book: bool = False) -> Model:
    """Return the model of Gymnasium's Blackjack-v1, or with `book` that of the book's 200 states.

    Naturals follow the book's states, and take Gymnasium's unused states with a sum of 0.
    """
    sums, shown = (range(12, 22), range(1, 11)) if book else (range(32), range(11))
    space = gym.spaces.Tuple(
        [gym.spaces.Discrete(len(axis), start=axis.start) for axis in (sums, shown, range(2))]
    )

    def index(hand: Hand, dealer: int) -> int:
        if hand[0] == NATURAL and hand[1]:
            return BOOK_STATES + dealer - 1 if book else index((0, True), dealer)
        return (sums.index(hand[0]) * len(shown) + shown.index(dealer)) * 2 + hand[1]

    n_states = BOOK_STATES + len(shown) if book else len(sums) * len(shown) * 2
    start, observed, rows = np.zeros(n_states), np.arange(n_states), []
    hands = [*product(range(12 if book else 4, 22), [False]), *product(range(12, 22), [True])]
    for hand, dealer in product([*hands, (NATURAL, True)], CARDS):
        state, seen = index(hand, dealer), (min(hand[0], 21), hand[1])
        observed[state] = index(seen, dealer)
        rewards: defaultdict[float, float] = defaultdict(float)
        for result, chance in _dealer_results(plus((0, False), dealer)).items():
            rewards[payoff(hand[0], result, sab, natural)] += chance
        rows += [(2 * state + STICK, p, state, reward, True) for reward, p in rewards.items()]
        for card, chance in CARDS.items():
            drawn = plus(seen, card)
            bust = drawn[0] > 21
            following = state if bust and book else index(drawn, dealer)
            rows.append((2 * state + HIT, chance, following, -1.0 if bust else 0.0, bust))
    for (hand, chance), dealer in product(_deals(sums.start), CARDS):
        start[index(hand, dealer)] += chance * CARDS[dealer]
    outcomes = Outcomes.from_rows(sorted(rows))
    return Model(n_states, 2, outcomes, start, observation_space=space, observed=observed)

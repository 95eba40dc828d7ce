"""Gymnasium's Blackjack-v1, which has no table: it is dealt card by card."""

from typing import Any

import numpy as np
from gymnasium.envs.toy_text import blackjack

from tabgym.adapters.blackjack_rules import BUST, HIT, NATURAL, blackjack_model, payoff, plus
from tabgym.adapters.known import KnownAdapter
from tabgym.compiler import Compilable, unchecked
from tabgym.errors import NoModelError
from tabgym.mdp.model import Model


@unchecked
class Cards(Compilable):
    """One side's cards."""

    def __init__(self, cards: list[int]) -> None:
        self.cards = np.zeros(32, np.int64)
        self.count, self.total, self.usable = 0, 0, False
        for card in cards:
            self.add(card)

    def add(self, card: int) -> None:
        """Take a card."""
        self.cards[self.count] = card
        self.count += 1
        self.total, self.usable = plus((self.total, self.usable), card)

    def draw(self, rng: np.random.Generator) -> None:
        """Take a random card."""
        self.add(min(int(rng.integers(13)) + 1, 10))

    def deal(self, rng: np.random.Generator) -> None:
        """Start again with two random cards."""
        self.count, self.total, self.usable = 0, 0, False
        self.draw(rng)
        self.draw(rng)

    def listed(self) -> list[int]:
        """Return the cards as Gymnasium keeps them."""
        return [int(card) for card in self.cards[: self.count]]

    def result(self) -> int:
        """Return the sum, BUST or NATURAL."""
        return NATURAL if self.count == 2 and self.total == 21 else min(self.total, BUST)


@unchecked
class CardTable(Compilable):
    """The `Dynamics` of Blackjack-v1, which makes the same draws in the same order."""

    has_masks = False

    def __init__(self, sab: bool, natural: bool) -> None:
        self.sab, self.natural = sab, natural
        self.player, self.dealer = Cards([]), Cards([])
        self.rng = np.random.default_rng()

    def reset(self) -> None:
        """Deal a new game."""
        self.dealer.deal(self.rng)
        self.player.deal(self.rng)
        # Gymnasium picks a suit, and a face for a 10, to draw the picture with.
        self.rng.integers(4)
        if self.dealer.cards[0] == 10:
            self.rng.integers(3)

    def step(self, action: int) -> tuple[float, bool]:
        """Hit or stick, and return the reward and whether the game is over."""
        if action == HIT:
            self.player.draw(self.rng)
            return (-1.0, True) if self.player.total > 21 else (0.0, False)
        while self.dealer.total < 17:
            self.dealer.draw(self.rng)
        return payoff(self.player.result(), self.dealer.result(), self.sab, self.natural), True

    def is_truncated(self) -> bool:
        return False

    def observation(self) -> int:
        """Return the index of (sum, dealer's card, usable ace)."""
        return int(self.player.total * 11 + self.dealer.cards[0]) * 2 + self.player.usable

    def allows(self, action: int) -> bool:
        return True


class BlackjackAdapter(KnownAdapter):
    """The adapter of Blackjack-v1, under any of its rules."""

    classes = (blackjack.BlackjackEnv,)
    methods = ("step", "reset", "_get_obs")

    def require_known_dynamics(self) -> None:
        """Refuse another deck as well."""
        super().require_known_dynamics()
        if blackjack.deck != [*range(1, 11), 10, 10, 10]:
            raise NoModelError("Gymnasium's deck of cards has been changed")

    def model(self, seconds: float | None = None, progress: bool | None = None) -> Model:
        return blackjack_model(bool(self.core.sab), bool(self.core.natural))

    def take_over(self, observation: Any, episode_steps: int | None) -> CardTable:
        core = self.core
        self._table = table = CardTable(bool(core.sab), bool(core.natural))
        table.player, table.dealer = Cards(core.player), Cards(core.dealer)
        table.rng = core.np_random
        return table

    def _restore_core(self) -> tuple[Any, None]:
        core = self.core
        core.player, core.dealer = self._table.player.listed(), self._table.dealer.listed()
        shown = core.dealer[0]
        core.dealer_top_card_value_str = {1: "A", 10: "K"}.get(shown, str(shown))
        return core._get_obs(), None

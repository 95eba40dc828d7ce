"""The book's blackjack (Sutton & Barto, Example 5.1)."""

from typing import TYPE_CHECKING

from tabgym.envs.world import World
from tabgym.mdp.blackjack import blackjack_model

if TYPE_CHECKING:
    import pygame


class Blackjack(World):
    """Stick (0) or hit (1), seeing (sum from 12 to 21, dealer's card, usable ace).

    Cards are drawn for you below 12. A natural wins unless the dealer has one too.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(blackjack_model(book=True), render_mode)

    def text(self) -> str:
        total, dealer, ace = self._shown()
        return f"player: {total}{' with a usable ace' * ace}, dealer shows {dealer}"

    def picture(self) -> "pygame.Surface":
        from tabgym.drawing.scenes import card_table

        return card_table(*self._shown())

    def _shown(self) -> tuple[int, str, bool]:
        total, dealer, ace = self.mdp.states.decode(self.simulator.observation())
        return total, "A" if dealer == 1 else str(dealer), bool(ace)

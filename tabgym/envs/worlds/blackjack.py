"""The book's blackjack (Sutton & Barto, Example 5.1)."""

from tabgym.adapters.blackjack_rules import blackjack_model
from tabgym.envs.world import Picture, World
from tabgym.mdp import MDP


class Blackjack(World):
    """Beat the dealer without passing 21. Cards are drawn for you below 12.

    Observation: A Tuple of your sum (12 to 21), the dealer's card (1 to 10) and whether you have a
        usable ace (0 or 1).
    Actions: Discrete(2): stick and hit.
    Rewards: 1 for a win, 0 for a draw and -1 for a loss. A natural wins unless the dealer has one
        too.
    Episodes: They end when you stick or go bust.
    """

    def __init__(self, render_mode: str | None = None) -> None:
        super().__init__(MDP.from_model(blackjack_model(book=True)), render_mode)

    def text(self) -> str:
        total, dealer, ace = self._shown()
        return f"player: {total}{' with a usable ace' * ace}, dealer shows {dealer}"

    def picture(self) -> Picture:
        from tabgym.drawing.scenes import card_table

        return card_table(*self._shown())

    def _shown(self) -> tuple[int, str, bool]:
        total, dealer, ace = self.mdp.states.decode(self.simulator.observation())
        return total, "A" if dealer == 1 else str(dealer), bool(ace)

"""What the rest of tabgym may ask about an environment."""

from abc import ABC, abstractmethod
from typing import Any

from tabgym.mdp.dynamics import Dynamics
from tabgym.mdp.model import Model
from tabgym.support.aliases import Array


class Adapter(ABC):
    """Gives the model of one environment, wrappers included, and stands in for its steps."""

    @abstractmethod
    def model(self, seconds: float | None = None, progress: bool | None = None) -> Model:
        """Return the exact model, or raise NoModelError.

        Args:
            seconds: Shortens the time that deriving a model may take.
            progress: Force the display of that progress on or off.
        """

    def present_model(self, seconds: float | None = None, progress: bool | None = None) -> Model:
        """Return `model`, or of a world that changes, its present layout."""
        return self.model(seconds, progress)

    @abstractmethod
    def require_compilable(self) -> None:
        """Raise NotCompilableError if anything would be lost by not calling `env.step`."""

    @abstractmethod
    def take_over(self, observation: Any, episode_steps: int | None) -> Dynamics:
        """Return dynamics that are in the environment's state and share its generator.

        Args:
            observation: What the environment last showed.
            episode_steps: How long the present episode has lasted; None if it is over.
        """

    @abstractmethod
    def hand_back(self, episode_steps: int) -> tuple[Any, Array | None]:
        """Put the environment in the state that those dynamics reached.

        Args:
            episode_steps: How long the present episode has lasted.

        Returns:
            The observation, and the action mask if the environment reports one.
        """

"""How a world's states are laid out, for the window, the figures and the printed grid alike."""

from tabgym.envs.layout.description import NO_STATE, Axis, Layout, Place, is_decided
from tabgym.envs.layout.finding import (
    action_names,
    is_by_observation,
    layout_of,
    layout_of_model,
    numbered_layout,
)

__all__ = [
    "NO_STATE",
    "Axis",
    "Layout",
    "Place",
    "action_names",
    "is_by_observation",
    "is_decided",
    "layout_of",
    "layout_of_model",
    "numbered_layout",
]

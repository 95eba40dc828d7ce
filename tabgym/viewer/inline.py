"""`show`: one episode, as an animation for a notebook."""

import base64
import io
from dataclasses import dataclass
from typing import Any

from tabgym.drawing import style
from tabgym.envs.factory import Problem, opened
from tabgym.layout.numbers import number
from tabgym.support import checks
from tabgym.support.files import FilePath, replacing
from tabgym.support.text import counted
from tabgym.viewer.boards import Overlays
from tabgym.viewer.lanes.agent_lane import AgentLane
from tabgym.viewer.recording import Film
from tabgym.viewer.views.lane_view import LaneView

SIZE, TEXT, FRAMES_PER_SECOND, MOST_STEPS = (760, 420), 15, 4, 1000


@dataclass(frozen=True, repr=False)
class Animation:
    """An episode, which plays when it is the last thing in a notebook's cell.

    Attributes:
        gif: The contents of a GIF file.
        steps: How many steps it shows.
        total_reward: The sum of their rewards.
        ended: Whether the episode ended within those steps.
    """

    gif: bytes
    steps: int
    total_reward: float
    ended: bool

    def save(self, path: FilePath) -> None:
        """Write it as a GIF file."""
        with replacing(path) as file:
            file.write(self.gif)

    def __repr__(self) -> str:
        return f"<Animation: {self._summary()}>"

    def _repr_html_(self) -> str:
        source = f"data:image/gif;base64,{base64.b64encode(self.gif).decode()}"
        return f'<img src="{source}" alt="An episode"><p>{self._summary()}</p>'

    def _summary(self) -> str:
        ending = "" if self.ended else ", and the episode had not ended"
        return f"{counted(self.steps, 'step')} earned {number(self.total_reward, 6)}{ending}"


def show(
    agent: Any,
    env: Problem,
    *,
    seed: int | None = None,
    max_steps: int = 100,
    use_mask: bool = True,
    reset_options: dict[str, Any] | None = None,
    gamma: float | None = None,
) -> Animation:
    """Play one greedy episode over the values and the policy, for a notebook to display.

    It needs no display, and the agent learns nothing from it.

    Args:
        agent: A policy in any form.
        env: An environment, its id or an MDP.
        seed: Seeds the episode.
        max_steps: Stop after this many steps, at most 1,000, if the episode has not ended.
        use_mask: Whether to follow the environment's action masks.
        reset_options: The options for `env.reset`.
        gamma: Show the policy's exact values at this discount, and not any of its own.

    Returns:
        The animation. Its `save` writes a GIF file.
    """
    max_steps = checks.integer("max_steps", max_steps, 1, MOST_STEPS)
    options: dict[str, Any] = {"seed": seed, "use_mask": use_mask, "reset_options": reset_options}
    with opened(env) as env:
        lane = AgentLane(
            agent,
            env,
            episodes=1,
            steps=max_steps,
            learn=False,
            graded=False,
            gamma=gamma,
            **options,
        )
        try:
            film = _film(lane)
        finally:
            history = lane.close()
    film.write(gif := io.BytesIO(), FRAMES_PER_SECOND)
    ended = bool(len(history.returns))
    return Animation(gif.getvalue(), history.steps, float(lane.tally.total_reward), ended)


def _film(lane: AgentLane) -> Film:
    film, view, overlays = Film(), LaneView(lane, style.BLUE), Overlays(traces=False)
    while True:
        page = style.page(SIZE)
        view.draw(page, page.get_rect().inflate(-16, -12), TEXT, overlays)
        film.add(page)
        if lane.finished:
            return film
        lane.advance(1)
        lane.follow()

"""The state of the window, and what time and input do to it."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from tabgym.drawing import pygame
from tabgym.envs.grid.description import Cell
from tabgym.errors import DivergenceError
from tabgym.support import checks
from tabgym.viewer.agent_lane import AgentLane
from tabgym.viewer.board import SHADINGS, Overlays
from tabgym.viewer.editing import edited, save_beside
from tabgym.viewer.lane import Lane

SPEEDS = (0.5, 1, 3, 10, 30, 100, 300, 1000, 10_000, 100_000, math.inf)
WORTH_COMPILING = 1000
SHADING_KEYS = {"v": "values", "q": "q", "c": "visits", "e": "error"}
ARROW_KEYS = {"up": "↑", "right": "→", "down": "↓", "left": "←"}
TOGGLE_KEYS = {"a": "arrows", "g": "path", "t": "traces", "d": "planning"}


class Session:
    """Lanes that advance together.

    Attributes:
        speed: Steps, or sweeps, a second.
        driving: Whether keys take actions in the agent's place.
        notice: A message for the top of the window.
    """

    def __init__(
        self,
        lanes: Sequence[Lane],
        speed: float = 30,
        overlay: str = "values",
        paused: bool = False,
        driving: bool = False,
        map_path: Path = Path("map.txt"),
    ) -> None:
        self.lanes, self.map_path = lanes, map_path
        self.agents = [lane for lane in lanes if isinstance(lane, AgentLane)]
        self.speed = speed if speed == math.inf else checks.positive("speed", speed)
        self.overlays = Overlays(checks.choice("overlay", overlay, SHADINGS))
        self.paused, self.driving, self.closed, self.notice = paused, driving, False, ""
        self.error: DivergenceError | None = None
        self._owed, self._affordable = 0.0, 1
        self._episode_goals: list[int] | None = None
        self._commands: dict[str, Callable[[], None]] = {
            "space": self._toggle_pause,
            "n": self._one_step,
            "return": self._one_episode,
            "s": self._save_map,
            "escape": partial(setattr, self, "closed", True),
            **dict.fromkeys(("=", "+", "[+]"), partial(self._shift_speed, 1)),
            **dict.fromkeys(("-", "[-]"), partial(self._shift_speed, -1)),
            "[": partial(self._nudge, "exploration", -1),
            "]": partial(self._nudge, "exploration", 1),
            ",": partial(self._nudge, "alpha", -1),
            ".": partial(self._nudge, "alpha", 1),
        }

    @property
    def finished(self) -> bool:
        return bool(self.error) or all(lane.finished for lane in self.lanes)

    def pass_time(self, seconds: float, work_seconds: float) -> None:
        """Take the steps that are due, or as many as fit into `work_seconds`."""
        if self.finished or (self.paused and self._episode_goals is None):
            return
        is_flat_out = self.paused or self.speed == math.inf
        self._owed = math.inf if is_flat_out else self._owed + self.speed * seconds
        steps = int(min(self._owed, self._affordable))
        self._owed = self._owed % 1 if self._owed < math.inf else 0.0
        if steps:
            began = time.perf_counter()
            self.advance(steps, show_starts=steps == 1 and not self.paused)
            fitting = steps * work_seconds / max(time.perf_counter() - began, 1e-6)
            self._affordable = max(1, int(min(fitting, 4 * self._affordable)))

    def advance(self, steps: int, show_starts: bool = False) -> None:
        goals = self._episode_goals
        try:
            for index, lane in enumerate(self.lanes):
                if not goals and max(self.speed, steps) >= WORTH_COMPILING:
                    lane.hurry()
                if not (self.error or lane.finished or (show_starts and lane.idle())):
                    lane.advance(steps, goals[index] if goals else None)
        except DivergenceError as error:
            self.error, self.notice = error, str(error)
        if goals and all(
            x.finished or x.episodes >= n for x, n in zip(self.lanes, goals, strict=True)
        ):
            self._episode_goals = None

    def press(self, key: int) -> None:
        self.notice = str(self.error or "")
        name, overlays = pygame.key.name(key), self.overlays
        if self.driving and (action := _action_for(name, self.agents[0].action_names)) is not None:
            self.drive(action)
        elif name in SHADING_KEYS:
            overlays.shading = (
                "none" if overlays.shading == SHADING_KEYS[name] else SHADING_KEYS[name]
            )
        elif name in TOGGLE_KEYS:
            setattr(overlays, TOGGLE_KEYS[name], not getattr(overlays, TOGGLE_KEYS[name]))
        elif name in self._commands:
            self._commands[name]()

    def drive(self, action: int) -> None:
        self.paused, self._episode_goals = True, None
        if not self.finished and not self.agents[0].drive(action):
            self.notice = "That action is not allowed here."

    def edit(self, cell: Cell, tool: str) -> None:
        """Change every lane's map alike."""
        world = self.lanes[0].world
        assert world is not None
        width = world.grid.shape[1]
        occupied = {divmod(x.world.s, width) for x in self.agents if x.world and x.tally.in_episode}
        try:
            grid = edited(world.grid, cell, tool, occupied)
        except ValueError as error:
            self.notice = str(error)
            return
        self.notice = ""
        for lane in self.lanes:
            lane.redraw(grid)

    def keys(self) -> list[tuple[str, str, bool]]:
        """(key, meaning, is on) for what applies to these lanes."""
        agent = self.agents[0].agent if self.agents else None
        keys = [("Arrows, 1-9 or a bar", "act", False)] if self.driving else []
        keys += [("Space", "agent plays" if self.driving else "pause", self.paused != self.driving)]
        keys += [("N", "one step" if agent else "one sweep", False)]
        keys += [
            ("Enter", "one episode" if agent else "to the end", False),
            ("− +", "speed", False),
        ]
        dials = self.agents[0].dials() if self.agents else {}
        for name, key in (("exploration", "[ ]"), ("alpha", ", .")):
            keys += [(key, dials[name].symbol, False)] if name in dials else []
        if any(lane.has_board for lane in self.lanes):
            keys += self._overlay_keys()
            keys += [("Click", "wall", False), ("Right-click", "hazard", False)]
            keys += [("Shift-click", "goal", False), ("S", "save map", False)]
        return [*keys, ("Esc", "close", False)]

    def _overlay_keys(self) -> list[tuple[str, str, bool]]:
        lacking = {"visits", "error", "traces", "planning"}
        lacking = lacking.difference(*(lane.overlays for lane in self.agents))
        meanings = {"q": "action values", "path": "greedy path"}
        return [
            (
                key.upper(),
                meanings.get(name, name),
                getattr(self.overlays, name, self.overlays.shading == name),
            )
            for key, name in (SHADING_KEYS | TOGGLE_KEYS).items()
            if name not in lacking
        ]

    def _toggle_pause(self) -> None:
        self.paused, self._episode_goals = not self.paused, None

    def _one_step(self) -> None:
        self.paused, self._episode_goals = True, None
        self.advance(1)

    def _one_episode(self) -> None:
        """It may be long, so it is spread over as many frames as it needs."""
        self.paused, self._episode_goals = True, [lane.episodes + 1 for lane in self.lanes]
        self._affordable = min(self._affordable, 100)

    def _shift_speed(self, direction: int) -> None:
        beyond = [
            speed for speed in SPEEDS[::direction] if direction * speed > direction * self.speed
        ]
        self.speed = beyond[0] if beyond else self.speed

    def _nudge(self, name: str, direction: int) -> None:
        for lane in self.agents:
            lane.nudge(name, direction)

    def _save_map(self) -> None:
        if world := self.lanes[0].world:
            try:
                self.notice = f"Saved the layout as {save_beside(self.map_path, world.grid)}"
            except OSError as error:
                self.notice = str(error)


def _action_for(key: str, names: list[str]) -> int | None:
    """Arrow keys take the actions that they look like, and digits take the first nine."""
    if ARROW_KEYS.get(key) in names:
        return names.index(ARROW_KEYS[key])
    return int(key) - 1 if key.isdecimal() and 1 <= int(key) <= len(names) else None

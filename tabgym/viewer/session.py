"""The state of the window, and what time and the controls do to it."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from tabgym.agents.reports.learner import Dial
from tabgym.envs.grid.description import WALL, Cell, Grid
from tabgym.errors import DivergenceError
from tabgym.layout.numbers import number
from tabgym.support import checks
from tabgym.viewer.boards import SHADINGS, Overlays
from tabgym.viewer.editing import edited, left_out_of_map, rewarded, save_beside
from tabgym.viewer.lanes.agent_lane import AgentLane, tell_apart
from tabgym.viewer.lanes.lane import Lane

WORTH_COMPILING = 1000
# Faster than this many steps a second, the slice and the picture change only now and then.
FASTEST_FOLLOWED, SECONDS_A_GLIMPSE = 30, 1.0
NOT_EDITABLE = "Only tabgym's own grids can be edited, such as tabgym/FrozenLake-v0."


class Session:
    """Lanes that advance together.

    Attributes:
        speed: Steps, or sweeps, a second.
        driving: Whether keys take actions in the agent's place.
        notice: A message for the top of the window.
        typing: The cell whose reward is being typed, and the text so far.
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
        if len(self.agents) == 2:
            tell_apart(*self.agents)
        self.speed = speed if speed == math.inf else checks.positive("speed", speed)
        self.overlays = Overlays(checks.choice("overlay", overlay, SHADINGS))
        self.paused, self.driving, self.closed, self.notice = paused, driving, False, ""
        self.error: DivergenceError | None = None
        self.typing: tuple[Cell, str] | None = None
        self._owed, self._affordable, self._unfollowed = 0.0, 1, 0.0
        self._episode_goals: list[int] | None = None

    @property
    def finished(self) -> bool:
        return bool(self.error) or all(lane.finished for lane in self.lanes)

    @property
    def is_racing(self) -> bool:
        """Whether steps go by too fast to follow."""
        return self.speed > FASTEST_FOLLOWED and not (self.paused or self.finished)

    # Time.

    def pass_time(self, seconds: float, work_seconds: float) -> None:
        """Take the steps that are due, or as many as fit into `work_seconds`."""
        if self.finished or self.typing or (self.paused and self._episode_goals is None):
            return
        is_flat_out = self.paused or self.speed == math.inf
        self._owed = math.inf if is_flat_out else self._owed + self.speed * seconds
        steps = int(min(self._owed, self._affordable))
        self._owed = self._owed % 1 if self._owed < math.inf else 0.0
        self._unfollowed += seconds
        if steps:
            began = time.perf_counter()
            self._play(steps, show_starts=steps == 1 and not self.paused)
            fitting = steps * work_seconds / max(time.perf_counter() - began, 1e-6)
            self._affordable = max(1, int(min(fitting, 2 * self._affordable)))
            if not self.is_racing or self._unfollowed >= SECONDS_A_GLIMPSE:
                self._follow()

    def advance(self, steps: int, show_starts: bool = False) -> None:
        """Take so many steps. With `show_starts`, beginning an episode takes their place."""
        self._play(steps, show_starts)
        self._follow()

    def _play(self, steps: int, show_starts: bool) -> None:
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

    def _follow(self) -> None:
        self._unfollowed = 0.0
        for lane in self.lanes:
            lane.follow()

    # The controls.

    def toggle_pause(self) -> None:
        self.paused, self._episode_goals = not self.paused, None
        self._follow()

    def one_step(self) -> None:
        self.paused, self._episode_goals = True, None
        self.advance(1)

    def one_episode(self) -> None:
        """It may be long, so it is spread over as many frames as it needs."""
        self.paused, self._episode_goals = True, [lane.episodes + 1 for lane in self.lanes]
        self._affordable = min(self._affordable, 100)

    def reset(self) -> None:
        """Start every lane again, with the present settings and map."""
        for lane in self.lanes:
            lane.reset()
        self.error, self._episode_goals, self._affordable = None, None, 1
        self.notice = "Started again."
        self._follow()

    def drive(self, action: int) -> None:
        self.paused, self._episode_goals = True, None
        if not self.finished and not self.agents[0].drive(action):
            self.notice = "That action is not allowed here."
        self._follow()

    def dials(self) -> dict[str, Dial]:
        """Every lane's dials. Where two lanes have one, the value is the first lane's."""
        return {name: dial for lane in self.lanes[::-1] for name, dial in lane.dials().items()}

    def turn(self, name: str, value: float) -> None:
        """Set a dial in every lane that has it."""
        try:
            for lane in self.lanes:
                lane.turn(name, value)
        except ValueError as error:
            self.notice = str(error)

    def turn_page(self, direction: int) -> None:
        """Show another slice. The window pauses, or the agent would take it straight back."""
        self.paused |= bool(self.agents)
        for lane in self.lanes:
            lane.turn_page(direction)

    # The map.

    def edit(self, cell: Cell, tool: str) -> None:
        """Apply "wall", "hazard" or "goal" to a cell, or with "reward" ask what it should pay."""
        if (world := self.lanes[0].world) is None:
            self.notice = NOT_EDITABLE
        elif tool != "reward":
            width, playing = world.grid.shape[1], (x for x in self.agents if x.tally.in_episode)
            occupied = {divmod(lane.world.s, width) for lane in playing if lane.world}
            self._redraw(lambda grid: edited(grid, cell, tool, occupied))
        elif world.grid.cells[cell] == WALL:
            self.notice = "A wall is never entered, so it has no reward."
        else:
            self.type_reward(cell, "")

    def type_reward(self, cell: Cell, typed: str) -> None:
        """Show what has been typed so far."""
        assert self.lanes[0].world is not None
        self.typing, present = (cell, typed), number(self.lanes[0].world.grid.pay[cell])
        self.notice = f"This cell pays {present}. New reward, then Enter:  {typed}_"

    def finish_typing(self, is_kept: bool) -> None:
        """Give the cell the reward that was typed, or leave it as it was."""
        typing, self.typing, self.notice = self.typing, None, ""
        if typing and typing[1] and is_kept:
            self._redraw(lambda grid: rewarded(grid, *typing))

    def save_map(self) -> None:
        if not (world := self.lanes[0].world):
            return
        try:
            path = save_beside(self.map_path, world.grid)
        except OSError as error:
            self.notice = str(error)
            return
        self.notice = f"Saved the map as {path}"
        if remarks := left_out_of_map(world.grid):
            print(f"{self.notice}.", *remarks)
            self.notice += ". It holds only the cells: the terminal says how to get the rest."

    def _redraw(self, change: Callable[[Grid], Grid]) -> None:
        """Change every lane's map alike."""
        assert self.lanes[0].world is not None
        try:
            grid = change(self.lanes[0].world.grid)
        except ValueError as error:
            self.notice = str(error)
            return
        self.notice = ""
        for lane in self.lanes:
            if lane.world:
                lane.redraw(grid)

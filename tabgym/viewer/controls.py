"""The buttons and sliders that a session offers, and the keys that work them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from tabgym.layout.description import Layout
from tabgym.layout.numbers import compact, number
from tabgym.viewer.session import Session

SPEEDS = (0.5, 1, 3, 10, 30, 100, 300, 1000, 10_000, 100_000, math.inf)
RATES = (0.0, 0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 2.0, 5.0, 10.0)
DISCOUNTS = (0.0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99, 0.999, 1.0)
# The levels of each dial, and the keys that lower and raise it.
DIALS = {"alpha": (RATES, ",."), "exploration": (RATES, "[]"), "gamma": (DISCOUNTS, ";'")}
SHADING_KEYS = {"v": "values", "q": "q", "c": "visits", "e": "error"}
TOGGLE_KEYS = {"a": "policy", "g": "path", "t": "traces", "d": "planning"}
# The kinds of layout that can show each overlay, where not all can.
DRAWN_ON = {"q": {"map", "table"}, "traces": {"map", "heat"}, "path": {"map"}, "planning": {"map"}}
MEANINGS = {"q": "action values", "path": "greedy path"}
ARROW_KEYS = {"up": "↑", "right": "→", "down": "↓", "left": "←"}
SAME_KEYS = {"=": "+", "[+]": "+", "[-]": "-", "enter": "return"}
KEY_CAPS = {"return": "Enter", "escape": "Esc", "page up": "PgUp", "page down": "PgDn"}


@dataclass(frozen=True)
class Button:
    """Something to click, or to press the key of. With no `press` it only explains the mouse."""

    label: str
    key: str
    press: Callable[[], None] | None = field(default=None, compare=False)
    is_on: bool = False

    @property
    def cap(self) -> str:
        """The key as it is written on a keyboard."""
        return KEY_CAPS.get(self.key, self.key.capitalize())


@dataclass(frozen=True)
class Slider:
    """A setting with some levels to choose from. Its present value may lie between them."""

    label: str
    value: float
    levels: Sequence[float]
    keys: str
    set: Callable[[float], None] = field(compare=False)

    @property
    def reading(self) -> str:
        shown = compact(self.value) if self.value >= 1 else number(self.value, 3)
        return "top" if self.value == math.inf else shown

    def nudge(self, direction: int) -> None:
        """Go to the next level up or down."""
        beyond = (x for x in self.levels[::direction] if direction * (x - self.value) > 1e-9)
        if (level := next(beyond, None)) is not None:
            self.set(level)


def main_buttons(session: Session) -> list[Button]:
    """What starts and stops the run."""
    has_agent, is_stopped = bool(session.agents), session.paused
    go = "Agent plays" if session.driving else "Play"
    buttons = [
        Button(go if is_stopped else "Pause", "space", session.toggle_pause, True),
        Button(session.lanes[0].next_step, "n", session.one_step),
        Button("Episode" if has_agent else "Finish", "return", session.one_episode),
    ]
    if all(lane.can_reset for lane in session.lanes):
        buttons.append(Button("Reset", "home", session.reset))
    return buttons


def sliders(session: Session) -> list[Slider]:
    """The speed, and whichever of α, ε and γ the lanes have."""
    found = [Slider("speed", session.speed, SPEEDS, "-+", partial(setattr, session, "speed"))]
    dials = session.dials()
    for name, (levels, keys) in DIALS.items():
        if dial := dials.get(name):
            allowed = [level for level in levels if level <= dial.highest]
            found.append(
                Slider(dial.symbol, dial.value, allowed, keys, partial(session.turn, name))
            )
    return found


def small_buttons(session: Session) -> list[Button]:
    """The overlays, the slices, and the ways to edit a map."""
    layouts = [lane.layout for lane in session.lanes if lane.layout]
    buttons = [Button("act", "Arrows, 1-9 or a bar")] if session.driving else []
    buttons += _overlay_buttons(session, layouts) if layouts else []
    if any(len(layout.pages) > 1 for layout in layouts):
        buttons.append(Button("previous slice", "page up", partial(session.turn_page, -1)))
        buttons.append(Button("next slice", "page down", partial(session.turn_page, 1)))
    if session.lanes[0].world:
        tools = {"wall": "click", "hazard": "right-click", "goal": "shift-click"}
        buttons += [Button(*tool) for tool in (tools | {"reward": "ctrl-click"}).items()]
        buttons.append(Button("save map", "s", session.save_map))
    return [*buttons, Button("close", "escape", partial(setattr, session, "closed", True))]


def press(session: Session, key: str, character: str) -> None:
    """Do what the key with this name does. `character` is what it types."""
    key = SAME_KEYS.get(key, key)
    if session.typing:
        _type(session, key, character)
        return
    session.notice = str(session.error or "")
    if session.driving and (action := _action_for(key, session.agents[0].action_names)) is not None:
        session.drive(action)
    for button in (*main_buttons(session), *small_buttons(session)):
        if button.press and button.key == key:
            button.press()
    for slider in sliders(session):
        if key in tuple(slider.keys):
            slider.nudge(1 if key == slider.keys[1] else -1)


def _overlay_buttons(session: Session, layouts: list[Layout]) -> list[Button]:
    overlays = session.overlays
    lacking = {"visits", "error", "traces", "planning"}
    lacking = lacking.difference(*(lane.overlays for lane in session.lanes))
    kinds = {layout.kind for layout in layouts}
    lacking |= {name for name, able in DRAWN_ON.items() if not able & kinds}
    lacking |= {"path"} if layouts[0].sliced else set()

    def button(key: str, name: str) -> Button:
        if key in TOGGLE_KEYS:
            is_on = getattr(overlays, name)
            change = partial(setattr, overlays, name, not is_on)
        else:
            is_on = overlays.shading == name
            change = partial(setattr, overlays, "shading", "none" if is_on else name)
        return Button(MEANINGS.get(name, name), key, change, is_on)

    return [
        button(*pair) for pair in (SHADING_KEYS | TOGGLE_KEYS).items() if pair[1] not in lacking
    ]


def _type(session: Session, key: str, character: str) -> None:
    assert session.typing is not None
    cell, typed = session.typing
    if key in ("return", "escape"):
        session.finish_typing(is_kept=key == "return")
    elif key == "backspace":
        session.type_reward(cell, typed[:-1])
    elif character.isprintable():
        session.type_reward(cell, (typed + character)[:20])


def _action_for(key: str, names: list[str]) -> int | None:
    """Arrow keys take the actions that they look like, and digits take the first nine."""
    if ARROW_KEYS.get(key) in names:
        return names.index(ARROW_KEYS[key])
    return int(key) - 1 if key.isdecimal() and 1 <= int(key) <= len(names) else None

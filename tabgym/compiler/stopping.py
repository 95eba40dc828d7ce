"""How checked code hands a step over to Python."""

from collections.abc import Callable


class Stopped(Exception):
    """Compiled code reached something that only Python can do rightly, such as raising.

    The objects are left in mid-step, which shows how far it got. `undo` must then be called, to
    put them back as they were when they were bound.
    """

    def __init__(self, place: str, undo: Callable[[], None]) -> None:
        super().__init__(place)
        self.place, self.undo = place, undo

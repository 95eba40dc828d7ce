"""End a worker whose parent has gone, since a killed parent cannot tell it to."""

import functools
import os
import sys
import threading
from collections.abc import Callable
from time import sleep

_CHECK_SECONDS = 0.2


@functools.cache
def end_with(parent: int, last_act: Callable[[], object] = bool) -> None:
    """End this process once it is an orphan."""

    def watch() -> None:
        if sys.platform == "win32":  # There an orphan keeps its parent's id.
            _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
        else:
            while os.getppid() == parent:
                sleep(_CHECK_SECONDS)
        last_act()
        os._exit(1)

    if sys.platform == "win32":
        import _winapi

        handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
    threading.Thread(target=watch, daemon=True).start()

"""Hold back Ctrl-C until the agent is between steps."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Interrupts:
    """While `held`, a first Ctrl-C waits for `release`. A second never waits."""

    def __init__(self) -> None:
        self.held = self.pending = False

    def release(self) -> None:
        """Stop holding, and raise KeyboardInterrupt if one was held back."""
        self.held = False
        if self.pending:
            self.pending = False
            raise KeyboardInterrupt

    def _handle(self, *_: object) -> None:
        # It is noted even when raised, as the compiler's callbacks can swallow an exception.
        is_second, self.pending = self.pending, True
        if is_second or not self.held:
            raise KeyboardInterrupt


@contextmanager
def catching_interrupts() -> Iterator[Interrupts]:
    """Take over Python's own SIGINT handler, but not one that the program installed."""
    interrupts = Interrupts()
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupts
        return
    signal.signal(signal.SIGINT, interrupts._handle)
    try:
        yield interrupts
    except Exception:
        if interrupts.pending:  # The compiler fails in its own way when interrupted.
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)

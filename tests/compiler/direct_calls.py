"""Turn direct calls on at once, or off, whatever they would cost."""

import math
from contextlib import contextmanager

import pytest

from tabgym import features
from tabgym.compiler import TimeInPython
from tabgym.compiler.direct import calling


@contextmanager
def direct_calls(are_on):
    """This holds for the agents that are built meanwhile."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(calling, "RETRY_SECONDS", 0 if are_on else math.inf)
        if are_on:
            patch.setattr(calling, "COMPILING_SHARE", math.inf)
            patch.setattr(TimeInPython, "PATIENCE_SECONDS", 0)
        calling._common.cache_clear()
        features._finding_tiles.cache_clear()
        yield

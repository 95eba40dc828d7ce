import os
import signal
import tempfile
from itertools import groupby

import pytest
from direct_calls import direct_calls
from hypothesis import settings

os.environ |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy", "MPLBACKEND": "Agg"}
# Workers and subprocesses share this cache, and the user's own is left alone.
if "TABGYM_CACHE_DIR" not in os.environ:
    _cache = tempfile.TemporaryDirectory()
    os.environ["TABGYM_CACHE_DIR"] = _cache.name

# A job that a shell starts with & ignores Ctrl-C, and the tests of that would then never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
pytest.register_assert_rewrite("boxes", "helpers")


def pytest_addoption(parser):
    parser.addoption(
        "--quarter",
        choices=["0", "1", "2", "3", "all"],
        default="0",
        help="which cases of each sweep to run",
    )


def pytest_collection_modifyitems(config, items):
    if (quarter := config.getoption("quarter")) != "all":
        sweeps = (item for item in items if item.get_closest_marker("sweep"))
        left_out = {
            item
            for _, cases in groupby(sweeps, lambda item: item.function)
            for number, item in enumerate(cases)
            if number % 4 != int(quarter)
        }
        items[:] = [item for item in items if item not in left_out]
        config.hook.pytest_deselected(items=list(left_out))


@pytest.fixture
def no_compiler(monkeypatch):
    """A machine on which nothing compiles, and which has already said so."""
    monkeypatch.setattr("tabgym.compiler.introspection.bytecode.NEWEST_PYTHON", (3, 0))
    monkeypatch.setattr("tabgym.compiler.availability._warned", ["nothing compiles"])


@pytest.fixture(autouse=True)
def rules_run_in_python():
    """So that `engine="python"` is an independent reference, unless a test asks otherwise."""
    with direct_calls(os.environ.get("TABGYM_TEST_DIRECT_CALLS") == "1"):
        yield


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

"""Check many files, each in a process of its own that is ended at a time limit."""

import contextlib
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import joblib

from tabgym.grading.conformance import AgentMistake, check_agent

WORKER = "tabgym.grading.marking.submission"
JOB, VERDICT = "job.pickle", "verdict.json"
# Scripts often end by showing a plot or a window, which would wait for a person.
_UNATTENDED = {"MPLBACKEND": "Agg", "SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}


@dataclass
class Verdict:
    """What became of one submission.

    Attributes:
        result: "pass", "fail" for a mistake, "error" if it could not be checked, or "too slow".
        reason: For a failure, each mistake's name and account.
    """

    result: str
    reason: str
    agent: str = ""
    checked: list[str] = field(default_factory=list)
    mistakes: dict[str, str] = field(default_factory=dict)
    advice: dict[str, str] = field(default_factory=dict)


def verdict_on(agent: Any, keywords: Mapping[str, Any]) -> Verdict:
    """Check an agent's class, or its name, in this process."""
    try:
        passed = check_agent(agent, **keywords)
    except AgentMistake as found:
        reason = str(found).removeprefix(f"{found.agent}: ")
        return Verdict("fail", reason, found.agent, found.checked, found.mistakes)
    reason = passed.headline.removeprefix(f"{passed.agent} ")
    return Verdict("pass", reason, passed.agent, list(passed), {}, passed.advice)


def mark(
    submissions: Sequence[tuple[Path, str | None]], keywords: Mapping[str, Any], seconds: float
) -> Iterator[Verdict]:
    """Give the verdicts in order, working on as many at once as there are cores.

    Args:
        submissions: Each is a file, and the name of the class unless that is its only agent.
        keywords: Those of `check_agent`.
        seconds: The time limit for each.
    """
    running: set[subprocess.Popen[bytes]] = set()
    pool = ThreadPoolExecutor(joblib.cpu_count())
    try:
        yield from pool.map(lambda each: _marked(each, keywords, seconds, running), submissions)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in list(running):
            _end(process)


def _marked(
    submission: tuple[Path, str | None],
    keywords: Mapping[str, Any],
    seconds: float,
    running: "set[subprocess.Popen[bytes]]",
) -> Verdict:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # It works in an empty folder, so what a script saves overwrites nothing.
        (work := Path(folder, "work")).mkdir()
        paths = [str(Path(entry).resolve()) for entry in sys.path]
        file, name = submission
        Path(folder, JOB).write_bytes(pickle.dumps((os.getpid(), file.resolve(), name, keywords)))
        process = subprocess.Popen(
            [sys.executable, "-m", WORKER, folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=work,
            env=os.environ | _UNATTENDED | {"PYTHONPATH": os.pathsep.join(paths)},
            start_new_session=True,
        )
        running.add(process)
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        _end(process)
        running.discard(process)
        with contextlib.suppress(OSError, ValueError):
            written = Verdict(**json.loads(Path(folder, VERDICT).read_bytes()))
            if written.result != "too slow":
                return written
            if status is None:
                written.reason = f"it had not finished after {seconds:g} s: {written.reason}"
                return written
    if status is None:
        return Verdict("too slow", f"it had not started after {seconds:g} s")
    return Verdict("error", f"its process ended with status {status} before the checks were done")


def _end(process: "subprocess.Popen[bytes]") -> None:
    """End a process, and where that can be done, any that it started."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()

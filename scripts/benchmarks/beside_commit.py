"""Each agent's speed in this checkout, beside its speed in another."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gymnasium as gym
from harness import one_core, train

import tabgym
from tabgym.agents import AGENTS

HERE = Path(__file__).resolve().parent
WORLDS = ("CliffWalking-v1", "Taxi-v4")
TIMING_SECONDS, PROBE_STEPS, TINY_STEPS = 0.1, 100, 10


def serve(engine: str) -> None:
    """Answer each line of "agent world steps" with the processor time that it took."""
    print(Path(tabgym.__file__).resolve().parent.parent, flush=True)
    print(*AGENTS, flush=True)
    envs: dict[str, gym.Env] = {}
    for line in sys.stdin:
        name, world, steps = line.split()
        if world not in envs:
            envs[world] = gym.make(world)
        began = time.process_time()
        train(AGENTS[name], envs[world], int(steps), engine)
        print(time.process_time() - began, flush=True)


@contextmanager
def worker(python: str, checkout: Path, engine: str) -> Iterator[subprocess.Popen]:
    paths = os.pathsep.join(map(str, (checkout, HERE)))
    with (
        tempfile.TemporaryDirectory() as empty,
        subprocess.Popen(
            [python, "-c", f"import beside_commit; beside_commit.serve({engine!r})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # Python looks in the current folder first, which may be a checkout too.
            cwd=empty,
            env=os.environ | {"PYTHONPATH": paths},
        ) as process,
    ):
        if (found := answer(process)) != str(checkout):
            raise SystemExit(f"{python} imports tabgym from {found}, not from {checkout}")
        yield process


def answer(process: subprocess.Popen) -> str:
    if not (line := process.stdout.readline()):
        raise SystemExit("a worker failed")
    return line.strip()


def seconds(process: subprocess.Popen, name: str, world: str, steps: int) -> float:
    print(name, world, steps, file=process.stdin, flush=True)
    return float(answer(process))


def rates(workers: list[subprocess.Popen], name: str, world: str, repeats: int) -> list[float]:
    """Each worker's best steps per second on the same job, less the fixed cost of a run."""
    for process in workers:
        seconds(process, name, world, PROBE_STEPS)
    fixed = {p: min(seconds(p, name, world, TINY_STEPS) for _ in range(5)) for p in workers}

    def net_seconds(process: subprocess.Popen, steps: int) -> float:
        return seconds(process, name, world, TINY_STEPS + steps) - fixed[process]

    # Early steps may be the slowest, so the job grows until it really does take long enough.
    steps = PROBE_STEPS
    while (slowest := max(net_seconds(p, steps) for p in workers)) < TIMING_SECONDS:
        steps = int(steps * min(10, 1.5 * TIMING_SECONDS / max(slowest, 1e-3)))
    times: dict[subprocess.Popen, list[float]] = {process: [] for process in workers}
    for turn in range(repeats):
        for process in workers[:: -1 if turn % 2 else 1]:
            times[process].append(net_seconds(process, steps))
    return [steps / min(taken) for taken in times.values()]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the folder of the other checkout")
    parser.add_argument("--python", default=sys.executable, help="the other's interpreter")
    parser.add_argument("--only", nargs="+", action="extend", choices=AGENTS, metavar="NAME")
    parser.add_argument("--engine", default="compiled", choices=("compiled", "python"))
    parser.add_argument("--repeats", type=int, default=9, help="timings to take the best of")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    # Not resolved, as a virtual environment's interpreter is a link.
    other_python = Path(shutil.which(arguments.python) or arguments.python).absolute()
    ratios = {}
    with (
        one_core(),
        worker(sys.executable, HERE.parent.parent, arguments.engine) as here,
        worker(str(other_python), arguments.other.resolve(), arguments.engine) as there,
    ):
        shared = set(answer(here).split()) & set(answer(there).split())
        names = [name for name in arguments.only or AGENTS if name in shared]
        jobs = [(name, world) for name in names for world in WORLDS]
        if "q-learning" in names:
            jobs.append(("q-learning", "Blackjack-v1"))
        print("| agent | world | here, million steps/s | there | here / there |")
        print("|---|---|---|---|---|")
        for name, world in jobs:
            mine, theirs = rates([here, there], name, world, arguments.repeats)
            ratios[name, world] = ratio = mine / theirs
            print(
                f"| {name} | {world} | {mine / 1e6:.2f} | {theirs / 1e6:.2f} | {ratio:.3f} |",
                flush=True,
            )
    worst = min(ratios, key=ratios.__getitem__)
    print(f"worst: {ratios[worst]:.3f}, {' on '.join(worst)}")
    print(f"geometric mean: {statistics.geometric_mean(ratios.values()):.3f}")


if __name__ == "__main__":
    main()

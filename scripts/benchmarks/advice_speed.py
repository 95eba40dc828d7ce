"""Turn ten million logged rows into advice, beside pandas reading them, by CPU time."""

import statistics
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import in_new_process, report

ROWS, STEPS = 10_000_000, 100
TIMED = """
    import time, pandas, tabgym.advice
    began = time.process_time()
    {}({!r})
    print(time.process_time() - began)
"""


def write_log(path: Path, n_states: int, labelled: bool) -> None:
    """Episodes of a noisy walk around a ring, with four actions."""
    rng, shape = np.random.default_rng(0), (ROWS // STEPS, STEPS)
    action = rng.integers(4, size=shape)
    move = action - 1 + rng.integers(-3, 3, shape)
    after = (rng.integers(n_states, size=(len(move), 1)) + move.cumsum(axis=1)) % n_states
    columns = {
        "episode": np.indices(shape)[0],
        "state": (after - move) % n_states,
        "action": action,
        "reward": (np.sin(after / 5) - action / 10 + rng.standard_normal(shape)).round(2),
        "next_state": after,
    }
    frame = pd.DataFrame({name: column.ravel() for name, column in columns.items()})
    for name in ("state", "action", "next_state") if labelled else ():
        labels = [f"{name[-5:]} {number}" for number in range(n_states)]
        frame[name] = pd.Categorical.from_codes(frame[name], labels)
    frame.to_csv(path, index=False)


def main() -> None:
    for n_states, labelled in ((100, True), (1000, False), (10_000, False)):
        with tempfile.TemporaryDirectory() as folder:
            write_log(path := Path(folder, "log.csv"), n_states, labelled)
            ratios = []
            for _ in range(3):
                reading, _ = in_new_process(TIMED.format("pandas.read_csv", str(path)))
                advising, peak = in_new_process(TIMED.format("tabgym.recommend", str(path)))
                ratios.append(float(advising) / float(reading))
        what = f"{n_states:,} {'named' if labelled else 'numbered'} states"
        report(f"{what}, over read_csv", statistics.median(ratios), 3, most=True)
        report(f"{what}, peak of {peak:,.0f} MB over 1 GB", peak / 1000, 3, most=True)


if __name__ == "__main__":
    main()

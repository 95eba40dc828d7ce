"""Grade and play policies in each form, and mark a class, as whole jobs with default settings."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import in_new_process, report

sys.path.append(str(Path(__file__).parents[2] / "tests" / "learning"))
from homework import MAX, STYLES, WRONG, source

PLAYED = """
    import time, tabgym, gymnasium
    shop = gymnasium.make("tabgym/Inventory-v0")
    solution = tabgym.solve(shop)
    policy = {}
    began = time.perf_counter()
    tabgym.evaluate(policy, shop, {}, seed=0, engine={!r})
    print(time.perf_counter() - began)
"""
FORMS = ("solution", "tabgym.greedy(solution.q)", "lambda stock: 16 - stock")
EPISODES = 35_000  # Of 200 steps each.


def play() -> None:
    for form in FORMS:
        seconds = float(in_new_process(PLAYED.format(form, EPISODES, "auto"))[0])
        in_python = 20 * float(in_new_process(PLAYED.format(form, EPISODES // 20, "python"))[0])
        report(f"7 million steps of {form} in {seconds:.2f} s, over Python", in_python / seconds)


def mark() -> None:
    texts = [source("q-learning", *edits) for edits in STYLES.values()]
    texts += [source(method, *edit) for method, _, *edit in WRONG[:42:3]]
    texts += ["import sys; sys.exit(0)", "class", source("q-learning", MAX, "while True: pass")]
    with tempfile.TemporaryDirectory() as folder:
        for number, text in enumerate(texts):
            Path(folder, f"{number:02}.py").write_text(text)
        began = time.perf_counter()
        command = [sys.executable, "-m", "tabgym", "check", folder, "--method", "q-learning"]
        printed = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    seconds = time.perf_counter() - began
    report(f"marking ({printed[-1]}) in {seconds:.0f} s, over a minute", seconds / 60, 1, most=True)


if __name__ == "__main__":
    play()
    mark()

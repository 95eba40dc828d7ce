"""Run every benchmark that takes no argument, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

LEFT_OUT = (
    *("against_statisticalrl", "against_storm"),
    *("beside_commit", "harness", "logged_problems", "run_all"),
)


def main() -> None:
    failed = False
    for script in sorted(Path(__file__).parent.glob("*.py")):
        if script.stem not in LEFT_OUT:
            print(script.name, flush=True)
            failed |= subprocess.run([sys.executable, script]).returncode != 0
    sys.exit(failed)


if __name__ == "__main__":
    main()

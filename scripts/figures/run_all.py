"""Make every figure, and a page that shows each with its reference values."""

import importlib
import sys
from pathlib import Path

from common import arguments, produce

FOLDER = Path(__file__).parent
SCRIPTS = sorted(path.stem for path in [*FOLDER.glob("ch*.py"), *FOLDER.glob("regret_*.py")])
HEADING = """# Gallery

The experiments of Sutton & Barto's *Reinforcement Learning: An Introduction* (second edition).
`python scripts/figures/run_all.py --out docs/gallery` writes this page, and each script also runs
alone. `--quick` makes fewer runs. Seeds count up from 0.

A reference is the book's number where it prints one. The others were calculated or simulated
independently of tabgym. Unless stated, γ = 1, ε = 0.1 and values start at 0.
"""


def main() -> None:
    args, page, agree = arguments(__doc__), [HEADING], True
    for name in SCRIPTS:
        script = importlib.import_module(name)
        checks = produce(script.draw, args)
        title, _, notes = script.__doc__.partition("\n")
        page += [f"## {title.removesuffix('.')}\n{notes.rstrip()}\n", f"![{title}]({name}.png)\n"]
        page += [f"`{name}.py`\n", "| | reference | tabgym | agrees |\n|---|---|---|---|"]
        page += [f"| {' | '.join(c[:3])} | {'yes' if c.agrees else '**no**'} |" for c in checks]
        page.append("")
        agree &= all(check.agrees for check in checks)
    (args.out / "README.md").write_text("\n".join(page), encoding="utf-8")
    sys.exit(not agree)


if __name__ == "__main__":
    main()

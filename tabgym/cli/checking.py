"""`tabgym check`."""

import dataclasses
import glob
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tabgym.cli import options as o
from tabgym.cli.outputs import Outputs
from tabgym.cli.printing import print_json, print_table
from tabgym.support import checks
from tabgym.support.frames import frame_of, write_csv
from tabgym.support.text import one_line

if TYPE_CHECKING:
    from tabgym.grading.marking.verdicts import Verdict

# A notebook, or hw.py.txt, gets a row too, so that no student is left out in silence.
SUBMITTED = {".py", ".ipynb"}


def check(
    names: Annotated[
        list[str] | None,
        Argument(metavar="AGENT...", help="Files, folders of them, path.py:Class, or one name."),
    ] = None,
    agent: o.Agent = None,
    method: Annotated[
        str | None,
        Option(metavar="NAME", help="It must be q-learning, sarsa, expected-sarsa or monte-carlo."),
    ] = None,
    class_name: Annotated[
        str | None, Option("--class", metavar="NAME", help="The class to check in each file.")
    ] = None,
    param: o.Params = None,
    seed: o.Seed = 0,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For each file.")] = 20.0,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write the table of marks.")] = None,
    as_json: o.Json = False,
) -> int:
    """Look for mistakes in control agents, and mark them. The exit status is 1 unless all pass."""
    from tabgym.grading.checking.methods import METHODS
    from tabgym.grading.marking.verdicts import mark, verdict_on
    from tabgym.support.progress import progress_bar

    given = [*(names or ()), *filter(None, [o.one_agent(agent)])] or ["q-learning"]
    keywords = {"seed": seed, **o.keywords(param)}
    keywords["method"] = method and checks.choice("method", method, METHODS)
    seconds, is_one = checks.positive("the time limit", time_limit), len(given) == 1
    if is_one and ".py" not in given[0] and not _files(given[0]):
        outputs, labels, verdicts = Outputs([], csv), given, [verdict_on(given[0], keywords)]
    else:
        submissions = list(
            dict.fromkeys(x for name in given for x in _submissions(name, class_name))
        )
        outputs, verdicts = Outputs([file for file, _ in submissions], csv), []
        labels = [str(file) for file, _ in submissions]
        is_one = is_one and labels == [str(Path(_split(given[0])[0]))]
        with progress_bar("Marking", len(labels), None) as show:
            for verdict in mark(submissions, keywords, seconds):
                verdicts.append(verdict)
                show(len(verdicts))
    outputs.write(csv, lambda path: write_csv(_marks(labels, verdicts), path))
    if as_json:
        rows = [{"file": x} | dataclasses.asdict(v) for x, v in zip(labels, verdicts, strict=True)]
        print_json(rows[0] if is_one else {"marks": rows})
    elif is_one:
        _print_one(verdicts[0])
    else:
        brief = [", ".join(verdict.mistakes) or verdict.reason for verdict in verdicts]
        results = [verdict.result for verdict in verdicts]
        print_table([("file", "result", "reason"), *zip(labels, results, brief, strict=True)])
        print(f"{results.count('pass'):,} of {len(results):,} passed.")
    return outputs.status or int(any(verdict.result != "pass" for verdict in verdicts))


def _split(name: str) -> tuple[str, str | None]:
    path, separator, class_name = name.rpartition(".py:")
    return (f"{path}.py", class_name) if separator else (name, None)


def _files(path: str) -> list[Path]:
    """Windows' shells leave patterns to the program."""
    if Path(path).is_dir():
        found = (file for file in Path(path).rglob("[!.]*") if file.is_file())
        return sorted(file for file in found if SUBMITTED & {x.lower() for x in file.suffixes})
    return [Path(path)] if Path(path).exists() else sorted(map(Path, glob.glob(path)))  # noqa: PTH207


def _submissions(name: str, class_name: str | None) -> list[tuple[Path, str | None]]:
    path, named = _split(name)
    if not (files := _files(path)):
        raise ValueError(f"{path}: there is no such file, or no Python file in it")
    return [(file, named or class_name) for file in files]


def _marks(labels: list[str], verdicts: list["Verdict"]) -> Any:
    return frame_of(
        file=list(map(one_line, labels)),
        agent=[one_line(verdict.agent) for verdict in verdicts],
        mark=[int(verdict.result == "pass") for verdict in verdicts],
        result=[verdict.result for verdict in verdicts],
        mistakes=["; ".join(verdict.mistakes) for verdict in verdicts],
        reason=[one_line(verdict.reason) for verdict in verdicts],
        advice=[" ".join(verdict.advice.values()) for verdict in verdicts],
    )


def _print_one(verdict: "Verdict") -> None:
    if not verdict.checked:
        print(f"{verdict.result.upper()}  {one_line(verdict.reason)}")
    for title in verdict.checked:
        found = verdict.mistakes.get(title)
        print(f"FOUND  {title}: {one_line(found)}" if found else f"ok     no {title}")
    if verdict.result == "pass":
        print(f"It {verdict.reason}.")
    for title, account in verdict.advice.items():
        print(f"advice {title}: {account}")

"""The names in a folder of runs, and how to tell such a folder from a saved file."""

from pathlib import Path

from tabgym.support.files import FilePath
from tabgym.support.messages import Either, Message

MANIFEST, INPUTS = "experiment.json", "inputs.json"
# A study keeps each environment's runs in a folder whose name is this and a number.
PART_PREFIX = "env-"


def holds_experiment(folder: FilePath) -> bool:
    """Whether the folder holds the runs on a single environment."""
    return Path(folder, MANIFEST).exists()


def holds_study(folder: FilePath) -> bool:
    """Whether the folder holds a study's runs."""
    return any(Path(folder).glob(f"{PART_PREFIX}*/{MANIFEST}"))


def require_saved_file(path: FilePath) -> None:
    """Refuse to load a folder, or a piece of one that `compare` keeps its runs in."""
    folder = Path(path)
    if folder.name in (MANIFEST, INPUTS) or folder.match("runs-[0-9]*-[0-9]*.npz"):
        folder = folder.parent
    if holds_experiment(folder) or holds_study(folder):
        if folder.name.startswith(PART_PREFIX):
            folder = folder.parent
        raise ValueError(
            Message(
                f"{path} holds runs for compare to resume from, not saved results: call "
                "compare as before, with ",
                Either(f"out={str(folder)!r}", "the same --out"),
                ", which reads the finished runs back; ",
                Either("results.save", "--save"),
                " then writes a file that can be loaded",
            )
        )
    if Path(path).is_dir():
        raise IsADirectoryError(f"{path} is a folder: give the path of a file that tabgym saved")

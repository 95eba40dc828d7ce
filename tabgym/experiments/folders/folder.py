"""Keep finished runs on disk, so that a killed experiment can resume."""

import json
import sys
import sysconfig
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import gymnasium as gym
import numpy as np

from tabgym.compiler.introspection.ownership import users_level
from tabgym.errors import CorrectedRuleWarning
from tabgym.experiments.experiment import Experiment
from tabgym.experiments.folder_names import MANIFEST
from tabgym.experiments.folders.fingerprint import Fingerprinter
from tabgym.experiments.folders.format_1 import Format1Fingerprinter, has_corrected_rule
from tabgym.experiments.folders.format_2 import Format2Fingerprinter
from tabgym.experiments.running.worker import Batch, Task, tasks_of
from tabgym.mdp import MDP
from tabgym.support.files import (
    FilePath,
    read_archive,
    refusing_damage,
    replacing,
    require_writable,
    write_archive,
)

FOLDER_VERSION = 3
_OLD_FINGERPRINTERS = {1: Format1Fingerprinter, 2: Format2Fingerprinter}


class DifferentExperimentError(ValueError):
    """A folder's runs differ from the new ones in `what`."""

    def __init__(self, path: FilePath, what: str, hint: str = "") -> None:
        super().__init__(path, what, hint)
        self.path, self.what, self.hint = path, what, hint

    def __str__(self) -> str:
        return (
            f"{self.path} holds a different experiment (other {self.what}): choose another "
            f"folder for the new one, or undo the change to resume the old one{self.hint}"
        )


class Folder:
    """A manifest that says which experiment this is, and a file for each finished batch.

    Building one refuses a folder of another experiment. Nothing is written before `claim`.

    Attributes:
        batch_size: That of the first attempt, so that later ones cut the seeds up alike.
        redone: The configurations whose runs from tabgym 0.1 are passed over.
        has_old_yardstick: Whether its runs from 0.1 are used, though graded by another yardstick.
    """

    def __init__(
        self,
        path: FilePath,
        experiment: Experiment,
        models: Sequence[MDP],
        classes: Sequence[type],
        seeds: Sequence[int],
        batch_size: int,
    ) -> None:
        self.path, self.manifest = Path(path), Path(path, MANIFEST)
        self.batch_size = batch_size
        self._machine: dict[str, str] = {}
        self._has_failed = False
        self.redone: set[int] = set()
        self.has_old_yardstick = False
        if self.path.is_dir():
            require_writable(self.manifest)
        version, parts = self._read_manifest() if self.manifest.exists() else (FOLDER_VERSION, None)
        self._fingerprinter = _OLD_FINGERPRINTERS.get(version, Fingerprinter)()
        self.identity = self._fingerprinter.identity(experiment, models, seeds)
        if parts is not None:
            self._require_same(parts)
        if version == 1:
            self._keep_rules_apart(experiment, classes, seeds)

    def claim(self) -> None:
        """Make the folder this experiment's, unless another has taken it in the meantime."""
        self.path.mkdir(parents=True, exist_ok=True)
        if not self.manifest.exists():
            content = {
                "version": FOLDER_VERSION,
                "batch_size": self.batch_size,
                "parts": self.identity,
                "machine": _this_machine(),
            }
            with replacing(self.manifest) as file:
                file.write(json.dumps(content, indent=1).encode())
        self._require_same(self._read_manifest()[1])

    def has(self, task: Task) -> bool:
        """Whether there is a file for this batch, sound or not."""
        return self._file(task).exists()

    def read(self, task: Task) -> Batch | None:
        """The saved batch, or None if its file is damaged or is another experiment's."""
        try:
            content, series = read_archive(self._file(task), "runs")
        except ValueError:
            return None
        if content["stamp"] != self._stamp(task):
            return None
        failures = [tuple(failure) for failure in content["failures"]]
        engines = content.get("engines", {}), content.get("why_python")
        return Batch(series, failures, content["cut_off"], *engines)

    def write(self, task: Task, batch: Batch) -> None:
        """Save a batch, unless one of its runs failed in a way that may pass."""
        if batch.is_repeatable and not self._has_failed:
            content = {
                "stamp": self._stamp(task),
                "failures": batch.failures,
                "cut_off": batch.cut_off,
                "engines": batch.engines,
                "why_python": batch.why_python,
            }
            with self.outliving_failure():
                write_archive(self._file(task), "runs", content, batch.series)

    @contextmanager
    def outliving_failure(self) -> Iterator[None]:
        """Once a write fails, save no more runs, but let the experiment finish and report."""
        try:
            yield
        except OSError as error:
            if not self._has_failed:
                message = f"{self.path} keeps no more runs, so save the results: {error}"
                warnings.warn(message, RuntimeWarning, stacklevel=users_level())
            self._has_failed = True

    def _read_manifest(self) -> tuple[int, dict[str, str]]:
        """Take on the saved batch size and machine, and return the saved version and identity."""
        with refusing_damage(self.manifest):
            saved = json.loads(self.manifest.read_bytes())
            self.batch_size, version = int(saved["batch_size"]), int(saved["version"])
            parts, self._machine = dict(saved["parts"]), dict(saved.get("machine", {}))
        if version > FOLDER_VERSION:
            raise ValueError(f"{self.path} was written by a newer tabgym: upgrade tabgym")
        return version, parts

    def _require_same(self, parts: dict[str, str]) -> None:
        changed = [name for name, digest in self.identity.items() if parts.get(name) != digest]
        if not changed:
            return
        what, here = ", ".join(changed), _this_machine()
        # Bytecode differs between Pythons, and the last bit of a model between platforms.
        may_be_machine = set(changed) <= {"configurations", "environment", "metrics"}
        moved = [name for name in here if self._machine.get(name, here[name]) != here[name]]
        if may_be_machine and moved:
            then, now = (
                " and ".join(machine[n] for n in moved) for machine in (self._machine, here)
            )
            raise ValueError(
                f"{self.path} was begun with {then}, and here with {now} its {what} cannot be "
                "shown to be the same: undo any change to it, resume it where it was begun, or "
                "choose another folder"
            )
        is_unknown = may_be_machine and not self._machine
        hint = "; or, if it was begun on another platform or Python, resume it there" * is_unknown
        raise DifferentExperimentError(self.path, what, hint)

    def _keep_rules_apart(
        self, experiment: Experiment, classes: Sequence[type], seeds: Sequence[int]
    ) -> None:
        """Use all of the old runs of corrected rules or none, so that no result mixes the two."""
        configurations = experiment.configurations
        is_regraded = not experiment.is_own_yardstick and bool(
            {"gap", "regret"} & set(experiment.metrics)
        )
        corrected = [
            index
            for index, configuration in enumerate(configurations)
            if is_regraded or has_corrected_rule(configuration, classes[index])
        ]
        is_saved = [
            self.has(task) and self.read(task) is not None
            for task in tasks_of(corrected, seeds, self.batch_size)
        ]
        if all(is_saved):
            self.has_old_yardstick = is_regraded
            outcome = "these results are the old rule's, and a new folder gives the new rule's"
        else:
            self.redone = set(corrected)
            outcome = "they are unfinished, so the results use new runs, saved beside the old"
        if any(is_saved):
            names = ", ".join(dict.fromkeys(configurations[i].agent for i in corrected))
            names += " and their metrics" * is_regraded
            message = f"{self.path} holds runs of {names} from before a correction: {outcome}"
            warnings.warn(message, CorrectedRuleWarning, stacklevel=5)

    def _file(self, task: Task) -> Path:
        suffix = "-corrected" if task.configuration in self.redone else ""
        return self.path / f"runs-{task.configuration}-{task.first}{suffix}.npz"

    def _stamp(self, task: Task) -> str:
        """A digest that tells this batch's file from one copied in from elsewhere."""
        place = task.configuration, task.first, len(task.seeds)
        return self._fingerprinter.digest((self.identity, *place))


def _this_machine() -> dict[str, str]:
    """What a fingerprint may depend on, beside the experiment."""
    return {
        "python": "Python {}.{}".format(*sys.version_info),
        "platform": sysconfig.get_platform(),
        "numpy": f"NumPy {np.__version__}",
        "gymnasium": f"Gymnasium {gym.__version__}",
    }

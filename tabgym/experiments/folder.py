"""Keep finished runs on disk, so that a killed experiment can resume."""

import json
import warnings
from collections.abc import Sequence
from pathlib import Path

from tabgym.errors import CorrectedRuleWarning
from tabgym.experiments.experiment import Experiment
from tabgym.experiments.fingerprint import Fingerprinter
from tabgym.experiments.format_1 import Format1Fingerprinter, has_corrected_rule
from tabgym.experiments.worker import Batch, Task, tasks_of
from tabgym.mdp import MDP
from tabgym.support.files import (
    FilePath,
    read_archive,
    refusing_damage,
    replacing,
    require_writable,
    write_archive,
)

FOLDER_VERSION = 2


class Folder:
    """A manifest that says which experiment this is, and a file for each finished batch.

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
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        manifest = self.path / "experiment.json"
        require_writable(manifest)
        if not manifest.exists():
            parts = Fingerprinter().identity(experiment, models, seeds)
            content = {"version": FOLDER_VERSION, "batch_size": batch_size, "parts": parts}
            with replacing(manifest) as file:
                file.write(json.dumps(content, indent=1).encode())
        with refusing_damage(manifest):
            saved = json.loads(manifest.read_bytes())
            self.batch_size, version = int(saved["batch_size"]), int(saved["version"])
            parts = dict(saved["parts"])
        if version > FOLDER_VERSION:
            raise ValueError(f"{path} was written by a newer tabgym: upgrade tabgym")
        fingerprinter = Format1Fingerprinter() if version == 1 else Fingerprinter()
        self.identity = fingerprinter.identity(experiment, models, seeds)
        changed = [name for name, digest in self.identity.items() if parts.get(name) != digest]
        if changed:
            raise ValueError(
                f"{path} holds a different experiment (other {', '.join(changed)}): "
                "choose another folder, or delete this one"
            )
        self.redone: set[int] = set()
        self.has_old_yardstick = False
        if version == 1:
            self._keep_rules_apart(experiment, classes, seeds)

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
        if batch.is_repeatable:
            content = {
                "stamp": self._stamp(task),
                "failures": batch.failures,
                "cut_off": batch.cut_off,
                "engines": batch.engines,
                "why_python": batch.why_python,
            }
            write_archive(self._file(task), "runs", content, batch.series)

    def _keep_rules_apart(
        self, experiment: Experiment, classes: Sequence[type], seeds: Sequence[int]
    ) -> None:
        """Use all of the old runs of corrected rules or none, so that no result mixes the two."""
        configurations = experiment.configurations
        corrected = [i for i, c in enumerate(configurations) if has_corrected_rule(c, classes[i])]
        is_regraded = not experiment.is_own_yardstick and bool(
            {"gap", "regret"} & set(experiment.metrics)
        )
        if is_regraded:
            corrected = list(range(len(configurations)))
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
        place = task.configuration, task.first, len(task.seeds)
        return Fingerprinter().digest((self.identity, *place))

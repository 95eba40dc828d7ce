"""Keep finished runs on disk, so that a killed experiment can resume."""

import dataclasses
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tabgym.experiments.experiment import Experiment
from tabgym.experiments.fingerprint import fingerprint
from tabgym.experiments.worker import Batch, Task
from tabgym.mdp import MDP
from tabgym.support.files import (
    FORMAT_VERSION,
    FilePath,
    read_archive,
    refusing_damage,
    replacing,
    require_writable,
    write_archive,
)


class Folder:
    """A manifest that says which experiment this is, and a file for each finished batch.

    Attributes:
        batch_size: That of the first attempt, so that later ones cut the seeds up alike.
    """

    def __init__(
        self,
        path: FilePath,
        experiment: Experiment,
        models: Sequence[MDP],
        seeds: Sequence[int],
        batch_size: int,
    ) -> None:
        self.path = Path(path)
        self.path.mkdir(parents=True, exist_ok=True)
        # Neither the engine nor the name of the environment can change a result.
        parts = {f.name: getattr(experiment, f.name) for f in dataclasses.fields(experiment)}
        parts = {k: v for k, v in parts.items() if k not in ("engine", "env_name", "make_env")}
        # The same code can build another world from a file that has changed.
        parts |= {"environment": (experiment.make_env, models), "seeds": np.array(seeds)}
        self.identity = {name: fingerprint(value) for name, value in parts.items()}
        manifest = self.path / "experiment.json"
        require_writable(manifest)
        if not manifest.exists():
            content = {"version": FORMAT_VERSION, "batch_size": batch_size, "parts": self.identity}
            with replacing(manifest) as file:
                file.write(json.dumps(content, indent=1).encode())
        with refusing_damage(manifest):
            saved = json.loads(manifest.read_bytes())
            self.batch_size, newer = int(saved["batch_size"]), saved["version"] > FORMAT_VERSION
            changed = [k for k, digest in self.identity.items() if saved["parts"].get(k) != digest]
        if newer:
            raise ValueError(f"{path} was written by a newer tabgym: upgrade tabgym")
        if changed:
            raise ValueError(
                f"{path} holds a different experiment (other {', '.join(changed)}): "
                "choose another folder, or delete this one"
            )

    def has(self, task: Task) -> bool:
        return self._file(task).exists()

    def read(self, task: Task) -> Batch | None:
        """The saved batch, or None if its file is damaged or is another experiment's."""
        try:
            content, series = read_archive(self._file(task), "runs")
        except ValueError:
            return None
        if content["stamp"] != self._stamp(task):
            return None
        return Batch(
            series, [tuple(failure) for failure in content["failures"]], content["cut_off"]
        )

    def write(self, task: Task, batch: Batch) -> None:
        if batch.is_repeatable:
            content = {
                "stamp": self._stamp(task),
                "failures": batch.failures,
                "cut_off": batch.cut_off,
            }
            write_archive(self._file(task), "runs", content, batch.series)

    def _file(self, task: Task) -> Path:
        return self.path / f"runs-{task.configuration}-{task.first}.npz"

    def _stamp(self, task: Task) -> str:
        return fingerprint((self.identity, task.configuration, task.first, len(task.seeds)))

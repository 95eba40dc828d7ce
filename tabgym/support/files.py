"""Versioned archives of arrays and JSON, with no pickle, written atomically."""

import hashlib
import json
import os
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from tabgym.support.aliases import Array

FilePath = str | os.PathLike[str]
FORMAT_VERSION = 3


def require_writable(path: FilePath) -> None:
    """Raise OSError now if `path` could not be written later."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PermissionError(f"cannot write {path}: it is read-only or not a regular file")
    try:
        # On Windows, `tempfile` takes a refusal for a name in use, and tries two billion more.
        trial = _partial_beside(target)
        trial.touch(exist_ok=False)
        trial.unlink()
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}") from None
    if sys.platform == "win32" and target.exists():
        try:
            target.rename(target)
        except PermissionError:
            raise PermissionError(
                f"cannot write {path}: another program has it open, so close it there"
            ) from None


@contextmanager
def replacing(path: FilePath) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` only once it is whole. Errors name `path`."""
    require_writable(path)
    target = Path(path).resolve()
    partial = _partial_beside(target)
    try:
        with partial.open("xb") as file:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror or str(error), os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def write_or_rescue(path: FilePath, write: Callable[[Path], object]) -> None:
    """Write what took long to make. If that fails, the error says where it was saved instead."""
    target = Path(path)
    try:
        write(target)
    except OSError as error:
        name = f"{target.stem}-{secrets.token_hex(3)}{target.suffix}"
        for folder in (lambda: target.parent, tempfile.gettempdir):
            with suppress(OSError):
                write(spare := Path(folder(), name))
                error.add_note(f"It was saved as {spare} instead")
                break
        raise


def write_archive(path: FilePath, kind: str, content: Any, arrays: Mapping[str, Array]) -> None:
    """Write JSON `content` and `arrays` as one .npz file."""
    header = {
        "kind": kind,
        "version": FORMAT_VERSION,
        "content": content,
        "sha256": _checksum(content, arrays),
    }
    members: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    members |= arrays
    with replacing(path) as file:
        np.savez_compressed(file, **members)


def header_of(path: FilePath) -> dict[str, Any]:
    """Return the "kind" and "version" of an archive, without reading its arrays."""
    with Path(path).open("rb") as file, refusing_damage(path):
        header = json.loads(np.load(file, allow_pickle=False)["header"].tobytes())
        return {"kind": str(header["kind"]), "version": int(header["version"])}


def read_archive(path: FilePath, kind: str) -> tuple[Any, dict[str, Array]]:
    """Return what `write_archive` wrote, refusing a damaged, newer or different kind of file."""
    with Path(path).open("rb") as file, refusing_damage(path):
        arrays = dict(np.load(file, allow_pickle=False))
        header = json.loads(arrays.pop("header").tobytes())
        found, version = header["kind"], int(header["version"])
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, newer than this tabgym's {FORMAT_VERSION}: "
            "upgrade tabgym"
        )
    if found != kind:
        raise ValueError(f"{path} holds saved {found!r}, not {kind!r}")
    with refusing_damage(path):
        if header["sha256"] != _checksum(header["content"], arrays):
            raise ValueError("the checksum does not match")
    return header["content"], arrays


@contextmanager
def refusing_damage(path: FilePath) -> Iterator[None]:
    """Report any failure to interpret a file as damage. Zip and NumPy raise a dozen kinds."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"{path} is damaged or was not saved by tabgym") from error


def _partial_beside(target: Path) -> Path:
    return target.with_name(f".tabgym-{secrets.token_hex(6)}.partial")


def _checksum(content: Any, arrays: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(json.dumps(content).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()

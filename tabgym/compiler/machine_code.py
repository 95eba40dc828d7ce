"""Turn LLVM source into machine code, which is kept on disk for next time.

A cache entry is named by all that its machine code depends on, and begins with a checksum. A
damaged entry is compiled again, and one that cannot be written is not missed.
"""

import contextlib
import ctypes
import hashlib
import os
import threading
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import platformdirs
from llvmlite import binding as llvm

from tabgym.compiler.codegen.code import ENTRY_NAME
from tabgym.support.files import replacing

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_OPTIMISATION = 2
_CHECKSUM_BYTES = hashlib.sha256().digest_size

_lock = threading.Lock()
# Each function with the engine that owns its memory.
_loaded: dict[str, tuple[Callable[..., int], Any]] = {}


def cache_folder() -> Path:
    """Where machine code is kept: in TABGYM_CACHE_DIR, or else among the user's caches."""
    return Path(os.environ.get("TABGYM_CACHE_DIR") or Path(platformdirs.user_cache_dir(), "tabgym"))


def load(source: str, symbols: Mapping[str, int], on_disk: bool = True) -> Callable[..., int]:
    """The function that `source` defines, linked to the foreign `symbols` that it names."""
    recipe = source, llvmlite.__version__, _OPTIMISATION, _processor()
    key = hashlib.sha256(repr(recipe).encode()).hexdigest()
    with _lock:
        if key not in _loaded:
            _loaded[key] = _linked(_cached(key, source) if on_disk else _compiled(source), symbols)
    return _loaded[key][0]


def _cached(key: str, source: str) -> bytes:
    path = cache_folder() / f"{key}.code"
    with contextlib.suppress(OSError):
        entry = path.read_bytes()
        if entry[:_CHECKSUM_BYTES] == _checksum(key, entry[_CHECKSUM_BYTES:]):
            return entry[_CHECKSUM_BYTES:]
    compiled = _compiled(source)
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(_checksum(key, compiled) + compiled)
    return compiled


def _checksum(key: str, compiled: bytes) -> bytes:
    return hashlib.sha256(key.encode() + compiled).digest()


def _compiled(source: str) -> bytes:
    machine, module = _target_machine(), llvm.parse_assembly(source)
    module.verify()
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    options = llvm.create_pipeline_tuning_options(speed_level=_OPTIMISATION)
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)
    return bytes(machine.emit_object(module))


def _linked(compiled: bytes, symbols: Mapping[str, int]) -> tuple[Callable[..., int], Any]:
    llvm.check_jit_execution()  # Where executable memory is denied, a call would be a segfault.
    for name, address in symbols.items():
        llvm.add_symbol(name, address)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(compiled))
    engine.finalize_object()
    return _SIGNATURE(engine.get_function_address(ENTRY_NAME)), engine


@cache
def _processor() -> tuple[str, str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features


def _target_machine() -> Any:
    triple, name, features = _processor()
    target = llvm.Target.from_triple(triple)
    return target.create_target_machine(cpu=name, features=features, opt=_OPTIMISATION, jit=True)

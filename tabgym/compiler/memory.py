"""Loads and stores that tell LLVM what a C compiler would know."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, errors, imputils
from numba.extending import models, register_model
from numba.np.arrayobj import populate_array


class TrustedArray(types.Array):
    """An array in tabgym's own code, whose single indices are in range and never negative."""

    def __init__(self, dtype: Any, ndim: int, layout: str, readonly: bool) -> None:
        name = f"trusted({dtype}, {ndim}d, {layout}, {readonly})"
        super().__init__(dtype, ndim, layout, readonly, name)

    def copy(self, **changes: Any) -> "TrustedArray":
        """Numba derives the type of a row from this."""
        plain = super().copy(**changes)
        return TrustedArray(plain.dtype, plain.ndim, plain.layout, not plain.mutable)


register_model(TrustedArray)(models.ArrayModel)


def load(context: Any, builder: Any, kind: Any, pointer: Any, region: str) -> Any:
    """Read a number. Accesses to differently named regions never overlap."""
    data = _tagged(builder, builder.load(pointer), region)
    return context.data_model_manager[kind].from_data(builder, data)


def store(context: Any, builder: Any, kind: Any, value: Any, pointer: Any, region: str) -> None:
    data = context.data_model_manager[kind].as_data(builder, value)
    _tagged(builder, builder.store(data, pointer), region)


def _tagged(builder: Any, access: Any, region: str) -> Any:
    node, zero = builder.module.add_metadata, ir.IntType(64)(0)
    scalar = node([region, node(["tabgym"]), zero])
    access.set_metadata("tbaa", node([scalar, scalar, zero]))
    # The loops run over a handful of actions, where vectorising and unrolling only cost time.
    builder.function.attributes.add("noimplicitfloat")
    return access


def _locate(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, list[Any]]:
    """The address that an index points to, and the extents of the axes that it leaves."""
    kind, index_kind = signature.args[:2]
    kinds, indices = [index_kind], [arguments[1]]
    if isinstance(index_kind, types.BaseTuple):
        kinds, indices = list(index_kind), cgutils.unpack_tuple(builder, arguments[1])
    array, offset = context.make_array(kind)(context, builder, arguments[0]), ir.IntType(64)(0)
    shape = cgutils.unpack_tuple(builder, array.shape)
    for axis, extent in enumerate(shape):
        offset = builder.mul(offset, extent)
        if axis < len(indices):
            index = context.cast(builder, indices[axis], kinds[axis], types.int64)
            offset = builder.add(offset, index)
    return builder.gep(array.data, [offset], inbounds=True), shape[len(indices) :]


def array_at(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    """A contiguous array with no owner, so that reference counting is optimised away."""
    strides = [ir.IntType(64)(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for extent in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], extent))
    array = context.make_array(kind)(context, builder)
    populate_array(array, data, shape, strides[: kind.ndim], strides[-1], meminfo=None)
    return array._getvalue()


@imputils.lower_builtin(operator.getitem, TrustedArray, types.Integer)
@imputils.lower_builtin(operator.getitem, TrustedArray, types.BaseTuple)
def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, (pointer, shape) = signature.return_type, _locate(context, builder, signature, arguments)
    if shape:
        return array_at(context, builder, kind, pointer, shape)
    return load(context, builder, kind, pointer, f"array of {kind}")


@imputils.lower_builtin(operator.setitem, TrustedArray, types.Integer, types.Any)
@imputils.lower_builtin(operator.setitem, TrustedArray, types.BaseTuple, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    dtype, (pointer, shape) = (
        signature.args[0].dtype,
        _locate(context, builder, signature, arguments),
    )
    if shape:
        raise errors.TypingError("a trusted array is assigned one element at a time")
    value = context.cast(builder, arguments[2], signature.args[2], dtype)
    store(context, builder, dtype, value, pointer, f"array of {dtype}")
    return context.get_dummy_value()

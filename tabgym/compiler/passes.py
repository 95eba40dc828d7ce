"""Numba's pipeline, with passes that make it compute what Python does or refuse."""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler, compiler_machinery, errors, untyped_passes
from numba.extending import intrinsic, overload

from tabgym.compiler.survey import PACKAGE

# Others, such as `flat`, check no bounds.
_ARRAY_ATTRIBUTES = {
    "all",
    "any",
    "argmax",
    "argmin",
    "copy",
    "max",
    "min",
    "ndim",
    "shape",
    "size",
}


@intrinsic
def _libm_pow(_: Any, base: Any, exponent: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(ir.DoubleType(), [ir.DoubleType()] * 2)
        function = cgutils.get_or_insert_function(builder.module, shape, "pow")
        for attribute in ("nobuiltin", "readnone", "nounwind"):
            function.attributes.add(attribute)
        return builder.call(function, arguments)

    return types.float64(types.float64, types.float64), codegen


def _power(base: Any, exponent: Any) -> Any:
    """Python's `**`. Numba's multiplies repeatedly, which rounds differently."""


@overload(_power, jit_options={"forceinline": True})
def _power_of_numbers(base, exponent):  # type: ignore[no-untyped-def]
    if isinstance(base, types.Number) and isinstance(exponent, types.Number):
        return lambda base, exponent: _libm_pow(base, exponent)
    return None


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _PythonPower(compiler_machinery.FunctionPass):
    _name = "tabgym_python_power"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for expression in block.find_exprs():
                if "binop" in expression.op and expression.fn in (operator.pow, operator.ipow):
                    expression.op, expression.fn = "binop", _power
        return True


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class _Hazards(compiler_machinery.AnalysisPass):
    """Refuses what a user wrote if, for the types involved, it would not do what Python does."""

    _name = "tabgym_hazards"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        if state.func_id.code.co_filename.startswith(PACKAGE):
            return False
        for block in state.func_ir.blocks.values():
            for statement in block.body:
                node = statement.value if isinstance(statement, numba.core.ir.Assign) else statement
                if hazard := _in_statement(node, state) or _in_expression(node, state):
                    raise errors.TypingError(hazard, loc=statement.loc)
        return False


def _in_statement(node: Any, state: Any) -> str | None:
    if isinstance(node, numba.core.ir.SetAttr):
        # Python widens an attribute that began as 0 when given 0.5; compiled code would truncate.
        widths = (types.Boolean, types.Integer, types.Float)
        kinds = state.calltypes[node].args[1], state.typemap[node.value.name]
        held, given = ([isinstance(kind, width) for width in widths] for kind in kinds)
        if given < held:
            return (
                f"self.{node.attr} starts as {kinds[0]} but is given {kinds[1]}: start it as that"
            )
    if isinstance(node, numba.core.ir.SetItem) or getattr(node, "op", None) == "getitem":
        index = state.typemap[node.index.name]
        parts = index if isinstance(index, types.BaseTuple) else [index]
        if not all(isinstance(part, (types.Integer, types.SliceType)) for part in parts):
            return "compiled code indexes only by integers and slices"
    return None


def _in_expression(node: Any, state: Any) -> str | None:
    if not isinstance(node, numba.core.ir.Expr):
        return None
    operands = [state.typemap[variable.name] for variable in node.list_vars()]
    elements = [getattr(kind, "dtype", kind) for kind in operands]
    if node.op == "getattr" and isinstance(operands[0], types.Array):
        return None if node.attr in _ARRAY_ATTRIBUTES else f"an array's {node.attr} is not compiled"
    if node.op not in ("binop", "inplace_binop", "unary"):
        return None
    if node.fn in (operator.lshift, operator.ilshift, operator.is_, operator.is_not):
        return "<< and `is` mean something else in compiled code"
    if any(isinstance(kind, types.Integer) and not kind.signed for kind in elements):
        return "arithmetic on unsigned integers differs in compiled code: use int64"
    is_arithmetic = node.fn in (operator.add, operator.iadd, operator.invert)
    if is_arithmetic and all(isinstance(kind, types.Boolean) for kind in elements):
        return "+ and ~ differ between Python's and NumPy's booleans: use int() or not"
    return None


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_PythonPower, untyped_passes.IRProcessing)
        passes.add_pass_after(_Hazards, numba.core.typed_passes.NopythonTypeInference)
        passes.finalize()
        return [passes]

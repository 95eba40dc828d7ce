"""Call a plain function in compiled form."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from tabgym.compiler.availability import can_compile, obstacle, warn_once
from tabgym.compiler.call import Call, Stopped
from tabgym.compiler.intrinsics import is_compiled
from tabgym.compiler.introspection.tracing import is_traced
from tabgym.compiler.time_in_python import TimeInPython
from tabgym.errors import CompilerFault, NotCompilableError
from tabgym.support.messages import Keyword, Message
from tabgym.support.unchecked import unchecked

if TYPE_CHECKING:
    from tabgym.compiler.executable import Executable

# The limits on the translations remembered for one kind of call, and on the kinds.
MOST_VERSIONS, MOST_KINDS = 32, 128
# A rough time for the body of a loop in Python.
SECONDS_PER_ITERATION = 1e-6
TRACED = Message(
    "a debugger or coverage is tracing, and would not see your code if it were compiled; ",
    Keyword("engine", "compiled"),
    " compiles it all the same",
)
_UNSTEADY = "something that the code reads is different each time it is read"


@lru_cache(MOST_KINDS)
def _versions(*kind_of_call: object) -> list["Executable"]:
    """The translations of such a call, the last used first."""
    return []


class Program:
    """A call of a function that returns a count or nothing, compiled with all that it calls.

    Args:
        function: Plain Python.
        *arguments: Compilable objects, arrays and numbers.
        checked: Check it even if all that it uses is marked `unchecked`.
        undoing: Have it take back its writes itself when it stops, as a `Direct` call needs.
        traceable: Refuse it if it has code of the user's, which a tracer is waiting to see.

    Raises:
        NotCompilableError: With every reason, if the code might not mean what it does in Python.
    """

    # Tests set this to run the built-in agents and solvers with checks.
    always_checked: ClassVar[bool] = False

    def __init__(
        self,
        function: Any,
        *arguments: Any,
        checked: bool = False,
        undoing: bool = False,
        traceable: bool = False,
    ) -> None:
        if reason := obstacle():
            raise NotCompilableError(reason)
        call, checked = (function, *arguments), checked or undoing or self.always_checked
        versions = _versions(function, checked, undoing, *map(type, arguments))
        for executable in versions:
            if values := executable.translation.inputs.read(call):
                versions.remove(executable)
                break
        else:
            executable = _translated(call, checked, undoing)
            values = executable.translation.inputs.read(call)
        versions[:] = [executable, *versions][:MOST_VERSIONS]
        if executable.translation.reasons or not values:
            raise NotCompilableError("; ".join(executable.translation.reasons) or _UNSTEADY)
        if traceable and executable.translation.has_users_code and is_traced():
            raise NotCompilableError(TRACED)
        self.executable, self.values = executable, values

    def load(self) -> None:
        """Make the machine code now. This looks at no argument, so another thread may do it."""
        self.executable.load()

    def bound(self) -> AbstractContextManager[Call]:
        """Give the call, for use at once. The arguments' attributes are updated on exit.

        Numbers passed to the call replace as many of the last arguments. It may raise `Stopped`.
        """
        return self.executable.bound(self.values)


def _translated(call: tuple[Any, ...], checked: bool, undoing: bool) -> "Executable":
    from tabgym.compiler.executable import Executable
    from tabgym.compiler.self_check import disagreements
    from tabgym.compiler.translation.translator import translate

    try:
        translation = translate(call, checked, undoing)
        reasons = translation.reasons + disagreements(translation.relied_on)
    except Exception as error:  # Python can still run it.
        raise CompilerFault.of(error) from error
    return Executable(translation._replace(reasons=reasons))


@unchecked
def run_kernel(function: Callable[..., None], *arguments: Any, work: int) -> None:
    """Call a function that runs a long loop, in machine code once compiling it is worth the wait.

    A function that does not compile runs in Python, with the same result.

    Args:
        function: Plain Python that returns nothing, and leaves its results in its arguments.
        *arguments: The arrays, numbers, generators and Compilable objects to call it with.
        work: Roughly how many times the loop's body will run.
    """
    if is_compiled():
        function(*arguments)
    else:
        _run_from_python(function, arguments, work)


def lacks_compiler(function: Callable[..., object], work: int) -> bool:
    """Whether `run_kernel` would compile this call by now, if only this machine could."""
    return TimeInPython(function).should_compile(work * SECONDS_PER_ITERATION) and not can_compile()


def _run_from_python(function: Callable[..., None], arguments: tuple[Any, ...], work: int) -> None:
    spent = TimeInPython(function)
    if spent.should_compile(work * SECONDS_PER_ITERATION) and can_compile():
        spent.compile_from_now_on()
        try:
            with Program(function, *arguments, traceable=True).bound() as call:
                call()
            return
        except Stopped as stop:
            stop.undo()
        except CompilerFault as fault:
            spent.never_compile()
            warn_once(str(fault))
        except NotCompilableError:
            pass
    began = time.perf_counter()
    function(*arguments)
    spent.add(time.perf_counter() - began)

"""The exceptions and warnings that tabgym raises beyond ValueError and TypeError."""

__all__ = [
    "ConvergenceError",
    "CorrectedRuleWarning",
    "CutOffWarning",
    "DivergenceError",
    "FailedRunWarning",
    "NoCompilerWarning",
    "NoModelError",
    "NotCompilableError",
    "UnboundedError",
]


class NoModelError(ValueError):
    """The environment has no exact model, or its table is not the truth."""


class NotCompilableError(ValueError):
    """The compiled engine cannot be trusted to give what the Python engine gives."""


class UnboundedError(ValueError):
    """An undiscounted problem has no finite value."""


class ConvergenceError(RuntimeError):
    """A solver stopped short of its tolerance."""


class DivergenceError(ArithmeticError):
    """An agent's values overflowed."""


class CutOffWarning(UserWarning):
    """Episodes that might never have ended were cut off."""


class FailedRunWarning(UserWarning):
    """Some runs of an experiment raised an error."""


class CorrectedRuleWarning(UserWarning):
    """An experiment's folder holds runs of a rule that has since been corrected."""


class NoCompilerWarning(UserWarning):
    """Compiling failed on this machine, so Python does the work: the same results, more slowly."""


class CompilerFault(NotCompilableError):
    """The compiler failed, where it should have compiled the code or given a reason not to."""

    @classmethod
    def of(cls, error: Exception) -> "CompilerFault":
        """The fault that this error shows."""
        return cls(f"tabgym's compiler has a fault, which is worth reporting: {error!r}")

"""What the agents with eligibility traces share."""

from typing import ClassVar

from tabgym.agents.settings import checked
from tabgym.agents.value_learner import ValueLearner
from tabgym.parts.traces import KINDS, Traces
from tabgym.support import checks


class Traced(ValueLearner):
    """An agent whose constructor sets `lam`, makes the traces `z`, and then sets `trace`."""

    saved_settings: ClassVar[tuple[str, ...]] = ("lam", "trace")
    saved_state: ClassVar[tuple[str, ...]] = ("z",)
    trace_kinds: ClassVar[tuple[str, ...]] = KINDS
    lam = checked(checks.number, 0, 1)
    z: Traces

    @property
    def trace(self) -> str:
        """The kind of trace, which may be changed at any time."""
        return KINDS[self.z.kind]

    @trace.setter
    def trace(self, kind: str) -> None:
        self.z.kind = KINDS.index(checks.choice("trace", kind, self.trace_kinds))

"""What it takes to recognise a folder that tabgym 0.2 wrote."""

from typing import Any

from tabgym.experiments.folders.fingerprint import Fingerprinter, Seen
from tabgym.mdp import MDP


class Format2Fingerprinter(Fingerprinter):
    """Describes an object anew wherever it is met. `seen` holds only those that contain it."""

    def world(self, model: MDP) -> Any:
        """Every bit counted."""
        return model

    def unabridged(self, value: Any) -> Any:
        """Only the text counted."""
        return None

    def unordered(self, value: Any, seen: Seen) -> Any:
        """The items were sorted by their whole description."""
        items = value.items() if isinstance(value, dict) else value
        return sorted(repr(self.facts(item, seen)) for item in items)

    def reference(self, value: Any, seen: Seen) -> Any:
        """The object's own facts."""
        if any(value is earlier for earlier in seen.objects):
            return "again"
        return self.object_facts(value, Seen(*seen.objects, value))

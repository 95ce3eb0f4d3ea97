"""PDDL names for the parts of a unified-planning problem, where any text may be a name."""

import re
from collections.abc import Hashable

from unified_planning.io.pddl_writer import PDDL3_KEYWORDS

# A predicate called `at` is common and harmless.
_RESERVED = PDDL3_KEYWORDS - {"at"} | {
    "assign",
    "object",
    "object-rank",
    "oneof",
    "probabilistic",
    "reward",
    "total-cost",
    "undefined",
}
_FOREIGN = re.compile("[^a-z0-9_-]")


class Names:
    """Gives each thing a legal name of its own, as close to the original as it can."""

    def __init__(self) -> None:
        self._given: dict[tuple[Hashable, str], str] = {}
        self._originals: dict[str, str] = {}
        self._clashes = 0

    def of(self, kind: Hashable, original: str) -> str:
        """The name of the thing of this `kind` that is called `original`."""
        name = self._given.get((kind, original))
        if name is None:
            stem = _FOREIGN.sub("_", original.lower())
            name = stem = stem if stem[:1].isalpha() else f"x{stem}"
            while name in self._originals or name in _RESERVED:
                self._clashes += 1
                name = f"{stem}_{self._clashes}"
            self._given[kind, original], self._originals[name] = name, original
        return name

    def original(self, name: str) -> str:
        return self._originals[name]

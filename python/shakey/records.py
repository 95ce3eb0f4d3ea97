"""The parts that results are made of. Their fields are those of the command line's JSON."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, TypedDict, TypeVar


class Place(TypedDict):
    """A remark on a place in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    message: str


class Stats(TypedDict):
    """Numbers of states, times in seconds, and the peak memory of the whole process."""

    expanded: int
    evaluated: int
    generated: int
    parse_s: float
    ground_s: float
    search_s: float
    peak_mib: int


class Rule(TypedDict):
    """A line of a policy: the step to `do`, `when` all these literals hold."""

    when: list[str]
    do: str


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning, with its place if it has one."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    file: str | None
    line: int | None
    column: int | None
    label: str | None
    help: str | None
    related: list[Place]


@dataclass(frozen=True)
class Violation:
    """A preference that a plan does not satisfy, how often, and what that costs."""

    name: str
    count: int
    cost: float


@dataclass(frozen=True)
class Plan:
    """One of several plans. Iterating over it gives its steps."""

    steps: list[str]
    cost: float
    optimal: bool
    violations: list[Violation] = field(default_factory=list)

    def __iter__(self) -> Iterator[str]:
        return iter(self.steps)


@dataclass(frozen=True)
class Reason:
    """Why there is no plan."""

    message: str
    facts: list[str]
    notes: list[Place]


@dataclass(frozen=True)
class Fix:
    """A change to the problem, with the plan that it makes possible."""

    message: str
    add_to_init: list[str]
    remove_from_init: list[str]
    remove_from_goal: list[str]
    remove_from_constraints: list[str]
    plan: list[str]


@dataclass(frozen=True)
class Advice:
    """A monitor's answer: the steps that remain, and why."""

    status: Literal["on-track", "repaired", "replanned", "goal-reached", "unsolvable"]
    plan: list[str]
    reason: str
    step: int | None = None
    """Where the previous plan would have failed, from 1."""
    unmet: list[str] = field(default_factory=list)


Record = TypeVar("Record")


def build(cls: type[Record], fields: dict[str, Any]) -> Record:
    """Makes a dataclass from those fields of a JSON object that it has."""
    names = vars(cls)["__dataclass_fields__"].keys() & fields.keys()
    return cls(**{name: _READERS.get(name, _as_it_is)(fields[name]) for name in names})


def plan(fields: dict[str, Any]) -> Plan:
    return build(Plan, {**fields, "steps": fields["plan"]})


def _as_it_is(value: Any) -> Any:
    return value


def _list_of(cls: type[Record]) -> Callable[[list[dict[str, Any]]], list[Record]]:
    return lambda items: [build(cls, item) for item in items]


_READERS: dict[str, Callable[[Any], Any]] = {
    "diagnostics": _list_of(Diagnostic),
    "reasons": _list_of(Reason),
    "fixes": _list_of(Fix),
    "violations": _list_of(Violation),
    "plans": lambda items: [plan(item) for item in items],
    "exact_cost": Fraction,
}

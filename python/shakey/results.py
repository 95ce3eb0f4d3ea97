"""What calls return. The fields are those of the command line's JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from fractions import Fraction
from html import escape
from typing import TYPE_CHECKING, Any, Literal

from _shakey import native
from shakey.records import Diagnostic, Fix, Plan, Reason, Rule, Stats, Violation, build

if TYPE_CHECKING:
    from typing_extensions import Self


@dataclass(kw_only=True, repr=False)
class Result:
    """How a call ended. It is true on success, prints as the command's answer, and pickles."""

    status: str
    """Such as `"solved"`, `"unsolvable"`, `"time-limit"`, `"valid"` or `"invalid"`."""
    diagnostics: list[Diagnostic] = field(repr=False)

    def __post_init__(self) -> None:
        self._text, self._json = "", "{}"
        self._answer: native.Answer | None = None

    @classmethod
    def _of(cls, answer: native.Answer) -> Self:
        source = answer.json
        result = build(cls, json.loads(source))
        result._text, result._json, result._answer = answer.text.rstrip("\n"), source, answer
        return result

    def json(self) -> str:
        """The result as a JSON object. For a policy, that is a policy file."""
        return self._json

    def html(self) -> str | None:
        """The page that `--report` writes, if this kind of result has one. Pickling drops it."""
        return self._answer.html() if self._answer else None

    def __bool__(self) -> bool:
        return self.status in ("solved", "valid", "ok")

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        """Leaves out the many fields that have nothing to say."""
        shown = ((it.name, getattr(self, it.name)) for it in fields(self) if it.repr)
        parts = (f"{name}={value!r}" for name, value in shown if value not in (None, [], {}))
        return f"{type(self).__name__}({', '.join(parts)})"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_answer": None}

    def _repr_html_(self) -> str:
        page = self.html()
        if page is None:
            return f"<pre>{escape(self._text or self.status)}</pre>"
        # A frame keeps the page's styles and script apart from the notebook's.
        style = "width: 100%; height: 40em; border: 0; resize: vertical"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


@dataclass(kw_only=True, repr=False)
class _Figures(Result):
    """What a policy achieves, as far as that is known."""

    guarantee: Literal["strong", "strong-cyclic", "partial"] | None = None
    goal_probability: float | None = None
    probability_kind: str | None = field(default=None, repr=False)
    """Whether that is exact, a bound or an estimate."""
    probability_interval: list[float] | None = field(default=None, repr=False)
    best_possible: float | None = field(default=None, repr=False)
    """No policy has a higher probability than this."""
    expected_cost: float | None = None
    expected_reward: float | None = None
    search_cut_short: bool | None = None
    """True if a limit ended the search, so that there may be a better policy."""


@dataclass(kw_only=True, repr=False)
class Solution(_Figures):
    """The result of a search. A limit is a status here, not an exception."""

    plan: list[str] | None = None
    """The steps of the best plan, such as `"(stack a b)"`."""
    cost: float | None = None
    """The value of the metric, or else the number of steps. A whole number is an `int`."""
    optimal: bool = False
    violations: list[Violation] = field(default_factory=list)
    stats: Stats = field(repr=False, compare=False)
    plans: list[Plan] = field(default_factory=list, repr=False)
    """All the plans, if `plans` asked for several."""
    lower_bound: float | None = field(default=None, repr=False)
    upper_bound: float | None = field(default=None, repr=False)
    """In place of the lower one, if the metric is maximised."""
    partial_order: dict[str, Any] | None = field(default=None, repr=False)
    """What the search `"partial-order"` found."""
    trace: list[dict[str, Any]] = field(default_factory=list, repr=False)

    policy: list[Rule] | None = None
    """In place of a plan, if outcomes are uncertain. The first rule that matches applies."""
    version: int | None = field(default=None, repr=False)
    """Of the policy's format."""
    message: str | None = None
    """Why there is no policy."""
    goal_reachable: bool | None = None
    """With no policy, whether a lucky run could still reach the goal."""
    dead_end: list[str] | None = None


@dataclass(kw_only=True, repr=False)
class Repair(Solution):
    """A mended plan, and how it differs from the old one."""

    kept: int
    added: int
    removed: int
    replanned: bool
    """Whether the plan was made without regard to the old one."""
    reason: str | None
    """Where the old plan fails."""
    diff: list[dict[str, str]] = field(repr=False)
    """The steps of both plans, each as `{"change": ..., "step": ...}`."""


@dataclass(kw_only=True, repr=False)
class Validation(Result):
    """Whether a plan works: its cost if so, and otherwise where it fails."""

    cost: float | None = None
    exact_cost: Fraction | None = field(default=None, repr=False)
    violations: list[Violation] = field(default_factory=list)
    step: int | None = None
    """The first step that fails, from 1; `None` if only the goal does."""
    unmet: list[str] = field(default_factory=list)
    """The conditions that are false there."""
    undone_by: list[int | None] = field(default_factory=list, repr=False)
    """For each of those, the step that made it false."""
    values: dict[str, float | str | None] = field(default_factory=dict)
    """The values that those conditions read."""
    message: str | None = field(default=None, repr=False)
    trace: list[dict[str, Any]] = field(default_factory=list, repr=False)


@dataclass(kw_only=True, repr=False)
class PolicyValidation(_Figures):
    """Whether a policy keeps its promise, and what it achieves."""

    message: str
    states: int
    complete: bool
    """Whether those are all the states that it reaches."""
    failing_run: dict[str, Any] | None = field(repr=False)
    """The `steps` of a run that misses the goal, its `ending`, and what is `unmet`."""


@dataclass(kw_only=True, repr=False)
class Simulation(Result):
    """What trials have shown. An interval is a confidence interval of 95%."""

    trials: int
    """Fewer than were asked for, if `status` names a limit."""
    reached_goal: int
    success_rate: float
    success_interval: list[float] = field(repr=False)
    mean_cost: float | None
    cost_interval: list[float] | None = field(repr=False)
    mean_steps: float | None
    steps_interval: list[float] | None = field(repr=False)
    mean_reward: float | None
    reward_interval: list[float] | None = field(repr=False)
    failures: dict[str, int] = field(repr=False)
    """The trials that missed the goal, by cause."""
    max_steps: int = field(repr=False)
    seed: int = field(repr=False)
    search_cut_short: bool | None = None
    """True if the search for the policy was ended early, to leave time for the trials."""


@dataclass(kw_only=True, repr=False)
class Explanation(Result):
    """Why there is no plan, and changes that give the problem one; or else a plan."""

    reasons: list[Reason]
    fixes: list[Fix]
    plan: list[str] | None = None


@dataclass(kw_only=True, repr=False)
class StateSpace(Result):
    """The reachable states, counted."""

    states: int
    transitions: int
    goal_states: int
    dead_ends: int
    optimal_cost: float | None
    optimal_plans: int | str | None
    """Words stand for a number that is infinite or too large to count."""
    complete: bool

    @classmethod
    def _of_map(cls, space: native.StateSpace) -> Self:
        result = cls._of(space.answer())
        result._map = space
        return result

    def __post_init__(self) -> None:
        super().__post_init__()
        self._map: native.StateSpace | None = None

    def nodes(self) -> Iterator[dict[str, Any]]:
        """Each state with its `facts` and `transitions`, in breadth-first order."""
        return map(json.loads, self._mapped().states())

    def dot(self) -> str:
        """The graph, for Graphviz."""
        return self._mapped().dot()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_map": None}

    def _mapped(self) -> native.StateSpace:
        if self._map is None:
            raise ValueError("a copy of a state space has only its counts")
        return self._map

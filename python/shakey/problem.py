"""A task, and everything that can be asked about it."""

from __future__ import annotations

import json
import weakref
from contextlib import suppress
from os import fspath
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal

from _shakey import native
from shakey import records
from shakey.arguments import (
    Limits,
    Options,
    Path,
    Policy,
    SearchOptions,
    SimulateOptions,
    Steps,
    file_or_lines,
    policy_file_or_lines,
)
from shakey.results import (
    Explanation,
    PolicyValidation,
    Repair,
    Result,
    Simulation,
    Solution,
    StateSpace,
    Validation,
)

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Problem:
    """A checked domain and problem, from `load` or `parse`. Threads may share one."""

    # Files stand here only for a single call, which then reads them under its own limits.
    _task: native.Problem | tuple[Path, Path]

    def __init__(self, task: native.Problem | tuple[Path, Path], /) -> None:
        self._task = task

    @classmethod
    def load(cls, domain: Path, problem: Path, **limits: Unpack[Limits]) -> Self:
        """Reads two files. One that holds both domain and problem may be named twice."""
        return cls(native.Problem.load((fspath(domain), fspath(problem)), native.Limits(**limits)))

    @classmethod
    def parse(cls, domain: str, problem: str, **limits: Unpack[Limits]) -> Self:
        """Reads PDDL text. Diagnostics call its two parts `domain` and `problem`."""
        return cls(native.Problem.parse(domain, problem, native.Limits(**limits)))

    def solve(self, **options: Unpack[Options]) -> Solution:
        """Finds a plan, or a policy if outcomes are uncertain. See `Options`."""
        return Solution._of(native.solve(self._task, native.Options(**options)))

    def anytime(self, **options: Unpack[SearchOptions]) -> Anytime:
        """Starts a search for ever better plans."""
        return Anytime(native.Search(self._task, native.Options(anytime=True, **options)))

    def validate(self, plan: Steps, *, trace: bool = False, **limits: Unpack[Limits]) -> Validation:
        """Checks a plan, given as a path or as lines. `trace` keeps what each step does."""
        answer = native.validate(self._task, file_or_lines(plan), trace, native.Limits(**limits))
        return Validation._of(answer)

    def validate_policy(self, policy: Policy, **limits: Unpack[Limits]) -> PolicyValidation:
        """Checks a policy against every outcome."""
        text = policy_file_or_lines(policy)
        answer = native.validate_policy(self._task, text, native.Limits(**limits))
        return PolicyValidation._of(answer)

    def simulate(
        self, policy: Policy | None = None, **options: Unpack[SimulateOptions]
    ) -> Simulation:
        """Runs trials of a policy; by default, of the one that `solve` finds."""
        rest: dict[str, Any] = {**options}
        counts = rest.pop("trials", None), rest.pop("seed", None), rest.pop("max_steps", None)
        text = None if policy is None else policy_file_or_lines(policy)
        replan = rest.pop("replan", False)
        answer = native.simulate(self._task, text, replan, counts, native.Limits(**rest))
        return Simulation._of(answer)

    def repair(self, plan: Steps, **limits: Unpack[Limits]) -> Repair:
        """Makes a plan work, with as few steps added and removed as it can find."""
        return Repair._of(native.repair(self._task, file_or_lines(plan), native.Limits(**limits)))

    def explain(self, **limits: Unpack[Limits]) -> Explanation:
        """Says why there is no plan, and proposes changes that give the problem one."""
        return Explanation._of(native.explain(self._task, native.Limits(**limits)))

    def check(self, **limits: Unpack[Limits]) -> Result:
        """Looks for likely slips in the model, which come back as `diagnostics`."""
        return Result._of(native.check(self._task, native.Limits(**limits)))

    def explore(self, *, max_states: int | None = None, **limits: Unpack[Limits]) -> StateSpace:
        """Maps the reachable states, or those that are nearest to the initial one."""
        space = native.StateSpace(self._task, max_states, native.Limits(**limits))
        return StateSpace._of_map(space)

    def partial_order(self, plan: Steps, **limits: Unpack[Limits]) -> dict[str, Any]:
        """The `steps`, `orderings`, causal `links` and parallel `stages` of a valid plan."""
        order = native.partial_order(self._task, file_or_lines(plan), native.Limits(**limits))
        return dict(json.loads(order))

    def ground(self, format: Literal["text", "sas", "pddl"], **limits: Unpack[Limits]) -> str:
        """The ground task as text. In PDDL, it holds both the domain and the problem."""
        return native.ground(self._task, format, native.Limits(**limits))

    def determinised(self, how: Literal["all-outcomes", "most-likely"]) -> Self:
        """The same problem without uncertain effects."""
        return type(self)(native.Problem.load(self._task, native.Limits()).determinised(how))

    def reachable_steps(self, **limits: Unpack[Limits]) -> list[str]:
        """Every step that may apply in some reachable state, if deletes are ignored."""
        return native.reachable_steps(self._task, native.Limits(**limits))


class Anytime:
    """An iterator of ever better plans, from a search that runs in the background.

    The search ends at a limit, with a proof of optimality, on `stop`, at the end of a `with` block,
    or when this object is dropped.
    """

    def __init__(self, search: native.Search, /) -> None:
        self._search = search
        self._solution: Solution | None = None
        self._joining = Lock()
        # Also runs at exit, when a heuristic that is still being called would abort the process.
        weakref.finalize(self, _abandon, search)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> records.Plan:
        found = self._search.next_plan()
        if found is None:
            # Raises what has ended the search, if that was an error.
            self._join()
            raise StopIteration
        return records.plan(json.loads(found))

    def stop(self) -> Solution:
        """Ends the search if it still runs, and gives its result. Any thread may call this."""
        self._search.cancel()
        solution = self._join()
        if solution is None:
            raise RuntimeError("the search has ended with an error")
        return solution

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._search.cancel()
        self._join()

    def _join(self) -> Solution | None:
        with self._joining:
            if answer := self._search.join():
                self._solution = Solution._of(answer)
            return self._solution


def _abandon(search: native.Search) -> None:
    search.cancel()
    with suppress(Exception):
        search.join()

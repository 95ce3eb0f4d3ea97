"""A task, and everything that can be asked about it."""

from __future__ import annotations

import json
import os
import pathlib
import weakref
from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import TYPE_CHECKING, Any, Literal

from _shakey import native
from shakey import records, results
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

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_Recipe = tuple[Callable[..., "Problem"], tuple[object, ...]]
"""A call that makes the same problem in another process."""


class Problem:
    """A checked domain and problem, from `load` or `parse`. Threads may share one."""

    # Files stand here only for a single call, which then reads them under its own limits.
    _task: native.Problem | tuple[Path, Path]

    def __init__(
        self, task: native.Problem | tuple[Path, Path], recipe: _Recipe | None = None, /
    ) -> None:
        self._task, self._recipe = task, recipe

    def __reduce__(self) -> _Recipe:
        if self._recipe is None:
            raise TypeError("only a problem from text or regular files can be pickled")
        return self._recipe

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    @classmethod
    def load(cls, domain: Path, problem: Path, **limits: Unpack[Limits]) -> Self:
        """Reads two files. One that holds both domain and problem may be named twice."""
        paths = os.fspath(domain), os.fspath(problem)
        task = native.Problem.load(paths, native.Limits(**limits))
        # A pipe cannot be read again, and a file may be gone by the time of pickling.
        if not all(map(os.path.isfile, paths)):
            return cls(task)
        texts = tuple(pathlib.Path(it).read_bytes().decode(errors="replace") for it in paths)
        return cls(task, (cls.parse, texts))

    @classmethod
    def parse(cls, domain: str, problem: str, **limits: Unpack[Limits]) -> Self:
        """Reads PDDL text. Diagnostics call its two parts `domain` and `problem`."""
        task = native.Problem.parse(domain, problem, native.Limits(**limits))
        return cls(task, (cls.parse, (domain, problem)))

    def solve(self, **options: Unpack[Options]) -> results.Solution:
        """Finds a plan, or a policy if outcomes are uncertain. See `Options`."""
        return results.Solution._of(native.solve(self._task, native.Options(**options)))

    def anytime(self, **options: Unpack[SearchOptions]) -> Anytime:
        """Starts a search for ever better plans."""
        keywords: dict[str, Any] = {**options, "anytime": True}
        return Anytime(native.Search(self._task, native.Options(**keywords)))

    def validate(
        self, plan: Steps, *, trace: bool = False, **limits: Unpack[Limits]
    ) -> results.Validation:
        """Checks a plan, given as `Steps`. `trace` keeps what each step does."""
        answer = native.validate(self._task, file_or_lines(plan), trace, native.Limits(**limits))
        return results.Validation._of(answer)

    def validate_policy(self, policy: Policy, **limits: Unpack[Limits]) -> results.PolicyValidation:
        """Checks a policy against every outcome."""
        text = policy_file_or_lines(policy)
        answer = native.validate_policy(self._task, text, native.Limits(**limits))
        return results.PolicyValidation._of(answer)

    def simulate(
        self, policy: Policy | None = None, **options: Unpack[SimulateOptions]
    ) -> results.Simulation:
        """Runs trials of a policy; by default, of the one that `solve` finds."""
        rest: dict[str, Any] = {**options}
        counts = rest.pop("trials", None), rest.pop("seed", None), rest.pop("max_steps", None)
        text = None if policy is None else policy_file_or_lines(policy)
        replan = rest.pop("replan", False)
        answer = native.simulate(self._task, text, replan, counts, native.Limits(**rest))
        return results.Simulation._of(answer)

    def repair(self, plan: Steps, **limits: Unpack[Limits]) -> results.Repair:
        """Makes a plan work, with as few steps added and removed as it can find."""
        return results.Repair._of(
            native.repair(self._task, file_or_lines(plan), native.Limits(**limits))
        )

    def explain(self, **limits: Unpack[Limits]) -> results.Explanation:
        """Says why there is no plan, and proposes changes that give the problem one."""
        return results.Explanation._of(native.explain(self._task, native.Limits(**limits)))

    def check(self, **limits: Unpack[Limits]) -> results.Result:
        """Looks for likely slips in the model, which come back as `diagnostics`."""
        return results.Result._of(native.check(self._task, native.Limits(**limits)))

    def explore(
        self, *, max_states: int | None = None, **limits: Unpack[Limits]
    ) -> results.StateSpace:
        """Maps the reachable states, or those that are nearest to the initial one."""
        space = native.StateSpace(self._task, max_states, native.Limits(**limits))
        return results.StateSpace._of_map(space)

    def partial_order(self, plan: Steps, **limits: Unpack[Limits]) -> dict[str, Any]:
        """The `steps`, `orderings`, causal `links` and parallel `stages` of a valid plan."""
        order = native.partial_order(self._task, file_or_lines(plan), native.Limits(**limits))
        return dict(json.loads(order))

    def ground(self, format: Literal["text", "sas", "pddl"], **limits: Unpack[Limits]) -> str:
        """The ground task as text. In PDDL, it holds both the domain and the problem."""
        return native.ground(self._task, format, native.Limits(**limits))

    def determinised(self, how: Literal["all-outcomes", "most-likely"]) -> Self:
        """The same problem without uncertain effects."""
        task = native.Problem.load(self._task, native.Limits()).determinised(how)
        return type(self)(task, (type(self).determinised, (self, how)))

    def reachable_steps(self, **limits: Unpack[Limits]) -> list[str]:
        """Every step that may apply in some reachable state, if deletes are ignored."""
        return native.reachable_steps(self._task, native.Limits(**limits))


class Anytime:
    """An iterator of ever better plans, from a search that runs in the background.

    The search ends at a limit, with a proof of optimality, on `stop`, at the end of a `with` block,
    or when this object is dropped. A forked child does not inherit the search.
    """

    def __init__(self, search: native.Search, /) -> None:
        self._search, self._process = search, os.getpid()
        self._solution: results.Solution | None = None
        self._joining = Lock()
        # Also runs at exit, when a heuristic that is still being called would abort the process.
        weakref.finalize(self, _abandon, search, self._process)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> records.Plan:
        self._refuse_a_child()
        found = self._search.next_plan()
        if found is None:
            # Raises what has ended the search, if that was an error.
            self._join()
            raise StopIteration
        return records.plan(json.loads(found))

    def stop(self) -> results.Solution:
        """Ends the search if it still runs, and gives its result. Any thread may call this."""
        self._refuse_a_child()
        self._search.cancel()
        solution = self._join()
        if solution is None:
            raise RuntimeError("the search has ended with an error")
        return solution

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if os.getpid() == self._process:
            self._search.cancel()
            self._join()

    def _refuse_a_child(self) -> None:
        if os.getpid() != self._process:
            raise RuntimeError("the search runs in the process that this one was forked from")

    def _join(self) -> results.Solution | None:
        with self._joining:
            if answer := self._search.join():
                self._solution = results.Solution._of(answer)
            return self._solution


_inherited: list[native.Search] = []
"""Searches whose threads a fork has left behind. Their handles may now stand for other threads."""


def _abandon(search: native.Search, process: int) -> None:
    if os.getpid() != process:
        _inherited.append(search)
        return
    search.cancel()
    with suppress(Exception):
        search.join()

"""Planning while acting. These objects change, so only one thread at a time may use each."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

from _shakey import native
from shakey.arguments import Limits, Options, Policy, Steps, file_or_lines, policy_file_or_lines
from shakey.problem import Problem
from shakey.records import Advice, Diagnostic, build
from shakey.results import Repair, Result, Solution

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class _Belief:
    """A state and a goal, which a world and a monitor are told about in the same way."""

    _native: native.World | native.Monitor

    def observe(
        self,
        *,
        true: Iterable[str] = (),
        false: Iterable[str] = (),
        values: Mapping[str, float | Fraction] = {},
        objects: Mapping[str, str] = {},
    ) -> None:
        """Takes in facts and values that have been seen, and new objects with their types."""
        if isinstance(true, str) or isinstance(false, str):
            raise TypeError("`true` and `false` are lists of facts")
        self._native.observe((list(objects.items()), list(true), list(false), list(values.items())))

    def set_goal(self, goal: str) -> None:
        """Replaces the goal by a PDDL condition."""
        self._native.set_goal(goal)


class World(_Belief):
    """A problem whose state, objects and goal can change. A call that fails changes nothing."""

    _native: native.World

    def __init__(self, problem: Problem) -> None:
        """Starts in the problem's initial state."""
        self._native = native.World(problem._task)

    @classmethod
    def _of(cls, inner: native.World) -> Self:
        world = cls.__new__(cls)
        world._native = inner
        return world

    def applicable(self) -> list[str]:
        """The steps that apply, in the order in which their actions and objects are declared."""
        return self._native.applicable()

    def apply(self, step: str) -> None:
        """Applies a step such as `"(stack a b)"`. One that does not apply raises `InputError`."""
        self._native.apply(step)

    def is_goal(self) -> bool:
        """Whether a plan may end here: the goal holds, and every constraint is satisfied."""
        return self._native.is_goal()

    def holds(self, fact: str) -> bool:
        """Whether a fact such as `"(on a b)"` is true. It may be static or derived."""
        return self._native.holds(fact)

    def facts(self) -> list[str]:
        """The true facts, sorted. Static ones are among them, and derived ones are not."""
        return self._native.facts()

    def value(self, function: str) -> int | Fraction | None:
        """The value of a function such as `"(fuel truck)"`, if it has one."""
        value = self._native.value(function)
        return _exact(*value) if value else None

    def values(self) -> dict[str, int | Fraction]:
        """The functions that have a value, sorted. Static ones are among them."""
        return {function: _exact(*value) for function, value in self._native.values()}

    def problem(self) -> Problem:
        """The problem that starts in the current state."""
        return Problem(self._native.problem())

    def copy(self) -> Self:
        """An independent world, made in time proportional to the size of the problem."""
        return self._of(self._native.copy())

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, _memo: object) -> Self:
        return self.copy()


class Replanner:
    """Solves a changing world again and again, and grounds it anew only when it has to.

    Each call works on a copy of the world, which other threads may go on using meanwhile.
    """

    def __init__(self) -> None:
        self._replanner = native.Replanner()

    def solve(self, world: World, **options: Unpack[Options]) -> Solution:
        """As `Problem.solve`, from the world's state and for its goal."""
        return Solution._of(self._replanner.solve(world._native.copy(), native.Options(**options)))

    def repair(self, world: World, plan: Steps, **limits: Unpack[Limits]) -> Repair:
        """As `Problem.repair`, from the world's state and for its goal."""
        answer = self._replanner.repair(
            world._native.copy(), file_or_lines(plan), native.Limits(**limits)
        )
        return Repair._of(answer)

    def estimate(self, world: World, heuristic: str, **limits: Unpack[Limits]) -> float | None:
        """What a heuristic such as `"ff"` makes of the state; `None` for a proved dead end."""
        return self._replanner.estimate(world._native.copy(), heuristic, native.Limits(**limits))

    @property
    def groundings(self) -> int:
        """How often it has grounded a task to keep."""
        return self._replanner.groundings()


class Monitor(_Belief):
    """Keeps a valid plan. Tell it what has happened, in any number of calls, then ask it."""

    _native: native.Monitor

    def __init__(self, start: Problem | World) -> None:
        """Starts without a plan. It keeps a world of its own."""
        world = start if isinstance(start, World) else World(start)
        self._native = native.Monitor(world._native)

    def advise(self, **limits: Unpack[Limits]) -> Advice:
        """The steps that lead from the current state to the goal."""
        return build(Advice, json.loads(self._native.advise(native.Limits(**limits))))

    def follow(self, plan: Steps) -> list[Diagnostic]:
        """Follows this plan from now on, valid or not, and returns the warnings about it."""
        return Result._of(self._native.follow(file_or_lines(plan))).diagnostics

    def follow_policy(self, policy: Policy) -> list[Diagnostic]:
        """As `follow`. If outcomes are uncertain, each advice has only the next step."""
        return Result._of(self._native.follow(policy_file_or_lines(policy))).diagnostics

    def done(self, step: str) -> None:
        """Records a step with its usual effects. It must apply, but need not be the plan's next."""
        self._native.done(step)

    def world(self) -> World:
        """A copy of the world as the monitor believes it to be."""
        return World._of(self._native.world())


def _exact(numerator: int, denominator: int) -> int | Fraction:
    return numerator if denominator == 1 else Fraction(numerator, denominator)

"""The engines."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from typing import IO, TYPE_CHECKING, Any
from warnings import warn

from unified_planning.engines import (
    AnytimeGuarantee,
    CompilationKind,
    CompilerResult,
    Engine,
    OptimalityGuarantee,
    PlanGenerationResult,
    ValidationResult,
)
from unified_planning.engines.compilers import Grounder
from unified_planning.engines.mixins import (
    AnytimePlannerMixin,
    CompilerMixin,
    OneshotPlannerMixin,
    PlanRepairerMixin,
    PlanValidatorMixin,
    ReplannerMixin,
)
from unified_planning.exceptions import UPUsageError
from unified_planning.model import Action, Problem, ProblemKind
from unified_planning.plans import Plan, PlanKind, SequentialPlan

import shakey
from shakey.up.expressions import unsupported
from shakey.up.replanning import Resolver
from shakey.up.results import REFUSALS, Reporter
from shakey.up.translation import Translation

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FEATURES = """
    ACTION_BASED FLAT_TYPING HIERARCHICAL_TYPING
    NEGATIVE_CONDITIONS DISJUNCTIVE_CONDITIONS EXISTENTIAL_CONDITIONS UNIVERSAL_CONDITIONS
    EQUALITIES CONDITIONAL_EFFECTS FORALL_EFFECTS
    STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS FLUENTS_IN_BOOLEAN_ASSIGNMENTS

    SIMPLE_NUMERIC_PLANNING GENERAL_NUMERIC_PLANNING INT_FLUENTS REAL_FLUENTS BOUNDED_TYPES
    UNDEFINED_INITIAL_NUMERIC INCREASE_EFFECTS DECREASE_EFFECTS
    STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS FLUENTS_IN_NUMERIC_ASSIGNMENTS

    STATE_INVARIANTS TRAJECTORY_CONSTRAINTS

    PLAN_LENGTH FINAL_VALUE ACTIONS_COST STATIC_FLUENTS_IN_ACTIONS_COST
    INT_NUMBERS_IN_ACTIONS_COST REAL_NUMBERS_IN_ACTIONS_COST
    OVERSUBSCRIPTION INT_NUMBERS_IN_OVERSUBSCRIPTION REAL_NUMBERS_IN_OVERSUBSCRIPTION
"""


class _Planner(Engine, OneshotPlannerMixin):
    """What both engines have. `params` are the keywords of `shakey.solve`."""

    NAME: str

    def __init__(self, **params: Unpack[shakey.Options]) -> None:
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        self._params = params

    @property
    def name(self) -> str:
        return self.NAME

    @classmethod
    def supports(cls, problem_kind: ProblemKind) -> bool:
        return bool(problem_kind <= cls.supported_kind())

    def _solve(
        self,
        problem: Problem,
        heuristic: object = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
    ) -> PlanGenerationResult:
        # The parallel planner of unified-planning 1.3 passes its timeout in this position.
        if isinstance(heuristic, int | float):
            heuristic, timeout = None, heuristic
        if heuristic is not None:
            warn(f"{self.name} ignores a heuristic over unified-planning's states", stacklevel=3)
        options = self._options(timeout)
        return self._search(problem, lambda it: _best(it.parse().solve, options), output_stream)

    def _search(
        self,
        problem: Problem,
        search: Callable[[Translation], shakey.Solution],
        output_stream: IO[str] | None,
    ) -> PlanGenerationResult:
        reporter = Reporter(self.name)
        try:
            translation = Translation(problem)
            found = search(translation)
        except REFUSALS as error:
            return reporter.refusal(error)
        if output_stream is not None:
            print(found, file=output_stream)
        return reporter.solution(found, translation)

    def _options(self, timeout: float | None, *, may_be_optimal: bool = True) -> Any:
        options = self._params.copy()
        if timeout is not None and timeout < inf:
            options["time_limit"] = max(timeout, 0)
        # The factory sets this when it is asked for SOLVED_OPTIMALLY, or any anytime guarantee.
        if self.optimality_metric_required and may_be_optimal:
            options["optimal"] = True
        return options


class OptimalShakey(_Planner):
    """A one-shot planner that is always optimal, so that the factory can choose it by itself."""

    NAME = "shakey-opt"

    def __init__(self, **params: Unpack[shakey.Options]) -> None:
        params["optimal"] = True
        super().__init__(**params)

    @staticmethod
    def supported_kind() -> ProblemKind:
        """With costs that depend on the state, a proof need not end even on a finite problem."""
        return ProblemKind(_FEATURES.split(), version=3)

    @staticmethod
    def satisfies(optimality_guarantee: OptimalityGuarantee) -> bool:
        return True


class Shakey(
    _Planner,
    AnytimePlannerMixin,
    PlanValidatorMixin,
    PlanRepairerMixin,
    ReplannerMixin,
    CompilerMixin,
):
    """One-shot and anytime planner, validator, plan repairer, replanner and grounder."""

    NAME = "shakey"

    def __init__(
        self,
        problem: Problem | None = None,
        error_on_failed_checks: bool = True,
        **params: Unpack[shakey.Options],
    ) -> None:
        """Only a replanner gets a `problem`."""
        _Planner.__init__(self, **params)
        AnytimePlannerMixin.__init__(self)
        PlanRepairerMixin.__init__(self)
        CompilerMixin.__init__(self, CompilationKind.GROUNDING)
        if problem is not None:
            ReplannerMixin.__init__(self, problem, error_on_failed_checks)
            self._resolver = Resolver()

    @staticmethod
    def supported_kind() -> ProblemKind:
        return ProblemKind([*_FEATURES.split(), "FLUENTS_IN_ACTIONS_COST"], version=3)

    @staticmethod
    def satisfies(optimality_guarantee: OptimalityGuarantee) -> bool:
        return optimality_guarantee is OptimalityGuarantee.SATISFICING

    @staticmethod
    def ensures(anytime_guarantee: AnytimeGuarantee) -> bool:
        return anytime_guarantee is AnytimeGuarantee.INCREASING_QUALITY

    @staticmethod
    def supports_plan(plan_kind: PlanKind) -> bool:
        return plan_kind is PlanKind.SEQUENTIAL_PLAN

    @staticmethod
    def supports_compilation(compilation_kind: CompilationKind) -> bool:
        return compilation_kind is CompilationKind.GROUNDING

    @staticmethod
    def resulting_problem_kind(
        problem_kind: ProblemKind, compilation_kind: CompilationKind | None = None
    ) -> ProblemKind:
        return Grounder.resulting_problem_kind(problem_kind, compilation_kind)

    def _get_solutions(
        self,
        problem: Problem,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
    ) -> Iterator[PlanGenerationResult]:
        reporter, options = Reporter(self.name), self._options(timeout, may_be_optimal=False)
        try:
            translation = Translation(problem)
            with translation.parse().anytime(**options) as plans:
                for plan in plans:
                    yield reporter.intermediate(plan, translation)
                found = plans.stop()
        except REFUSALS as error:
            yield reporter.refusal(error)
            return
        if output_stream is not None:
            print(found, file=output_stream)
        yield reporter.solution(found, translation)

    def _validate(self, problem: Problem, plan: Plan) -> ValidationResult:
        reporter = Reporter(self.name)
        try:
            translation = Translation(problem)
            found = translation.parse().validate(_steps(plan, translation), **self._limits())
        except REFUSALS as error:
            return reporter.no_verdict(error)
        return reporter.validation(found, plan, translation)

    def _repair(self, problem: Problem, plan: Plan) -> PlanGenerationResult:
        # A cheapest plan owes nothing to the old one.
        if self._options(None).get("optimal"):
            return self._solve(problem)
        limits = self._limits()
        return self._search(problem, lambda it: it.parse().repair(_steps(plan, it), **limits), None)

    def _compile(self, problem: Problem, compilation_kind: CompilationKind) -> CompilerResult:
        """Finds the reachable actions, and leaves it to unified-planning to build them."""
        reporter, translation = Reporter(self.name), Translation(problem)
        arguments = defaultdict(list)
        for step in translation.parse(only_actions=True).reachable_steps(**self._limits()):
            instance = translation.instance(step)
            arguments[instance.action.name].append(instance.actual_parameters)
        reachable = {problem.action(name): rows for name, rows in arguments.items()}
        grounder = Grounder(reachable)
        grounder.skip_checks = True
        result = grounder.compile(problem, compilation_kind)
        result.engine_name, result.metrics = self.name, reporter.metrics()
        return result

    def _resolve(
        self, timeout: float | None = None, output_stream: IO[str] | None = None
    ) -> PlanGenerationResult:
        solve, options = self._resolver.solve, self._options(timeout)
        return self._search(
            self._problem, lambda it: _best(partial(solve, it), options), output_stream
        )

    def _update_initial_value(self, fluent: Any, value: Any) -> None:
        self._problem.set_initial_value(fluent, value)

    def _add_goal(self, goal: Any) -> None:
        self._problem.add_goal(goal)

    def _remove_goal(self, goal: Any) -> None:
        (goal,) = self._problem.environment.expression_manager.auto_promote(goal)
        goals = self._problem.goals
        self._expect(goal in goals, f"there is no goal {goal} to remove")
        self._problem.clear_goals()
        for other in goals:
            if other != goal:
                self._problem.add_goal(other)

    def _add_action(self, action: Action) -> None:
        self._problem.add_action(action)

    def _remove_action(self, name: str) -> None:
        actions = self._problem.actions
        self._expect(self._problem.has_action(name), f"there is no action {name} to remove")
        self._problem.clear_actions()
        self._problem.add_actions(other for other in actions if other.name != name)

    def _expect(self, condition: bool, message: str) -> None:
        if condition or self.skip_checks:
            return
        if self.error_on_failed_checks:
            raise UPUsageError(message)
        warn(message, stacklevel=4)

    def _limits(self) -> Any:
        return {key: it for key, it in self._params.items() if key in shakey.Limits.__annotations__}


def _best(solve: Callable[..., shakey.Solution], options: shakey.Options) -> shakey.Solution:
    """A problem kind cannot say which metrics `optimal` refuses, and `anytime` takes them all."""
    try:
        return solve(**options)
    except shakey.UnsupportedError as error:
        if not options.get("optimal") or error.diagnostics[-1].code != "unsupported-costs":
            raise
    return solve(**{**options, "optimal": False, "anytime": True})


def _steps(plan: Plan, translation: Translation) -> list[str]:
    if not isinstance(plan, SequentialPlan):
        raise unsupported(f"a {type(plan).__name__}")
    return translation.steps(plan)

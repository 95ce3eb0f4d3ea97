"""shakey's results as unified-planning's."""

from time import perf_counter

from unified_planning.engines import (
    FailedValidationReason,
    LogLevel,
    LogMessage,
    PlanGenerationResult,
    ValidationResult,
    ValidationResultStatus,
)
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.exceptions import UPUnsupportedProblemTypeError
from unified_planning.plans import SequentialPlan

import shakey
from shakey.up.translation import Translation

REFUSALS = (
    UPUnsupportedProblemTypeError,
    shakey.InputError,
    shakey.InternalError,
    shakey.LimitError,
    shakey.UnsupportedError,
)
"""What becomes a status. A wrong option is the caller's bug, and stays an exception."""

_STATUSES = {
    "solved": Status.SOLVED_SATISFICING,
    "unsolvable": Status.UNSOLVABLE_PROVEN,
    "gave-up": Status.UNSOLVABLE_INCOMPLETELY,
    "no-plan-within-bound": Status.UNSOLVABLE_INCOMPLETELY,
    "time-limit": Status.TIMEOUT,
    "memory-limit": Status.MEMOUT,
    "unsupported": Status.UNSUPPORTED_PROBLEM,
    # Something that unified-planning allows and PDDL does not, such as a negative cost.
    "error": Status.UNSUPPORTED_PROBLEM,
}


class Reporter:
    """Makes the results of one call, whose clock it starts."""

    def __init__(self, engine: str) -> None:
        self._engine, self._start = engine, perf_counter()

    def solution(self, found: shakey.Solution, translation: Translation) -> PlanGenerationResult:
        status = _STATUSES.get(found.status, Status.INTERNAL_ERROR)
        if found.optimal and translation.metric is not None:
            status = Status.SOLVED_OPTIMALLY
        plan = None if found.plan is None else translation.plan(found.plan)
        metrics = {name: str(value) for name, value in found.stats.items()} | self.metrics()
        return PlanGenerationResult(status, plan, self._engine, metrics, _log(found))

    def intermediate(self, found: shakey.Plan, translation: Translation) -> PlanGenerationResult:
        plan = translation.plan(found)
        return PlanGenerationResult(Status.INTERMEDIATE, plan, self._engine, self.metrics())

    def refusal(self, error: Exception) -> PlanGenerationResult:
        word = error.status if isinstance(error, shakey.Error) else "unsupported"
        status, log = _STATUSES.get(word, Status.INTERNAL_ERROR), _errors(error)
        return PlanGenerationResult(status, None, self._engine, self.metrics(), log)

    def validation(
        self, found: shakey.Validation, plan: SequentialPlan, translation: Translation
    ) -> ValidationResult:
        status = ValidationResultStatus.VALID if found else ValidationResultStatus.INVALID
        log = [LogMessage(LogLevel.INFO, found.message)] if found.message else []
        result = ValidationResult(status, self._engine, log, metrics=self.metrics())
        if found.step is not None and found.step > 0:
            result.reason = FailedValidationReason.INAPPLICABLE_ACTION
            result.inapplicable_action = plan.actions[found.step - 1]
        elif found.exact_cost is None:
            result.reason = FailedValidationReason.UNSATISFIED_GOALS
        elif translation.metric is not None:
            cost = found.exact_cost
            result.metric_evaluations = {translation.metric: cost if cost % 1 else int(cost)}
        return result

    def no_verdict(self, error: Exception) -> ValidationResult:
        status = ValidationResultStatus.UNKNOWN
        return ValidationResult(status, self._engine, _errors(error), metrics=self.metrics())

    def metrics(self) -> dict[str, str]:
        return {"engine_internal_time": str(perf_counter() - self._start)}


def _log(result: shakey.Result) -> list[LogMessage]:
    return [LogMessage(LogLevel[it.severity.upper()], it.message) for it in result.diagnostics]


def _errors(error: Exception) -> list[LogMessage]:
    return [LogMessage(LogLevel.ERROR, str(error))]

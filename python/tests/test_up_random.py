"""Random problems, judged by unified-planning's simulator: what it means is what we must mean."""

import itertools
import random
from contextlib import suppress
from fractions import Fraction

import pytest
from unified_planning.engines import (
    FailedValidationReason,
    SequentialPlanValidator,
    UPSequentialSimulator,
    ValidationResult,
    ValidationResultStatus,
)
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.exceptions import (
    UPConflictingEffectsException,
    UPInvalidActionError,
    UPUsageError,
)
from unified_planning.model.walkers import StateEvaluator
from unified_planning.plans import SequentialPlan
from unified_planning.shortcuts import (
    And,
    Compiler,
    Equals,
    Exists,
    Forall,
    Iff,
    Implies,
    InstantaneousAction,
    IntType,
    MaximizeExpressionOnFinalState,
    MinimizeActionCosts,
    Not,
    Or,
    Oversubscription,
    PlanValidator,
    Problem,
    UserType,
    Variable,
)

import shakey.up

THING = UserType("thing")


def random_problem(draw, undefined):
    """Two things, each with a flag, a level from 0 to 2, and perhaps a mark that is undefined."""
    problem, anyone = Problem("random"), Variable("anyone", THING)
    things = [problem.add_object(name, THING) for name in "ab"]
    flag = problem.add_fluent("flag", default_initial_value=draw.random() < 0.5, of=THING)
    level = problem.add_fluent("level", IntType(0, 2), default_initial_value=1, of=THING)
    problem.set_initial_value(flag(things[0]), False)
    problem.set_initial_value(level(things[1]), draw.randrange(3))
    if undefined:
        mark = problem.add_fluent("mark", IntType(), of=THING)
        fixed = problem.add_fluent("fixed", default_initial_value=False, of=THING)
        problem.set_initial_value(mark(draw.choice(things)), draw.randrange(2))
        problem.set_initial_value(fixed(draw.choice(things)), True)

    def risky(terms, depth=2):
        x, kind = draw.choice(terms), draw.random()
        if depth == 0 or kind < 0.2:
            return draw.choice([mark(x) < 1, Not(mark(x) < 1), Not(Equals(mark(x), 2)), fixed(x)])
        if kind < 0.5 and anyone not in terms:
            return draw.choice([Forall, Exists])(risky([*terms, anyone, anyone], depth - 1), anyone)
        other = draw.choice([flag(x), fixed(draw.choice(terms)), Not(fixed(x))])
        parts = draw.sample([other, risky(terms, depth - 1)], 2)
        return draw.choice([And, Or, Implies, Iff])(*parts)

    def condition(terms, depth=1):
        x, y, n = draw.choice(terms), draw.choice(terms), draw.randrange(3)
        if depth == 0 or draw.random() < 0.6:
            return draw.choice(
                [flag(x), Not(flag(x)), Equals(level(x), n), level(x) < level(y) + n]
            )
        if anyone not in terms and draw.random() < 0.3:
            return draw.choice([Forall, Exists])(condition([*terms, anyone], 0), anyone)
        return draw.choice([And, Or, Iff])(condition(terms, 0), condition(terms, 0))

    def add_effect(action):
        forall = [anyone] if draw.random() < 0.2 else []
        terms = [*action.parameters, *forall]
        x, y = draw.choice(terms), draw.choice(terms)
        add, fluent, value = draw.choice(
            [
                (action.add_effect, flag(x), draw.choice([True, False, Not(flag(y))])),
                (action.add_effect, level(x), draw.choice([0, 2, level(y)])),
                (action.add_increase_effect, level(x), draw.choice([1, level(y)])),
                (action.add_decrease_effect, level(x), 1),
            ]
        )
        if undefined and draw.random() < 0.5:
            changes = [(mark(x), 1), (mark(x), mark(y)), (flag(x), risky(terms, 1))]
            when = risky(terms, 1) if draw.random() < 0.5 else True
            action.add_effect(*draw.choice(changes), when, forall)
            return
        add(fluent, value, condition(terms, 0) if draw.random() < 0.3 else True, forall)

    while len(problem.actions) < 3:
        action = InstantaneousAction(f"act{len(problem.actions)}", x=THING, y=THING)
        if draw.random() < 0.5:
            action.add_precondition((risky if undefined else condition)(action.parameters))
        try:
            add_effect(action)
            add_effect(action)
        except UPConflictingEffectsException:
            continue
        problem.add_action(action)
    problem.add_goal(And(condition(things), Equals(level(things[0]), draw.choice([0, 2]))))
    if undefined and draw.random() < 0.5:
        problem.clear_goals()
        problem.add_goal(risky(things))
    if draw.random() < 0.3:
        problem.add_state_invariant(Or(Not(flag(things[0])), level(draw.choice(things)) < 2))
    weights = [0, 1, 3, Fraction(1, 3), Fraction(5, 2)]
    weighted = level(things[0]) * draw.choice([1, -2]) + level(things[1])
    prices = {it: draw.choice([*weights, level(it.x)]) for it in problem.actions}
    metrics = [
        MinimizeActionCosts({it: draw.choice(weights) for it in problem.actions}),
        MinimizeActionCosts(prices),
        Oversubscription({condition(things): draw.choice([*weights, -2]) for _ in "123"}),
        MaximizeExpressionOnFinalState(weighted),
    ]
    problem.add_quality_metric(draw.choice(metrics))
    return problem


def ground_steps(problem):
    pairs = list(itertools.product(problem.all_objects, repeat=2))
    return [action(*pair) for action in problem.actions for pair in pairs]


def successor(simulator, state, step):
    # The simulator raises for a step that could never apply, or reads an undefined value.
    with suppress(UPInvalidActionError):
        try:
            return simulator.apply(state, step)
        except UPUsageError:
            # The failure leaves its evaluator in the middle of a walk.
            simulator._se = StateEvaluator(simulator._problem)
    return None


def cheapest_paths(problem):
    """A cheapest plan to each reachable state, by repeated relaxation."""
    simulator = UPSequentialSimulator(problem, error_on_failed_checks=False)
    metric = problem.quality_metrics[0]
    atoms = [fluent(it) for fluent in problem.fluents for it in problem.all_objects]
    start = simulator.get_initial_state()

    def value(state, atom):
        with suppress(UPUsageError):
            return state.get_value(atom)

    def price(step, state):
        if not metric.is_minimize_action_costs():
            return 0
        arguments = dict(zip(step.action.parameters, step.actual_parameters, strict=True))
        amount = metric.get_action_cost(step.action).substitute(arguments)
        return (amount if amount.is_constant() else state.get_value(amount)).constant_value()

    best, pending = {}, [(0, [], start)]
    while pending:
        cost, path, state = pending.pop(0)
        key = tuple(value(state, atom) for atom in atoms)
        if key in best and best[key][0] <= cost:
            continue
        best[key] = cost, path
        for step in ground_steps(problem):
            if after := successor(simulator, state, step):
                pending.append((cost + price(step, state), [*path, step], after))
    return [SequentialPlan(path) for _, path in best.values()]


def judge(problem, plan):
    """The validator's verdict. It raises if the goal reads an undefined value."""
    validator = SequentialPlanValidator()
    validator.skip_checks = True
    try:
        return validator.validate(problem, plan)
    except UPUsageError:
        status, reason = ValidationResultStatus.INVALID, FailedValidationReason.UNSATISFIED_GOALS
        return ValidationResult(status, validator.name, reason=reason)


@pytest.mark.filterwarnings("ignore::UserWarning:unified_planning")
@pytest.mark.parametrize("undefined", [False, True])
@pytest.mark.parametrize("seed", range(100))
def test_verdicts_and_optima_equal_those_of_the_simulator(seed, undefined):
    draw = random.Random(seed)
    problem = random_problem(draw, undefined)
    ours = PlanValidator(name="shakey")
    metric, paths = problem.quality_metrics[0], cheapest_paths(problem)

    values = []
    for plan in [*paths, SequentialPlan(draw.choices(ground_steps(problem), k=4))]:
        found, expected = ours.validate(problem, plan), judge(problem, plan)
        for field in "status", "reason", "inapplicable_action", "metric_evaluations":
            assert getattr(found, field) == getattr(expected, field), f"{problem}\n{plan}"
        if expected:
            values.append(expected.metric_evaluations[metric])

    for engine in shakey.up.Shakey(), shakey.up.OptimalShakey():
        if engine.name == "shakey-opt" and problem.kind.has_fluents_in_actions_cost():
            continue
        # The timeout only turns a hang into a failure.
        found = engine.solve(problem, timeout=60)
        assert (found.status is Status.UNSOLVABLE_PROVEN) == (not values), problem
        if values:
            checked = judge(problem, found.plan)
            assert checked, problem
            if engine.name == "shakey-opt" or found.status is Status.SOLVED_OPTIMALLY:
                optimum = min(values) if metric.is_minimize_action_costs() else max(values)
                assert found.status is Status.SOLVED_OPTIMALLY, problem
                assert checked.metric_evaluations == {metric: optimum}, problem

    ground = Compiler(name="shakey").compile(problem)
    kept = {str(ground.map_back_action_instance(action())) for action in ground.problem.actions}
    assert kept >= {str(step) for plan in paths for step in plan.actions}, problem

"""The engine, where unified-planning's own cases leave off."""

import io
import itertools
import math
from fractions import Fraction

import pytest
from unified_planning.engines import FailedValidationReason, ValidationResultStatus
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.environment import Environment
from unified_planning.exceptions import UPUsageError
from unified_planning.io import PDDLReader
from unified_planning.plans import SequentialPlan
from unified_planning.shortcuts import (
    FALSE,
    Always,
    AnytimePlanner,
    AtMostOnce,
    Compiler,
    DurativeAction,
    Fluent,
    Forall,
    Implies,
    InstantaneousAction,
    IntType,
    MaximizeExpressionOnFinalState,
    MinimizeActionCosts,
    MinimizeExpressionOnFinalState,
    Not,
    Object,
    OneshotPlanner,
    PlanRepairer,
    PlanValidator,
    Problem,
    RealType,
    Replanner,
    Sometime,
    SometimeAfter,
    SometimeBefore,
    UserType,
    Variable,
    get_environment,
)

import shakey.up
from support import DELIVERY, ONE_WAY, example

get_environment().credits_stream = None


def read(files):
    return PDDLReader().parse_problem(*map(str, files))


def solve(problem, **options):
    return OneshotPlanner(name="shakey", **options).solve(problem)


def judge(problem, plan):
    return PlanValidator(name="sequential_plan_validator").validate(problem, plan)


def roads(costs, names=("a", "b", "c")):
    """From the first place to the last, by actions without parameters."""
    place, problem = UserType("place"), Problem("roads")
    at = problem.add_fluent("at", default_initial_value=False, where=place)
    places = [problem.add_object(name, place) for name in names]
    problem.set_initial_value(at(places[0]), True)
    problem.add_goal(at(places[-1]))
    prices = {}
    for (start, end), cost in costs.items():
        go = InstantaneousAction(f"go {start} {end}")
        go.add_precondition(at(places[start]))
        go.add_effect(at(places[start]), False)
        go.add_effect(at(places[end]), True)
        problem.add_action(go)
        prices[go] = cost
    problem.add_quality_metric(MinimizeActionCosts(prices))
    return problem


@pytest.mark.parametrize("name", ["delivery", "frogs", "seating", "museum", "lights"])
def test_plans_pass_the_other_validator(name):
    problem = read(example(name))
    assert shakey.up.Shakey.supports(problem.kind)
    found = solve(problem)
    assert found.status is Status.SOLVED_SATISFICING
    assert judge(problem, found.plan)
    assert float(found.metrics["engine_internal_time"]) > 0


@pytest.mark.parametrize(
    "choice",
    [
        {"name": "shakey", "optimality_guarantee": "SOLVED_OPTIMALLY"},
        {"name": "shakey", "params": {"optimal": True}},
        {"name": "shakey-opt"},
    ],
)
@pytest.mark.parametrize("unit", [1, 0.1, Fraction(1, 3)])
def test_there_are_three_ways_to_ask_for_an_optimal_plan(choice, unit):
    problem = roads({(0, 2): 3 * unit, (0, 1): unit, (1, 2): unit})
    found = OneshotPlanner(**choice).solve(problem)
    assert (found.status, len(found.plan.actions)) == (Status.SOLVED_OPTIMALLY, 2)


def test_the_factory_chooses_an_engine_in_any_environment():
    environment, kind = Environment(), roads({(0, 2): 1}).kind
    shakey.up.register(environment)
    factory = environment.factory
    factory.preference_list = ["shakey", "shakey-opt"]
    assert factory.OneshotPlanner(problem_kind=kind).name == "shakey"
    optimal = factory.OneshotPlanner(problem_kind=kind, optimality_guarantee="SOLVED_OPTIMALLY")
    assert optimal.name == "shakey-opt"


def test_any_text_may_be_a_name():
    names = ["Home", "home", "home_1", "and", "1st", "café (2)", "?x", "object", "end", "-"]
    problem = roads({(i, i + 1): 1 for i in range(len(names) - 1)}, names)
    for name in "not", "total-cost", "AT", "always":
        problem.add_goal(problem.add_fluent(name, default_initial_value=True))
    assert judge(problem, solve(problem).plan)


def test_statuses_without_a_plan():
    problem, stream = read(ONE_WAY), io.StringIO()
    found = OneshotPlanner(name="shakey").solve(problem, output_stream=stream)
    assert (found.status, found.plan) == (Status.UNSOLVABLE_PROVEN, None)
    assert "unsolvable" in stream.getvalue()
    assert OneshotPlanner(name="shakey").solve(read(DELIVERY), timeout=0).status is Status.TIMEOUT


def test_an_unsupported_problem_is_refused_even_by_name():
    problem = read(DELIVERY)
    problem.add_action(DurativeAction("wait"))
    with pytest.warns(UserWarning, match="cannot establish"):
        found = solve(problem)
    assert found.status is Status.UNSUPPORTED_PROBLEM
    assert "wait" in found.log_messages[0].message


def test_anytime_ends_with_a_proof():
    problem = roads({(0, 2): 5, (0, 1): 1, (1, 2): 1})
    results = list(AnytimePlanner(name="shakey").get_solutions(problem))
    assert [(it.status, len(it.plan.actions)) for it in results] == [
        (Status.INTERMEDIATE, 1),
        (Status.INTERMEDIATE, 2),
        (Status.SOLVED_OPTIMALLY, 2),
    ]


def test_the_validator_names_the_failure_and_evaluates_the_metric():
    problem = roads({(0, 1): Fraction(1, 3), (1, 2): 1})
    validate, steps = PlanValidator(name="shakey").validate, solve(problem).plan.actions
    valid = validate(problem, SequentialPlan(steps))
    assert valid.metric_evaluations == {problem.quality_metrics[0]: Fraction(4, 3)}
    short = validate(problem, SequentialPlan(steps[:1]))
    assert short.reason is FailedValidationReason.UNSATISFIED_GOALS
    for wrong in steps[0], InstantaneousAction("fly")():
        checked = validate(problem, SequentialPlan([steps[0], wrong]))
        assert checked.status is ValidationResultStatus.INVALID
        assert checked.inapplicable_action is wrong


def test_an_action_without_effects_has_its_cost():
    problem, wait = roads({(0, 2): 1}), InstantaneousAction("wait")
    problem.add_action(wait)
    problem.clear_quality_metrics()
    problem.add_quality_metric(MinimizeActionCosts({wait: 7}, default=1))
    plan = SequentialPlan([wait(), problem.actions[0]()])
    assert [*PlanValidator(name="shakey").validate(problem, plan).metric_evaluations.values()] == [
        8
    ]


def test_repair_keeps_the_old_steps():
    problem = read(DELIVERY)
    steps = solve(problem).plan.actions
    found = PlanRepairer(name="shakey").repair(problem, SequentialPlan(steps[1:]))
    assert found.plan == SequentialPlan(steps)


def test_the_replanner_follows_every_kind_of_change():
    problem = read(DELIVERY)
    stored, at = problem.fluent("stored"), problem.fluent("at")
    bot, red, dock, hall = map(problem.object, ["bot", "red", "dock", "hall"])
    replanner = Replanner(problem, name="shakey", params={"optimal": True})

    def length():
        plan = replanner.resolve().plan
        return plan and len(plan.actions)

    assert length() == 6
    replanner.remove_goal(problem.goals[0])
    replanner.add_goal(stored(red, hall))
    assert length() == 3
    replanner.update_initial_value(at(bot, dock), False)
    replanner.update_initial_value(at(bot, hall), True)
    assert length() == 4
    assert replanner._resolver.replanner.groundings == 1
    replanner.remove_action("drive")
    assert length() is None
    replanner.add_action(problem.action("drive"))
    assert length() == 4
    replanner.error_on_failed_checks = True
    with pytest.raises(UPUsageError, match="fly"):
        replanner.remove_action("fly")


def test_the_grounder_keeps_what_is_reachable_whatever_the_goal():
    problem = read(DELIVERY)
    plan = solve(problem).plan
    problem.clear_goals()
    problem.add_object(Object("attic", problem.user_type("room")))
    result = Compiler(name="shakey").compile(problem)
    lifted = {str(result.map_back_action_instance(it())) for it in result.problem.actions}
    assert len(lifted) == 4 + 2 * 2 * 3
    assert lifted >= set(map(str, plan.actions))


def test_a_boolean_assignment_reads_the_old_state():
    for start in itertools.product([False, True], repeat=2):
        problem, a, b, swap = Problem("swap"), Fluent("a"), Fluent("b"), InstantaneousAction("swap")
        swap.add_effect(a, b)
        swap.add_effect(b, Not(a))
        problem.add_fluent(a, default_initial_value=start[0])
        problem.add_fluent(b, default_initial_value=start[1])
        problem.add_action(swap)
        problem.add_goal(a.Iff(b) & a)
        assert judge(problem, solve(problem).plan)


@pytest.mark.parametrize(
    ("constraint", "route"),
    [
        (lambda a, b, c: Always(Not(b)), ["0 2"]),
        (lambda a, b, c: Sometime(b), ["0 1", "1 2"]),
        (lambda a, b, c: SometimeBefore(c, b), ["0 1", "1 2"]),
        (lambda a, b, c: SometimeAfter(c, b), None),
        (lambda a, b, c: Sometime(b) & AtMostOnce(a | c), None),
        (lambda a, b, c: Sometime(FALSE()), None),
        (lambda a, b, c: Always(a | Not(a)), ["0 2"]),
    ],
)
def test_trajectory_constraints_choose_the_route(constraint, route):
    problem = roads({(0, 2): 1, (0, 1): 1, (1, 2): 1})
    problem.add_trajectory_constraint(constraint(*map(problem.fluent("at"), problem.all_objects)))
    found = OneshotPlanner(name="shakey-opt").solve(problem)
    assert found.status is (Status.SOLVED_OPTIMALLY if route else Status.UNSOLVABLE_PROVEN)
    assert (found.plan and [it.action.name[3:] for it in found.plan.actions]) == route


def tank(of_type, start, change):
    problem, step = Problem("tank"), InstantaneousAction("step")
    level = problem.add_fluent("level", of_type)
    problem.set_initial_value(level, start)
    step.add_increase_effect(level, change)
    problem.add_action(step)
    return problem, level


@pytest.mark.parametrize(
    ("start", "change", "length"),
    [(Fraction(3, 10), Fraction(-1, 10), 4), (0.3, -0.1, 3), (Fraction(2, 3), Fraction(-1, 3), 3)],
)
def test_numbers_are_as_exact_as_unified_plannings(start, change, length):
    problem, level = tank(RealType(), start, change)
    problem.add_goal(level < 0)
    found = OneshotPlanner(name="shakey-opt").solve(problem)
    assert found.plan, found.log_messages
    assert len(found.plan.actions) == length
    assert judge(problem, found.plan)


@pytest.mark.parametrize(
    ("metric", "length"), [(MinimizeExpressionOnFinalState, 1), (MaximizeExpressionOnFinalState, 3)]
)
def test_a_final_value_is_improved_within_the_bounds_of_its_type(metric, length):
    problem, level = tank(IntType(0, 7), 0, 2)
    problem.add_goal(level > 0)
    problem.add_quality_metric(metric(level))
    *_, last = AnytimePlanner(name="shakey").get_solutions(problem, timeout=math.inf)
    replanned = Replanner(problem, name="shakey", params={"optimal": True}).resolve()
    for best in last, replanned, OneshotPlanner(name="shakey-opt").solve(problem):
        assert (best.status, len(best.plan.actions)) == (Status.SOLVED_OPTIMALLY, length)


def test_costs_with_too_many_digits_give_a_plan_without_a_proof():
    problem = roads({(0, 2): 3.3, (0, 1): math.sqrt(2), (1, 2): math.pi / 2})
    found = OneshotPlanner(name="shakey-opt").solve(problem)
    assert (found.status, len(found.plan.actions)) == (Status.SOLVED_SATISFICING, 2)


def test_an_undefined_value_is_within_its_bounds():
    problem, reset = roads({(0, 2): 1}), InstantaneousAction("reset")
    reset.add_effect(problem.add_fluent("level", IntType(0, 7)), 0)
    problem.add_action(reset)
    assert len(OneshotPlanner(name="shakey-opt").solve(problem).plan.actions) == 1


def test_a_long_sum_is_not_deep():
    problem, level = tank(IntType(), 0, 1)
    problem.add_goal(sum([level()] * 1500) > 2000)
    assert len(solve(problem).plan.actions) == 2


@pytest.mark.parametrize("where", ["precondition", "effect", "goal", "invariant"])
def test_an_undefined_value_cannot_be_read(where):
    problem = roads({(0, 2): 1})
    problem.clear_quality_metrics()
    low, go = Not(problem.add_fluent("level", IntType()) > 3), problem.actions[0]
    if where == "effect":
        go.add_effect(problem.add_fluent("seen", default_initial_value=False), True, low)
    elif where == "precondition":
        go.add_precondition(low)
    else:
        (problem.add_goal if where == "goal" else problem.add_state_invariant)(low)
    assert solve(problem).status is Status.UNSOLVABLE_PROVEN
    problem.set_initial_value(problem.fluent("level"), 3)
    assert judge(problem, solve(problem).plan)


def test_a_static_fact_keeps_an_undefined_value_from_being_read():
    problem = roads({})
    tolled = problem.add_fluent("tolled", default_initial_value=False)
    fly = InstantaneousAction("fly", to=problem.user_type("place"))
    fly.add_precondition(Implies(tolled, problem.add_fluent("toll", IntType()) < 3))
    fly.add_effect(problem.fluent("at")(fly.to), True)
    problem.add_action(fly)
    problem.clear_quality_metrics()
    assert solve(problem).status is Status.SOLVED_SATISFICING


def test_a_type_may_occur_only_in_a_quantifier():
    problem = roads({(0, 2): 1})
    port = Variable("port", UserType("port", UserType("coast", problem.user_type("place"))))
    problem.add_goal(Forall(problem.fluent("at")(port), port))
    assert judge(problem, solve(problem).plan)


@pytest.mark.parametrize("depth", [300, 600])
def test_too_deep_an_expression_is_a_status(depth):
    problem, level = tank(IntType(), 0, 1)
    for _ in range(depth):
        level = level - 1
    problem.add_goal(level < 0)
    assert solve(problem).status is Status.UNSUPPORTED_PROBLEM


def test_an_anytime_planner_may_be_told_to_be_anytime():
    planner = AnytimePlanner(name="shakey", params={"anytime": True})
    assert [*planner.get_solutions(roads({(0, 2): 1}))][-1].status is Status.SOLVED_OPTIMALLY


def test_the_timeout_of_the_parallel_planner_arrives():
    planner = OneshotPlanner(names=["shakey"])
    assert planner.solve(read(DELIVERY), timeout=0).status is Status.TIMEOUT

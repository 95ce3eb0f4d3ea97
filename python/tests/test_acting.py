"""Worlds, replanners and monitors."""

import copy
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

import shakey
from support import DELIVERY, SUSSMAN

TANK = (
    """(define (domain tank) (:functions (level) (spare))
         (:action drip :effect (decrease (level) 0.1)))""",
    "(define (problem p) (:domain tank) (:init (= (level) 1)) (:goal (= (level) 0)))",
)


@pytest.fixture
def world():
    return shakey.World(shakey.Problem.load(*DELIVERY))


def test_stepping_reaches_the_states_that_explore_counts():
    problem = shakey.Problem.load(*SUSSMAN)
    pending, seen, transitions, goals = [shakey.World(problem)], set(), 0, 0
    while pending:
        state = pending.pop()
        if tuple(state.facts()) in seen:
            continue
        seen.add(tuple(state.facts()))
        goals += state.is_goal()
        for step in state.applicable():
            pending.append(copy.deepcopy(state))
            pending[-1].apply(step)
            transitions += 1
    space = problem.explore()
    assert (len(seen), transitions, goals) == (space.states, space.transitions, space.goal_states)


def test_a_refused_call_changes_nothing(world):
    facts = world.facts()
    with pytest.raises(shakey.InputError, match=r"needs \(at bot hall\)"):
        world.apply("(drive bot hall lab)")
    with pytest.raises(shakey.InputError, match="attic"):
        world.observe(true=["(at bot lab)", "(at bot attic)"])
    with pytest.raises(TypeError, match="lists"):
        world.observe(true="(at bot lab)")
    assert world.facts() == facts


def test_a_world_takes_new_objects_facts_and_goals(world):
    world.observe(objects={"attic": "room"}, true=["(door dock attic)"], false=["(empty bot)"])
    world.set_goal("(at bot attic)")
    assert not world.holds("(empty bot)")
    assert world.problem().solve().plan == ["(drive bot dock attic)"]


def test_a_replanner_grounds_once(world):
    replanner = shakey.Replanner()
    assert replanner.estimate(world, "hmax") == 3
    for goal in "(stored red lab)", "(and (at bot dock) (carrying bot blue))":
        world.set_goal(goal)
        plan = replanner.solve(world).plan
        assert replanner.repair(world, plan[1:]).added == 1
        for step in plan:
            world.apply(step)
        assert world.is_goal()
    assert replanner.groundings == 1


def test_a_monitor_follows_repairs_and_finishes(world):
    monitor = shakey.Monitor(world)
    first = monitor.advise()
    assert (first.status, first.plan[0]) == ("on-track", "(pick-up bot red dock)")
    monitor.done(first.plan[0])
    assert monitor.world().holds("(carrying bot red)")
    assert not world.holds("(carrying bot red)")

    monitor.observe(true=["(stored red dock)", "(empty bot)"], false=["(carrying bot red)"])
    advice = monitor.advise()
    assert (advice.status, advice.step, advice.unmet) == ("repaired", 2, ["(carrying bot red)"])
    monitor.set_goal("(at bot dock)")
    assert monitor.advise().status == "goal-reached"


def test_a_monitor_takes_a_plan():
    monitor = shakey.Monitor(shakey.Problem.load(*DELIVERY))
    plan = ["(drive bot dock hall)", "(drive bot hall dock)", *shakey.solve(*DELIVERY).plan]
    [warning] = monitor.follow(["(drive bot dock attic)", *plan])
    assert "attic" in warning.message
    assert monitor.advise().plan == plan


def test_a_world_has_exact_values():
    world = shakey.World(shakey.Problem.parse(*TANK))
    assert (world.value("(level)"), world.value("(spare)")) == (1, None)
    world.apply("(drip)")
    assert world.value("(level)") == Fraction(9, 10)
    world.observe(values={"(level)": 0.2, "(spare)": Fraction(1, 3)})
    assert world.values() == {"(level)": Fraction(1, 5), "(spare)": Fraction(1, 3)}
    assert world.problem().solve().plan == ["(drip)"] * 2
    with pytest.raises(ValueError, match="level"):
        world.observe(values={"(level)": "low"})


def test_a_world_is_free_while_another_thread_solves_it():
    world, seen = shakey.World(shakey.Problem.load(*SUSSMAN)), []

    def heuristic(_facts):
        seen.append(pool.submit(world.is_goal).result())
        return 0

    with ThreadPoolExecutor(1) as pool:
        assert shakey.Replanner().solve(world, search="astar", heuristic=heuristic)
    assert set(seen) == {False}

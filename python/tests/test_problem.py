"""Solving, validating and explaining."""

import copy
import html
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

import shakey
from support import DELIVERY, LAMPS, ONE_WAY, PDDL, SUSSMAN, TOLLS, command, example, python


def test_a_solution_has_status_plan_cost_and_stats():
    found = shakey.solve(*map(str, SUSSMAN), optimal=True)
    assert (found.status, found.cost, found.optimal) == ("solved", 6, True)
    assert type(found.cost) is int
    assert found.plan[:2] == ["(unstack c a)", "(put-down c)"]
    assert found.stats["expanded"] >= 6
    assert found


def test_no_plan_is_a_status():
    found = shakey.solve(*ONE_WAY)
    assert (found.status, found.plan, found.cost, bool(found)) == ("unsolvable", None, None, False)


def test_an_empty_plan_is_a_success():
    found = shakey.solve(*example("cases/semantics-goal-true-at-start"))
    assert (found.plan, bool(found)) == ([], True)


@pytest.mark.parametrize(
    ("limit", "status"),
    [({"time_limit": "20ms"}, "time-limit"), ({"memory_limit": 1}, "memory-limit")],
)
def test_a_limit_is_a_status_of_a_search(limit, status):
    found = shakey.Problem.parse(*LAMPS).solve(search="ids", **limit)
    assert (found.status, found.plan) == (status, None)
    assert found.diagnostics[-1].code == status


def test_a_limit_covers_reading_and_is_an_exception_of_other_calls():
    assert shakey.solve(*DELIVERY, time_limit=0).status == "time-limit"
    with pytest.raises(shakey.LimitError) as caught:
        shakey.Problem.parse(*LAMPS).explore(time_limit=0.01)
    assert caught.value.status == "time-limit"


def test_plans_may_be_files_lines_or_results(tmp_path):
    problem = shakey.Problem.load(*TOLLS)
    found = problem.solve(optimal=True, plans=2)
    (tmp_path / "plan").write_text(str(problem.solve(optimal=True)))
    for plan in tmp_path / "plan", str(tmp_path / "plan"), iter(found.plan), found.plans[0]:
        checked = problem.validate(plan)
        assert (checked.status, checked.cost, checked.exact_cost) == ("valid", 5.8, Fraction(29, 5))


def test_an_invalid_plan_is_false_and_says_where():
    plan = ["(drive bot dock hall)", "(pick-up bot red dock)"]
    checked = shakey.validate(*DELIVERY, plan, trace=True)
    assert not checked
    assert (checked.step, checked.unmet, checked.undone_by) == (2, ["(at bot dock)"], [1])
    assert [step["adds"] for step in checked.trace] == [["(at bot hall)"]]


def test_explain_proposes_a_fix():
    explained = shakey.explain(*example("cases/why-warehouse-forgotten-fact"))
    assert explained.status == "unsolvable"
    assert explained.reasons[0].facts
    assert explained.fixes[0].add_to_init


def test_check_finds_slips_with_and_without_a_problem():
    domain, problem = example("cases/lint-warehouse-forgotten-delete")
    found = shakey.check(domain, problem).diagnostics
    assert [it.severity for it in found] == ["warning"]
    assert shakey.Problem.load(domain, problem).check().diagnostics == found
    assert shakey.check(DELIVERY[0]).diagnostics == []


def test_a_state_space_lists_its_states():
    space = shakey.explore(*SUSSMAN)
    assert (space.states, space.optimal_cost, space.optimal_plans) == (22, 6, 1)
    assert sum(len(node["transitions"]) for node in space.nodes()) == space.transitions
    assert space.dot().count("->") == space.transitions
    assert not shakey.explore(*SUSSMAN, max_states=5).complete


def test_partial_order_and_reachable_steps():
    problem = shakey.Problem.load(*SUSSMAN)
    order = problem.partial_order(problem.solve(optimal=True).plan)
    assert order["stages"] == [[step] for step in range(6)]
    nodes = problem.explore().nodes()
    used = {move["action"] for node in nodes for move in node["transitions"]}
    steps = problem.reachable_steps()
    assert used <= set(steps)
    assert len(steps) == len(set(steps))


def test_wrong_input_carries_located_diagnostics():
    domain, problem = example("cases/error-undeclared-object")
    with pytest.raises(shakey.InputError) as caught:
        shakey.solve(domain, problem)
    [found] = pickle.loads(pickle.dumps(caught.value)).diagnostics
    assert (found.severity, found.file) == ("error", str(problem))
    line = problem.read_text().splitlines()[found.line - 1]
    assert line.strip() in str(caught.value)


def test_each_kind_of_error_has_its_class():
    with pytest.raises(shakey.InputError, match="cannot read"):
        shakey.solve(PDDL / "missing.pddl", DELIVERY[1])
    with pytest.raises(shakey.UnsupportedError, match="differ in cost"):
        shakey.solve(*TOLLS, search="bfs", optimal=True)
    with pytest.raises(TypeError, match="optmal"):
        shakey.solve(*DELIVERY, optmal=True)
    with pytest.raises(TypeError, match=r"^expected str"):
        shakey.solve(None, 3)


@pytest.mark.parametrize(
    "options",
    [
        {"search": "magic"},
        {"heuristic": "magic"},
        {"optimal": True, "anytime": True},
        {"time_limit": -1},
        {"time_limit": float("nan")},
        {"memory_limit": "much"},
        {"threads": 0},
        {"plans": -1},
        {"bound": "low"},
        {"trace": True},
    ],
)
def test_a_wrong_option_is_a_value_error(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}") as caught:
        shakey.solve(*DELIVERY, **options)
    assert isinstance(caught.value, shakey.OptionsError)


def test_anytime_plans_get_cheaper_until_one_is_proved_optimal():
    plans = shakey.anytime(*TOLLS, search="dfs")
    costs = [plan.cost for plan in plans]
    assert costs == sorted(set(costs), reverse=True)
    assert costs[0] > costs[-1] == 5.8
    assert plans.stop().optimal
    assert list(plans) == []


def test_an_anytime_search_stops_from_another_thread():
    plans = shakey.Problem.parse(*LAMPS).anytime(search="ids")
    with ThreadPoolExecutor() as pool:
        found = pool.submit(list, plans)
        assert plans.stop().status == "interrupted"
        assert found.result() == []


def test_an_anytime_search_raises_its_error():
    with pytest.raises(shakey.InputError):
        next(shakey.anytime(PDDL / "missing.pddl", DELIVERY[1]))


def test_a_function_guides_the_search():
    goals, seen = {"(stored red hall)", "(stored blue lab)"}, []

    def undelivered(facts):
        seen.append(facts)
        return len(goals - facts)

    assert shakey.solve(*DELIVERY, search="astar", heuristic=undelivered).cost == 6
    assert seen[0] == {"(at bot dock)", "(empty bot)", "(stored red dock)", "(stored blue hall)"}


def test_an_exception_in_a_heuristic_ends_the_search():
    problem = shakey.Problem.parse(*LAMPS)
    with pytest.raises(ZeroDivisionError):
        problem.solve(search="idastar", heuristic=lambda facts: 1 / 0)
    with pytest.raises(TypeError):
        list(problem.anytime(search="idastar", heuristic=lambda facts: "far"))


@pytest.mark.parametrize(
    "call",
    [
        "problem.solve(search='ids')",
        "list(problem.anytime(search='ids'))",
        "problem.solve(search='idastar', heuristic=lambda facts: 0)",
        "shakey.Replanner().solve(shakey.World(problem), search='ids')",
    ],
)
def test_ctrl_c_from_another_thread_interrupts_an_endless_search(call):
    code = f"""
import shakey, signal, sys, threading
problem = shakey.Problem.parse(*sys.argv[1:])
try:
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    {call}
except KeyboardInterrupt:
    print(len(problem.solve().plan))
"""
    ran = python(code, *LAMPS)
    assert (ran.stdout, ran.stderr) == ("60\n", "")


def test_the_interpreter_exits_with_a_search_running():
    code = """
import shakey, sys
plans = shakey.Problem.parse(*sys.argv[1:]).anytime(search="idastar", heuristic=lambda facts: 0)
shakey.Problem.parse(*sys.argv[1:]).solve(search="ids", time_limit=0.05)
"""
    ran = python(code, *LAMPS)
    assert (ran.returncode, ran.stderr) == (0, "")


def test_threads_share_a_problem():
    problem = shakey.Problem.load(*SUSSMAN)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: problem.solve(optimal=True), range(16)))
    assert all(it == found[0] and it.cost == 6 for it in found)


def drawn_results():
    plan = shakey.solve(*SUSSMAN, search="bfs", trace=100)
    validation = shakey.validate(*SUSSMAN, plan.plan[1:])
    return [plan, validation, shakey.explain(*ONE_WAY), shakey.explore(*SUSSMAN)]


def test_results_draw_their_page_in_a_frame():
    for result in drawn_results():
        frame = result._repr_html_()
        assert frame.count("<") == 2
        assert html.unescape(frame.split('srcdoc="')[1].split('"')[0]) == result.html()
        assert result.html().lower().startswith("<!doctype html>")


def test_results_pickle_without_their_page():
    for result in [*drawn_results(), shakey.repair(*DELIVERY, ["(fly <b>)"])]:
        for twin in pickle.loads(pickle.dumps(result)), copy.deepcopy(result):
            assert (twin, str(twin), twin.html()) == (result, str(result), None)
            assert twin._repr_html_() == f"<pre>{html.escape(str(result))}</pre>"


def test_violated_preferences_come_with_plans_and_verdicts():
    problem = shakey.Problem.load(*example("day-trip"))
    best = problem.solve(optimal=True)
    assert (best.cost, best.upper_bound) == (20, 20)
    assert all(it.count > 0 and it.cost > 0 for it in best.violations)
    assert best.violations == problem.validate(best.plan).violations != []
    assert [*problem.anytime()][-1].violations == best.violations


def test_the_ground_task_is_the_commands():
    problem = shakey.Problem.load(*DELIVERY)
    for format in "text", "sas", "pddl":
        assert problem.ground(format) == command("ground", *DELIVERY, "--format", format).stdout
    text = problem.ground("pddl")
    assert shakey.Problem.parse(text, text).solve().cost == 6
    with pytest.raises(shakey.OptionsError):
        problem.ground("xml")


def test_a_problem_pickles_without_its_files(tmp_path):
    files = [tmp_path / it.name for it in DELIVERY]
    for file, original in zip(files, DELIVERY, strict=True):
        file.write_bytes(b"\xef\xbb\xbf; caf\xe9\n" + original.read_bytes())
    loaded = shakey.Problem.load(*files)
    for file in files:
        file.unlink()
    certain = shakey.Problem.load(*example("ravine")).determinised("all-outcomes")
    for problem in loaded, shakey.Problem.parse(*LAMPS), certain:
        assert pickle.loads(pickle.dumps(problem)).ground("text") == problem.ground("text")
    moved = shakey.World(loaded).problem()
    assert copy.deepcopy(moved).solve().cost == 6
    with pytest.raises(TypeError, match="from text or regular files"):
        pickle.dumps(moved)


def test_a_solution_stands_for_its_plan():
    found = shakey.solve(*DELIVERY)
    assert shakey.validate(*DELIVERY, found).cost == found.cost
    assert shakey.repair(*DELIVERY, found).kept == len(found.plan)
    with pytest.raises(shakey.InputError, match="no plan: its status is unsolvable"):
        shakey.validate(*ONE_WAY, shakey.solve(*ONE_WAY))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_child_leaves_the_search_to_its_parent():
    script = """if True:
        import os, sys, shakey
        with shakey.Problem.parse(*sys.argv[1:]).anytime(search="bfs", time_limit=60) as plans:
            if os.fork() == 0:
                try:
                    next(plans)
                except RuntimeError:
                    sys.exit(7)
            print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    ended = python("import warnings; warnings.simplefilter('ignore')\n" + script, *LAMPS)
    assert (ended.stdout, ended.stderr) == ("7\n", "")

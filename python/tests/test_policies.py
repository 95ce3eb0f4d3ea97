"""Tasks with uncertain outcomes."""

import pickle

import pytest

import shakey
from support import example

ACROSS = [
    {"when": ["(at camp)"], "do": "(hike camp edge)"},
    {"when": ["(at edge)"], "do": "(cross edge hut)"},
]


@pytest.fixture
def ravine():
    return shakey.Problem.load(*example("ravine"))


def test_a_solution_is_a_policy_to_check_and_to_try(ravine):
    found = pickle.loads(pickle.dumps(ravine.solve()))
    assert (found.plan, found.guarantee, found.expected_cost) == (None, "strong-cyclic", 4.25)
    checked = ravine.validate_policy(found)
    assert (checked.status, checked.complete, checked.failing_run) == ("valid", True, None)
    assert ravine.simulate(found.policy, trials=50).reached_goal == 50


def test_a_risky_policy_comes_with_a_run_that_fails(ravine):
    checked = ravine.validate_policy(ACROSS)
    assert checked.goal_probability == 0.7
    assert "(fallen)" in checked.failing_run["steps"][-1]["changes"]
    trials = ravine.simulate(ACROSS)
    assert 0.6 < trials.success_rate < 0.8
    assert trials.reached_goal + trials.failures["stuck"] == trials.trials


def test_a_wrong_rule_is_an_input_error(ravine):
    with pytest.raises(shakey.InputError, match="fly") as caught:
        ravine.simulate([{"when": [], "do": "(fly)"}])
    assert caught.value.diagnostics[0].file == "policy"


def test_no_strong_policy_is_a_status():
    found = shakey.solve(*example("campfire"), strong=True)
    assert (found.status, found.policy, found.goal_reachable) == ("unsolvable", None, True)


@pytest.mark.parametrize("option", [{"optimal": True}, {"bound": 9}, {"heuristic": len}])
def test_the_options_for_plans_need_a_determinisation(ravine, option):
    with pytest.raises(shakey.UnsupportedError, match="uncertain"):
        ravine.solve(**option)
    assert ravine.determinised("most-likely").solve(**option).cost == 2


def test_a_monitor_follows_a_policy(ravine):
    monitor = shakey.Monitor(ravine)
    assert monitor.follow_policy(ACROSS) == []
    monitor.done(*monitor.advise().plan)
    assert monitor.advise().plan == ["(cross edge hut)"]


def test_policies_draw_their_graph(ravine):
    for result in ravine.solve(), ravine.validate_policy(ACROSS):
        assert "<svg" in result.html()

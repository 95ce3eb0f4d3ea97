"""A unified-planning problem as PDDL, and plans in both directions.

unified-planning's own `PDDLWriter` would change the problem's meaning: it drops the bounds of
types and the costs of actions without effects, and rounds fractions. It also has no form for
oversubscription, and takes several times as long as solving a small task does.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product

from unified_planning.model import (
    AbstractProblem,
    Action,
    ContingentProblem,
    Fluent,
    FNode,
    InstantaneousAction,
    PlanQualityMetric,
    Problem,
)
from unified_planning.model.htn import HierarchicalProblem
from unified_planning.plans import ActionInstance, SequentialPlan

import shakey
from shakey.up.expressions import Writer, form, number, unsupported
from shakey.up.guards import RANK, Guards

_REQUIREMENTS = ":adl :numeric-fluents :action-costs :constraints :preferences"


class Translation:
    """The parts of the PDDL text, which later changes to the problem do not touch."""

    def __init__(self, problem: AbstractProblem) -> None:
        _refuse_the_unsupported(problem)
        self._problem, self._writer = problem, Writer()
        self._name = self._writer.names.of
        self.metric: PlanQualityMetric | None = next(iter(problem.quality_metrics), None)
        self._has_costs = self.metric is not None and self.metric.is_minimize_action_costs()
        self._actions = {action.name: action for action in problem.actions}
        self._objects = {it.name: it for it in problem.all_objects}

        self.facts: list[str] = []
        self.values = ["(= (total-cost) 0)"] if self._has_costs else []
        self.preferences: list[str] = []
        declarations = list(self._declarations())
        self._guards = guards = Guards(problem, self._writer)
        self._read_initial_state()
        try:
            actions = list(map(self._action, problem.actions))
            self.goal = form("and", [*map(self._writer.text, problem.goals), *guards.of_goal()])
            self.constraints = list(map(self._constraint, problem.trajectory_constraints))
            self.constraints += [*guards.of_invariants(), *self._bounds()]
            self.objective = self._objective()
        except RecursionError:
            raise unsupported("expressions that are nested this deeply") from None
        self.domain = self._domain(declarations, actions)

    def parse(self, *, only_actions: bool = False) -> shakey.Problem:
        """With `only_actions`, there is no goal, constraint or metric."""
        parts = [form(":init", self.facts + self.values)]
        if only_actions:
            parts.append("(:goal (and))")
        else:
            parts.append(f"(:goal {form('and', [self.goal, *self.preferences])})")
            if self.constraints:
                parts.append(f"(:constraints {form('and', self.constraints)})")
            parts.append(self.objective)
        problem = "\n".join(["(define (problem up) (:domain up)", *parts, ")"])
        return shakey.Problem.parse(self.domain, problem)

    def steps(self, plan: SequentialPlan) -> list[str]:
        return [
            form(self._name("action", it.action.name), map(self._writer.text, it.actual_parameters))
            for it in plan.actions
        ]

    def plan(self, steps: Iterable[str]) -> SequentialPlan:
        return SequentialPlan([self.instance(step) for step in steps], self._problem.environment)

    def instance(self, step: str) -> ActionInstance:
        action, *arguments = map(self._writer.names.original, step[1:-1].split())
        return ActionInstance(self._actions[action], [self._objects[name] for name in arguments])

    def _domain(self, declarations: list[tuple[bool, str]], actions: list[str]) -> str:
        """Comes last, when it is known which types and functions the rest has used."""
        writer = self._writer
        objects = {self._name("object", it.name): it.type for it in self._problem.all_objects}
        constants = [f"{name} - {writer.type(of)}" for name, of in objects.items()]
        functions = ["(total-cost)"] if self._has_costs else []
        functions += [text for is_predicate, text in declarations if not is_predicate]
        if self._guards.use_rank:
            functions.append(f"({RANK} ?o - object)")
            self.values += [f"(= ({RANK} {name}) {rank})" for rank, name in enumerate(objects)]
        parts = [
            f"(:requirements {_REQUIREMENTS})",
            form(":types", writer.types()),
            form(":constants", constants),
            form(":predicates", [text for is_predicate, text in declarations if is_predicate]),
            form(":functions", functions),
        ]
        return "\n".join(["(define (domain up)", *parts, *actions, ")"])

    def _declarations(self) -> Iterator[tuple[bool, str]]:
        """Of each fluent, after whether it is a predicate."""
        for fluent in self._problem.fluents:
            if fluent.type.is_user_type():
                raise unsupported("fluents whose values are objects")
            parameters = self._writer.typed(fluent.signature)
            yield fluent.type.is_bool_type(), self._atom(fluent, parameters)

    def _action(self, action: Action) -> str:
        if not isinstance(action, InstantaneousAction) or action.simulated_effect is not None:
            raise unsupported(f"the action {action.name}, which is durative or simulated")
        writer = self._writer
        needs = [*map(writer.text, action.preconditions), *writer.no_conflicts(action.effects)]
        needs += self._guards.of_action(action)
        effects = [text for effect in action.effects for text in writer.effects(effect)]
        if self.metric is not None and self._has_costs:
            cost = self.metric.get_action_cost(action)
            if cost is not None:
                effects.append(f"(increase (total-cost) {writer.text(cost, is_cost=True)})")
        return (
            f"(:action {self._name('action', action.name)}"
            f" :parameters ({' '.join(writer.typed(action.parameters))})\n"
            f" :precondition {form('and', needs)}\n :effect {form('and', effects)})"
        )

    def _read_initial_state(self) -> None:
        problem, state = self._problem, {}
        for fluent, default in problem.fluents_defaults.items():
            if not default.is_false():
                domains = [problem.objects(parameter.type) for parameter in fluent.signature]
                names = [[self._name("object", it.name) for it in objects] for objects in domains]
                state.update(
                    {self._atom(fluent, row): (fluent, default) for row in product(*names)}
                )
        for atom, value in problem.explicit_initial_values.items():
            # unified-planning lists every false atom once anything has asked for the state.
            if not value.is_false() or self._is_true_by_default(atom):
                state[self._writer.text(atom)] = atom.fluent(), value
        for text, (fluent, value) in state.items():
            if value.is_true():
                self.facts.append(text)
            elif not value.is_false():
                is_cost = value.is_real_constant() and fluent in self._only_in_costs
                self.values.append(f"(= {text} {number(value.constant_value(), is_cost=is_cost)})")

    def _is_true_by_default(self, atom: FNode) -> bool:
        default = self._problem.fluents_defaults.get(atom.fluent())
        return default is not None and bool(default.is_true())

    @cached_property
    def _only_in_costs(self) -> set[Fluent]:
        return set(self._problem.get_unused_fluents())

    def _constraint(self, node: FNode) -> str:
        # unified-planning simplifies a constraint as it is added.
        text = self._writer.text(node)
        return f"(always {text})" if node.is_bool_constant() else text

    def _bounds(self) -> Iterator[str]:
        """An undefined value is within any bounds, hence the negations."""
        changed = {
            effect.fluent.fluent()
            for action in self._problem.actions
            for effect in action.effects
            if not effect.value.type.is_bool_type()
        }
        for fluent in filter(changed.__contains__, self._problem.fluents):
            atom = self._atom(fluent, map(self._writer.variable, fluent.signature))
            for beyond, bound in ("<", fluent.type.lower_bound), (">", fluent.type.upper_bound):
                if bound is not None:
                    rule = f"(always (not ({beyond} {atom} {number(bound)})))"
                    yield self._writer.quantified("forall", fluent.signature, rule)

    def _objective(self) -> str:
        metric, text = self.metric, self._writer.text
        if metric is None or metric.is_minimize_sequential_plan_length():
            return ""
        if metric.is_minimize_action_costs():
            return "(:metric minimize (total-cost))"
        if metric.is_minimize_expression_on_final_state():
            return f"(:metric minimize {text(metric.expression, is_cost=True)})"
        if metric.is_maximize_expression_on_final_state():
            return f"(:metric maximize {text(metric.expression, is_cost=True)})"
        if not metric.is_oversubscription():
            raise unsupported(f"the metric {metric}")
        gains = ["0", "0"]
        for index, (goal, gain) in enumerate(metric.goals.items()):
            self.preferences.append(f"(preference p{index} {text(goal)})")
            gains.append(f"(* {number(gain, is_cost=True)} (- 1 (is-violated p{index})))")
        return f"(:metric maximize {form('+', gains)})"

    def _atom(self, fluent: Fluent, arguments: Iterable[str]) -> str:
        return form(self._name("fluent", fluent.name), arguments)


def _refuse_the_unsupported(problem: AbstractProblem) -> None:
    """An engine that is chosen by name gets any problem, with no more than a warning."""
    if not isinstance(problem, Problem) or isinstance(
        problem, ContingentProblem | HierarchicalProblem
    ):
        raise unsupported(f"a {type(problem).__name__}")
    if problem.timed_effects or problem.timed_goals or problem.processes or problem.events:
        raise unsupported("timed effects, timed goals, processes and events")
    if len(problem.quality_metrics) > 1:
        raise unsupported("more than one quality metric")

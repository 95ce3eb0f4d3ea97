"""Conditions under which unified-planning's simulator does not fail where PDDL would go on.

To PDDL a comparison with an undefined value is false, while the simulator fails on reading one. It
evaluates every operand of a connective, but stops a quantifier at the first object that decides it.
It first grounds an action that has parameters, and simplifies its conditions by the static fluents.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from math import prod

from unified_planning.model import Fluent, FNode, InstantaneousAction, Problem, Variable

from shakey.up.expressions import Writer, flattened, form

RANK = "object-rank"
"""A function that gives the order in which the simulator tries objects."""


class Guards:
    """Each method yields conjuncts, and none for what is sure to have a value."""

    def __init__(self, problem: Problem, writer: Writer) -> None:
        self._problem, self._writer = problem, writer
        self._partial = set(_partly_undefined(problem))
        self.use_rank = False

    def of_action(self, action: InstantaneousAction) -> Iterator[str]:
        simplified = bool(action.parameters)
        if simplified:
            yield from self._can_be_grounded(action)
        for precondition in action.preconditions:
            yield from self._required(precondition, simplified=simplified)
        for effect in action.effects:
            guards = list(self._defined(effect.condition, simplified=simplified))
            # An undefined number in an effect stops the action in PDDL too.
            if effect.value.type.is_bool_type():
                for guard in self._defined(effect.value, simplified=False):
                    guards.append(form("imply", [self._writer.text(effect.condition), guard]))
            yield from self._for_all(effect.forall, guards)

    def of_goal(self) -> Iterator[str]:
        for goal in self._problem.goals:
            yield from self._required(goal, simplified=False)

    def of_invariants(self) -> Iterator[str]:
        for invariant in self._problem.state_invariants:
            for guard in self._all_defined(invariant):
                yield f"(always {guard})"

    def _can_be_grounded(self, action: InstantaneousAction) -> Iterator[str]:
        """Two sure assignments to one fluent must be the same expression, not merely equal."""
        numeric = [it for it in action.effects if not it.value.type.is_bool_type()]
        for a, b in combinations([it for it in numeric if it.is_assignment()], 2):
            are_numbers = a.value.is_constant() and b.value.is_constant()
            if are_numbers or a.fluent.fluent() != b.fluent.fluent():
                continue
            sure = [self._simplifies_to(True, it.condition) or "(or)" for it in (a, b)]
            meet = form("and", [*sure, self._same(a.fluent, b.fluent)])
            yield form("imply", [meet, self._same(a.value, b.value)])

    def _same(self, a: FNode, b: FNode) -> str:
        """When the parameters turn both into one expression."""
        if a == b:
            return "(and)"
        if all(it.is_parameter_exp() or it.is_object_exp() for it in (a, b)):
            return form("=", map(self._writer.text, (a, b)))
        are_alike = a.node_type is b.node_type and len(a.args) == len(b.args) > 0
        if not are_alike or (a.is_fluent_exp() and a.fluent() != b.fluent()):
            return "(or)"
        return form("and", map(self._same, a.args, b.args))

    def _required(self, node: FNode, *, simplified: bool) -> Iterator[str]:
        """For a condition that has to hold, which a comparison does only if it has values."""
        if not self._at_risk(node):
            return
        if node.is_and():
            for part in flattened(node):
                yield from self._required(part, simplified=simplified)
        elif node.is_forall():
            guards = self._required(node.arg(0), simplified=simplified)
            yield from self._for_all(node.variables(), guards)
        elif not _is_atomic(node):
            yield from self._defined(node, simplified=simplified)

    def _defined(self, node: FNode, *, simplified: bool) -> Iterator[str]:
        if not self._at_risk(node):
            return
        if _is_atomic(node):
            yield from self._all_defined(node)
        elif node.is_forall() or node.is_exists():
            yield self._defined_until_decided(node, simplified=simplified)
        else:
            guards = [
                it for part in _operands(node) for it in self._defined(part, simplified=simplified)
            ]
            if simplified and (constant := self._simplifies_to(not node.is_and(), node)):
                yield form("or", [constant, form("and", guards)])
            else:
                yield from guards

    def _defined_until_decided(self, node: FNode, *, simplified: bool) -> str:
        self.use_rank = True
        writer, make = self._writer, node.environment.expression_manager
        (variable, *others), body = node.variables(), node.arg(0)
        if others:
            body = (make.Forall if node.is_forall() else make.Exists)(body, *others)
        earlier = Variable(f"{variable.name}'", variable.type, node.environment)
        decides = (make.Not(body) if node.is_forall() else body).substitute({variable: earlier})
        before = form("<", [form(RANK, [writer.variable(it)]) for it in (earlier, variable)])
        decided = writer.quantified(
            "exists", [earlier], form("and", [before, writer.text(decides)])
        )
        defined = form("and", self._defined(body, simplified=simplified))
        return writer.quantified("forall", [variable], form("or", [defined, decided]))

    def _all_defined(self, node: FNode) -> Iterator[str]:
        if not self._at_risk(node):
            return
        if node.is_fluent_exp():
            yield form("=", [self._writer.text(node)] * 2)
        elif node.is_forall() or node.is_exists():
            yield from self._for_all(node.variables(), self._all_defined(node.arg(0)))
        else:
            yield from dict.fromkeys(
                it for part in _operands(node) for it in self._all_defined(part)
            )

    def _simplifies_to(self, value: bool, node: FNode) -> str | None:
        """When the parameters and static fluents alone give `node` this value, if they can."""
        if node.is_not():
            return self._simplifies_to(not value, node.arg(0))
        if node.is_forall() or node.is_exists():
            return self._simplifies_to(value, node.arg(0))
        if node.is_and() or node.is_or() or node.is_implies():
            cases = [
                self._simplifies_to(value != (node.is_implies() and index == 0), part)
                for index, part in enumerate(_operands(node))
            ]
            possible = [it for it in cases if it]
            if value != node.is_and():
                return form("or", possible) if possible else None
            return form("and", possible) if all(cases) else None
        variables = node.environment.free_vars_oracle.get_free_variables(node)
        if variables or not _fluents(node) <= self._static:
            return None
        text = self._writer.text(node)
        return form("and", [text if value else f"(not {text})", *self._all_defined(node)])

    def _for_all(self, variables: Sequence[Variable], guards: Iterable[str]) -> Iterator[str]:
        return (self._writer.quantified("forall", variables, guard) for guard in guards)

    def _at_risk(self, node: FNode) -> bool:
        return bool(self._partial and self._partial & _fluents(node))

    @cached_property
    def _static(self) -> set[Fluent]:
        return set(self._problem.get_static_fluents())


def _partly_undefined(problem: Problem) -> Iterator[Fluent]:
    numeric = [it for it in problem.fluents if not it.type.is_bool_type()]
    if without_default := [it for it in numeric if it not in problem.fluents_defaults]:
        given = Counter(atom.fluent() for atom in problem.explicit_initial_values)
        for fluent in without_default:
            if given[fluent] < prod(len([*problem.objects(it.type)]) for it in fluent.signature):
                yield fluent


def _fluents(node: FNode) -> set[Fluent]:
    return {atom.fluent() for atom in node.environment.free_vars_extractor.get(node)}


def _is_atomic(node: FNode) -> bool:
    return bool(node.is_le() or node.is_lt() or node.is_equals())


def _operands(node: FNode) -> Iterable[FNode]:
    is_chain = node.is_and() or node.is_or() or node.is_plus() or node.is_times()
    return flattened(node) if is_chain else list(node.args)

"""Expressions and effects of unified-planning, as PDDL text."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement

from unified_planning.exceptions import UPUnsupportedProblemTypeError
from unified_planning.model import Effect, FNode, OperatorKind, Parameter, Type, Variable

from shakey.up.names import Names

_ASSOCIATIVE = {
    OperatorKind.AND: "and",
    OperatorKind.OR: "or",
    OperatorKind.PLUS: "+",
    OperatorKind.TIMES: "*",
}
_OPERATORS = {
    OperatorKind.NOT: "not",
    OperatorKind.IMPLIES: "imply",
    OperatorKind.MINUS: "-",
    OperatorKind.DIV: "/",
    OperatorKind.LE: "<=",
    OperatorKind.LT: "<",
    OperatorKind.EQUALS: "=",
    OperatorKind.ALWAYS: "always",
    OperatorKind.SOMETIME: "sometime",
    OperatorKind.SOMETIME_BEFORE: "sometime-before",
    OperatorKind.SOMETIME_AFTER: "sometime-after",
    OperatorKind.AT_MOST_ONCE: "at-most-once",
}


def form(head: str, parts: Iterable[str]) -> str:
    return f"({' '.join([head, *parts])})"


def number(value: int | Fraction, *, is_cost: bool = False) -> str:
    """Exact, since unified-planning's validator is, even for the binary fraction that 0.1 is.

    A cost cannot make a plan invalid, and its 55 digits would rule out a proof of optimality. So
    there a float stands for the nearest decimal of 15 digits.
    """
    if value.denominator == 1:
        return str(value.numerator)
    decimal = f"{float(value):.15g}"
    if Fraction(decimal) == value or (is_cost and float(value) == value):
        return decimal
    return f"(/ {value.numerator} {value.denominator})"


def unsupported(what: str) -> UPUnsupportedProblemTypeError:
    return UPUnsupportedProblemTypeError(f"shakey does not support {what}")


class Writer:
    """Writes the parts of one problem, and keeps their names."""

    def __init__(self) -> None:
        self.names = Names()
        self._parents: dict[str, str] = {}

    def type(self, of: Type) -> str:
        if not of.is_user_type():
            raise unsupported(f"parameters of the type {of}")
        name = self.names.of("type", of.name)
        if name not in self._parents:
            self._parents[name] = self.type(of.father) if of.father else "object"
        return name

    def types(self) -> list[str]:
        """Those written so far. A problem's own list lacks any that only a quantifier has."""
        return [f"{name} - {parent}" for name, parent in self._parents.items()]

    def variable(self, it: Parameter | Variable) -> str:
        return "?" + self.names.of((it.__class__, it.type), it.name)

    def typed(self, variables: Iterable[Parameter | Variable]) -> list[str]:
        return [f"{self.variable(it)} - {self.type(it.type)}" for it in variables]

    def quantified(self, head: str, variables: Sequence[Parameter | Variable], body: str) -> str:
        return f"({head} ({' '.join(self.typed(variables))}) {body})" if variables else body

    def text(self, node: FNode, *, is_cost: bool = False) -> str:
        kind = node.node_type
        if kind is OperatorKind.PARAM_EXP:
            return self.variable(node.parameter())
        if kind is OperatorKind.OBJECT_EXP:
            return self.names.of("object", node.object().name)
        if kind is OperatorKind.VARIABLE_EXP:
            return self.variable(node.variable())
        if kind is OperatorKind.BOOL_CONSTANT:
            return "(and)" if node.is_true() else "(or)"
        if kind is OperatorKind.INT_CONSTANT or kind is OperatorKind.REAL_CONSTANT:
            return number(node.constant_value(), is_cost=is_cost)
        operands = flattened(node) if kind in _ASSOCIATIVE else node.args
        parts = [self.text(operand, is_cost=is_cost) for operand in operands]
        if kind is OperatorKind.FLUENT_EXP:
            return form(self.names.of("fluent", node.fluent().name), parts)
        if kind is OperatorKind.IFF:
            return form("and", [form("imply", parts), form("imply", parts[::-1])])
        if kind is OperatorKind.FORALL or kind is OperatorKind.EXISTS:
            return self.quantified(kind.name.lower(), node.variables(), parts[0])
        head = _ASSOCIATIVE.get(kind) or _OPERATORS.get(kind)
        if head is None:
            raise unsupported(f"the expression {node}")
        return form(head, parts)

    def effects(self, effect: Effect) -> Iterator[str]:
        fluent, value = self.text(effect.fluent), self.text(effect.value)
        cases: list[tuple[list[str], str]]
        if not effect.fluent.fluent().type.is_bool_type():
            cases = [([], form(effect.kind.name.lower(), [fluent, value]))]
        elif effect.value.is_bool_constant():
            cases = [([], fluent if effect.value.is_true() else f"(not {fluent})")]
        else:
            cases = [([value], fluent), ([f"(not {value})"], f"(not {fluent})")]
        for conditions, change in cases:
            if effect.is_conditional():
                conditions.append(self.text(effect.condition))
            text = f"(when {form('and', conditions)} {change})" if conditions else change
            yield self.quantified("forall", effect.forall, text)

    def no_conflicts(self, effects: Iterable[Effect]) -> Iterator[str]:
        """Preconditions that keep an assignment from meeting another change of its fluent.

        unified-planning then takes the action for inapplicable, while PDDL applies both.
        """
        numeric = [it for it in effects if not it.fluent.fluent().type.is_bool_type()]
        for first, second in combinations_with_replacement(numeric, 2):
            if _may_conflict(first, second):
                yield self._no_conflict(first, second)

    def _no_conflict(self, first: Effect, second: Effect) -> str:
        environment = first.environment
        twins = {it: Variable(f"{it.name}'", it.type, environment) for it in second.forall}
        condition, fluent, value = (
            node.substitute(twins) for node in (second.condition, second.fluent, second.value)
        )
        make = environment.expression_manager
        clash = [first.condition, condition, *map(make.Equals, first.fluent.args, fluent.args)]
        if first.is_assignment() and second.is_assignment():
            clash.append(make.Not(make.Equals(first.value, value)))
        body = self.text(make.Not(make.And(clash)))
        return self.quantified("forall", [*first.forall, *twins.values()], body)


def _may_conflict(first: Effect, second: Effect) -> bool:
    if first.fluent.fluent() != second.fluent.fluent():
        return False
    if first is second:
        targets = {it.variable() for it in first.fluent.args if it.is_variable_exp()}
        return bool(first.is_assignment() and not targets.issuperset(first.forall))
    pairs = zip(first.fluent.args, second.fluent.args, strict=True)
    are_apart = any(a.is_object_exp() and b.is_object_exp() and a != b for a, b in pairs)
    return bool(first.is_assignment() or second.is_assignment()) and not are_apart


def flattened(node: FNode) -> Iterator[FNode]:
    """Python's `sum` and `&` build chains that are too deep for recursion."""
    pending = [node]
    while pending:
        part = pending.pop()
        if part.node_type is node.node_type:
            pending.extend(reversed(part.args))
        else:
            yield part

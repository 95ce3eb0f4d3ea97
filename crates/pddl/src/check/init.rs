//! `:init`.
//!
//! Nearly all of a large problem is flat facts and values. Those are split into words and looked
//! up directly. Whatever fails to resolve that way is parsed in full, which finds the reason.

use hashbrown::hash_table::Entry;

use super::expressions::{Fluent, function_name};
use super::misplaced::Place;
use super::*;

/// The atoms listed under `not`, with their places.
type Denials = FxHashMap<PredicateId, FxHashMap<Vec<ObjectId>, Span>>;

impl Checker<'_> {
    pub(super) fn init(&mut self, problem: &Definition) -> Result<(), Stop> {
        let mut denials = Denials::default();
        let mut objects = Vec::new();
        for section in problem.sections(Kind::Init) {
            let windows =
                section.conjunct_windows(self.sources).unwrap_or_else(|| section.windows());
            self.each_item(Rule::init, windows, |this, item| {
                let added = match item.rule() {
                    Rule::flat_fact => this.flat_fact(item, &mut objects),
                    Rule::flat_value => this.flat_value(item, &mut objects),
                    _ => return this.fact(item, &mut denials),
                };
                if added.is_none() {
                    this.fact(item.reparse(Rule::one_fact).root().head(), &mut denials);
                }
            })?;
        }
        self.contradictions(&denials)?;
        self.model.values.indices().try_for_each(|function| self.merge_values(function))
    }

    fn flat_fact(&mut self, node: Node, objects: &mut Vec<ObjectId>) -> Option<()> {
        let id = self
            .flat_atom(node, objects)
            .filter(|&id| self.model.predicates[id].stratum.is_none())?;
        self.model.init[id].push(objects, node.span());
        Some(())
    }

    /// The predicate of a `flat_fact`, if it is a right atom. Its arguments fill `objects`.
    #[inline]
    pub(super) fn flat_atom(&self, node: Node, objects: &mut Vec<ObjectId>) -> Option<PredicateId> {
        let text = node.text();
        let mut words = text[1..text.len() - 1].split_ascii_whitespace();
        let id = *self.predicate_ids.get(words.next()?)?;
        self.flat_arguments(words, &self.model.predicates[id].parameters, objects)?;
        Some(id)
    }

    fn flat_value(&mut self, node: Node, objects: &mut Vec<ObjectId>) -> Option<()> {
        let text = node.text();
        let (_, rest) = text[1..text.len() - 1].split_once('(')?;
        let (term, number) = rest.split_once(')')?;
        let mut words = term.split_ascii_whitespace();
        let id = *self.function_ids.get(words.next()?)?;
        self.flat_arguments(words, &self.model.functions[id].parameters, objects)?;
        self.model.values[id].numbers.push(Number::parse(number.trim_ascii())?);
        self.model.values[id].arguments.push(objects, node.span());
        Some(())
    }

    /// Fills `objects`, if `words` name objects that suit `parameters`.
    #[inline]
    fn flat_arguments<'t>(
        &self,
        mut words: impl Iterator<Item = &'t str>,
        parameters: &[Variable],
        objects: &mut Vec<ObjectId>,
    ) -> Option<()> {
        objects.clear();
        for parameter in parameters {
            let object = self.object(words.next()?)?;
            objects.push(self.sorts.has(object, &parameter.types).then_some(object)?);
        }
        words.next().is_none().then_some(())
    }

    fn fact(&mut self, node: Node, denials: &mut Denials) {
        match node.rule() {
            Rule::atom | Rule::compound => {
                if let Some(atom) = self.basic_atom(node, Place::Init) {
                    self.model.init[atom.predicate].push(&ground(&atom.terms), atom.span);
                }
            }
            Rule::denial => {
                if let Some(atom) = self.negated_atom(node, Place::Init) {
                    denials
                        .entry(atom.predicate)
                        .or_default()
                        .insert(ground(&atom.terms), node.span());
                }
            }
            Rule::all_facts => node.children().for_each(|child| self.fact(child, denials)),
            Rule::value => _ = self.value(node),
            _ => self.not_a_list(node, "a fact"),
        }
    }

    fn value(&mut self, node: Node) -> Option<()> {
        let [term, number] = self.operands(node, "(= (FUNCTION ...) NUMBER)")?;
        // Some generators spell out that each object equals itself.
        let is_identity = term.text() == number.text() && self.object(term.text()).is_some();
        if is_identity || self.costs.has_object_fluents {
            return None;
        }
        if matches!(number.rule(), Rule::number | Rule::arithmetic)
            && self.is_undeclared_value(term)
        {
            return None;
        }
        let fluent = self.fluent(term)?;
        let number = self.constant(number)?;
        match fluent {
            Fluent::Function(function, terms) => {
                self.model.values[function].arguments.push(&ground(&terms), node.span());
                self.model.values[function].numbers.push(number);
            }
            Fluent::TotalCost => {
                let first = *self.costs.initial.get_or_insert((number, node.span()));
                if first.0 != number {
                    self.report.add(two_values("(total-cost)", (number, node.span()), first));
                }
            }
        }
        Some(())
    }

    /// Reports a value for an undeclared function, and says if it is one.
    fn is_undeclared_value(&mut self, term: Node) -> bool {
        let Some(name) = function_name(term) else { return false };
        if self.function_ids.contains_key(name.text())
            || name.text() == costs::TOTAL_COST
            || (self.is_function(name.text()) && term.children().count() <= 1)
        {
            return false;
        }
        if self.report.is_old("value", name.text()) {
            return true;
        }
        // Nothing reads it, so it is harmless unless it was meant for a function that is read.
        let arity = term.children().skip(1).count();
        let read = self.costs.read.iter().map(|&function| &self.model.functions[function]);
        let alike = read.filter(|function| function.parameters.len() == arity);
        self.costs.undeclared += 1;
        let is_slip = self.predicate_ids.contains_key(name.text())
            || (self.costs.undeclared <= MOST_PROOFREAD
                && did_you_mean(name.text(), alike.map(|function| &*function.name)).is_some());
        self.report.silence("value", name.text());
        if (is_slip || self.report.takes_warnings()) && !self.report.is_old("function", name.text())
        {
            let severity = if is_slip { Severity::Error } else { Severity::Warning };
            let mut finding = Diagnostic { severity, ..self.undeclared_function(name) };
            if !is_slip {
                finding.labels[0].1 = "nothing reads it, so its values are ignored".into();
            }
            self.report.add(finding);
        }
        true
    }

    /// Reports each fact that is listed both as true and as false.
    fn contradictions(&mut self, denials: &Denials) -> Result<(), Stop> {
        for (predicate, facts) in self.model.init.iter_enumerated() {
            let Some(denied) = denials.get(&predicate) else { continue };
            for (objects, &span) in facts.iter().zip(&facts.spans) {
                self.budget.tick(30)?;
                if let Some(&denial) = denied.get(objects).filter(|_| !self.report.is_full()) {
                    let fact = self.model.atom_text(predicate, objects);
                    let message =
                        format!("{} is both true and false in the initial state", Quoted(&fact));
                    let error = Diagnostic::error("contradictory-init", message);
                    self.report.add(error.label(denial, "false here").label(span, "true here"));
                }
            }
        }
        Ok(())
    }

    /// Keeps one value for each tuple, and reports any other that differs from it.
    fn merge_values(&mut self, function: FunctionId) -> Result<(), Stop> {
        let Values { arguments, mut numbers } = std::mem::take(&mut self.model.values[function]);
        let Tuples { arity, mut objects, mut spans } = arguments;
        self.budget.reserve(numbers.len() * size_of::<u64>())?;
        let mut rows = HashTable::<u32>::with_capacity(numbers.len());
        let mut kept = 0;
        for row in 0..numbers.len() {
            self.budget.tick(50)?;
            let tuple = |row: usize| &objects[row * arity..][..arity];
            let is_same = |&other: &u32| tuple(other as usize) == tuple(row);
            match rows.entry(hash(tuple(row)), is_same, |&other| hash(tuple(other as usize))) {
                Entry::Vacant(slot) => {
                    slot.insert(kept as u32);
                    objects.copy_within(row * arity..(row + 1) * arity, kept * arity);
                    (numbers[kept], spans[kept]) = (numbers[row], spans[row]);
                    kept += 1;
                }
                Entry::Occupied(first) => {
                    let [again, first] =
                        [row, *first.get() as usize].map(|at| (numbers[at], spans[at]));
                    if again.0 != first.0 && !self.report.is_full() {
                        let term = self.model.function_text(function, tuple(row));
                        self.report.add(two_values(&term, again, first));
                    }
                }
            }
        }
        objects.truncate(kept * arity);
        spans.truncate(kept);
        numbers.truncate(kept);
        self.model.values[function] =
            Values { arguments: Tuples { arity, objects, spans }, numbers };
        Ok(())
    }
}

/// The objects among `terms`; outside a formula there are no variables.
fn ground(terms: &[Term]) -> Vec<ObjectId> {
    terms.iter().filter_map(|term| term.object()).collect()
}

fn two_values(term: &str, again: (Number, Span), first: (Number, Span)) -> Diagnostic {
    let message = format!("{} is given two values, {} and {}", Quoted(term), first.0, again.0);
    Diagnostic::error("contradictory-init", message)
        .label(again.1, "the second value")
        .label(first.1, "the first")
}

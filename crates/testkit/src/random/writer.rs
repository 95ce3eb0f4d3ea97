//! Writes random, well-typed PDDL over a [`Vocabulary`].

use fastrand::Rng;
use itertools::Itertools;

use super::metric::METER;
use super::vocabulary::{Group, HIERARCHY, OBJECT, Symbol, Term, Type, Vocabulary};
use super::{Features, chance, list, pick};

const MAX_PARAMETERS: usize = 3;

pub struct Writer<'a> {
    pub rng: &'a mut Rng,
    pub vocabulary: &'a Vocabulary,
    pub features: Features,
    /// The variables in scope.
    pub scope: Vec<Term>,
    /// The stratum of the rule being written; past the last one elsewhere.
    stratum: usize,
    /// The names of the preferences written so far.
    pub preferences: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(rng: &'a mut Rng, vocabulary: &'a Vocabulary, features: Features) -> Self {
        let stratum = vocabulary.strata.len();
        Self { rng, vocabulary, features, scope: Vec::new(), stratum, preferences: Vec::new() }
    }

    pub fn domain(&mut self) -> String {
        let vocabulary @ Vocabulary { constants, strata, functions, fluents, .. } = self.vocabulary;
        let mut sections = vec!["(:requirements :adl :derived-predicates :action-costs)".into()];
        sections.extend(self.features.typing.then(|| HIERARCHY.into()));
        sections.extend(self.features.constants.then(|| list(":constants", self.typed(constants))));
        let predicates = vocabulary.basic().chain(strata.iter().flatten());
        sections.push(list(":predicates", predicates.map(|symbol| self.declaration(symbol))));
        let mut numbers =
            functions.iter().chain(fluents).map(|f| self.declaration(f)).collect_vec();
        numbers.extend(self.features.costs.then(|| "(total-cost)".into()));
        numbers.extend(self.has_meter().then(|| METER.into()));
        sections.extend((!numbers.is_empty()).then(|| list(":functions", numbers)));
        for (stratum, heads) in strata.iter().enumerate() {
            self.stratum = stratum;
            for head in heads {
                sections.extend((0..self.rng.usize(1..=2)).map(|_| self.rule(head)));
            }
        }
        self.stratum = strata.len();
        sections.extend((0..self.rng.usize(3..=6)).map(|index| self.action(index)));
        if self.features.constraints && chance(self.rng, 15) {
            self.scope.clear();
            sections.push(list(":constraints", [self.trajectory(&[])]));
        }
        format!("(define (domain random)\n  {})\n", sections.join("\n  "))
    }

    pub fn init(&mut self) -> String {
        let vocabulary @ Vocabulary { groups, flags, statics, functions, fluents, .. } =
            self.vocabulary;
        let ground = |symbol: &'a Symbol| {
            vocabulary.tuples(&symbol.parameters).into_iter().map(|tuple| list(&symbol.name, tuple))
        };
        let mut facts = Vec::new();
        for Group { owner, members } in groups {
            for owner in vocabulary.tuples(owner.as_slice()) {
                let atoms = members.iter().flat_map(|member| {
                    let places = vocabulary.tuples(&member.parameters[owner.len()..]);
                    places.into_iter().map(|place| list(&member.name, owner.iter().chain(&place)))
                });
                let tokens = if chance(self.rng, 92) { 1 } else { *pick(self.rng, &[0, 2]) };
                facts.extend(self.rng.choose_multiple(atoms, tokens));
            }
        }
        facts.extend(flags.iter().flat_map(ground).filter(|_| chance(self.rng, 30)));
        facts.extend(statics.iter().flat_map(ground).filter(|_| chance(self.rng, 65)));
        let Features { cost_functions, undefined_values, .. } = self.features;
        for term in functions.iter().flat_map(ground) {
            if chance(self.rng, 85) || !(cost_functions || undefined_values) {
                facts.push(list("=", [term, self.number()]));
            }
        }
        for term in fluents.iter().flat_map(ground) {
            if !undefined_values || chance(self.rng, 75) {
                facts.push(list("=", [term, self.level()]));
            }
        }
        facts.extend(self.has_meter().then(|| list("=", [METER.into(), self.number()])));
        facts.extend(self.features.costs.then(|| "(= (total-cost) 0)".into()));
        list(":init", facts)
    }

    /// The conjunction of `literals`, sometimes with a random condition.
    pub fn goal(&mut self, mut literals: Vec<String>, changes: &[String]) -> String {
        self.scope = self.vocabulary.objects.clone();
        if literals.is_empty() || chance(self.rng, 20) {
            literals.push(self.condition(2, true));
        }
        if self.features.disjunction && chance(self.rng, 25) {
            literals[0] = list("or", [&literals[0], &self.condition(2, true)]);
        }
        if self.features.goal_preferences {
            literals.truncate(self.rng.usize(..=literals.len()));
            literals.extend((0..self.rng.usize(1..=3)).map(|_| self.soft_condition(changes)));
        }
        list("and", literals)
    }

    pub fn problem(&self, sections: &[String]) -> String {
        let objects = list(":objects", self.typed(&self.vocabulary.objects));
        format!(
            "(define (problem random) (:domain random)\n  {objects}\n  {})\n",
            sections.join("\n  ")
        )
    }

    fn rule(&mut self, head: &Symbol) -> String {
        self.scope = parameters(head);
        let head_text = self.declaration(head);
        let recursive = !head.parameters.is_empty() && chance(self.rng, 30);
        let body = if recursive && self.features.quantifiers {
            self.quantified("exists", head.parameters[0], |this| {
                let others = this.scope[1..].iter().map(|term| &term.name);
                let mut arguments = others.collect_vec();
                arguments.rotate_right(1);
                let recursion = list(&head.name, arguments);
                list("and", [recursion, this.condition(0, true)])
            })
        } else {
            self.condition(2, true)
        };
        list(":derived", [head_text, body])
    }

    fn action(&mut self, index: usize) -> String {
        self.scope.clear();
        let (mut conditions, mut effects) = (Vec::new(), Vec::new());
        for _ in 0..*pick(self.rng, &[0, 1, 1, 1, 1, 2]) {
            self.token_move(&mut conditions, &mut effects);
        }
        if self.scope.len() < 2 && chance(self.rng, 60) {
            let ty = Type::random(self.rng, self.features);
            self.variable(ty);
        }
        conditions.extend((0..*pick(self.rng, &[0, 1, 1, 2])).map(|_| self.condition(2, true)));
        let extras = self.rng.usize(usize::from(effects.is_empty())..=2);
        effects.extend((0..extras).map(|_| self.effect(2)));
        if self.features.costs {
            effects.extend((0..*pick(self.rng, &[0, 1, 1, 1, 1, 2])).map(|_| self.cost()));
        }
        if self.features.numeric_fluents {
            for _ in 0..*pick(self.rng, &[0, 1, 1, 1, 2]) {
                self.bounded_update(&mut conditions, &mut effects);
            }
        }
        effects.extend(self.charge());
        if self.features.precondition_preferences && (index == 0 || chance(self.rng, 50)) {
            conditions.push(self.soft_condition(&[]));
        }
        self.rng.shuffle(&mut conditions);
        self.rng.shuffle(&mut effects);
        format!(
            "(:action act{index} :parameters ({})\n    :precondition {}\n    :effect {})",
            self.typed(&self.scope).join(" "),
            list("and", conditions),
            list("and", effects)
        )
    }

    /// Moves a group's token from one atom to another; now and then in a way that may copy it.
    fn token_move(&mut self, conditions: &mut Vec<String>, effects: &mut Vec<String>) {
        let group = pick(self.rng, &self.vocabulary.groups);
        let owner = group.owner.map(|ty| self.parameter(ty));
        let [from, to] = [(); 2].map(|()| self.member(group, owner.as_ref()));
        let delete = list("not", [&from]);
        if self.features.is_uncertain() && chance(self.rng, 55) {
            let astray = self.member(group, owner.as_ref());
            effects.extend(self.uncertain_move(delete, to, astray));
            return conditions.push(from);
        }
        let conditional = self.features.conditional_effects;
        match self.rng.u8(..40) {
            0 => return effects.extend([delete, to]),
            1 => effects.push(to),
            2 => effects.extend([delete, to, self.member(group, owner.as_ref())]),
            3 if conditional => effects.extend([self.when(delete), to]),
            4 if conditional => effects.extend([delete, self.when(to)]),
            5..10 if conditional => {
                return effects.push(list("when", [from, list("and", [delete, to])]));
            }
            _ => effects.extend([delete, to]),
        }
        conditions.push(from);
    }

    fn member(&mut self, group: &Group, owner: Option<&String>) -> String {
        let member = pick(self.rng, &group.members);
        let places = member.parameters[usize::from(owner.is_some())..].iter();
        list(&member.name, owner.cloned().into_iter().chain(places.map(|&ty| self.parameter(ty))))
    }

    pub fn effect(&mut self, depth: u8) -> String {
        let Features { costs, conditional_costs, .. } = self.features;
        let inner = |this: &mut Self, depth| {
            let mut parts = vec![this.effect(depth)];
            parts.extend((costs && conditional_costs && chance(this.rng, 30)).then(|| this.cost()));
            list("and", parts)
        };
        if self.features.is_uncertain() && chance(self.rng, 12 + 6 * depth) {
            let count = self.rng.usize(1..=2);
            let outcomes = (0..count).map(|_| inner(self, depth.saturating_sub(1))).collect();
            return self.choice(outcomes);
        }
        match self.rng.u8(..10) {
            0..3 if depth > 0 && self.features.conditional_effects => {
                let effect = inner(self, 0);
                self.when(effect)
            }
            3..6 if depth > 0 && self.features.universal_effects => {
                let ty = Type::random(self.rng, self.features);
                self.quantified("forall", ty, |this| inner(this, depth - 1))
            }
            _ => {
                let Vocabulary { groups, flags, .. } = self.vocabulary;
                let group = chance(self.rng, 6).then(|| pick(self.rng, groups));
                let atom = self.atom(group.map_or(flags, |group| &group.members));
                if chance(self.rng, 40) { list("not", [atom]) } else { atom }
            }
        }
    }

    pub fn when(&mut self, effect: String) -> String {
        list("when", [self.condition(1, true), effect])
    }

    fn cost(&mut self) -> String {
        let functions =
            if self.features.cost_functions { &self.vocabulary.functions[..] } else { &[] };
        let function = self.rng.choice(functions).and_then(|f| self.apply(f));
        let amount = match (function, self.rng.u8(..6)) {
            (Some(function), 0..3) => function,
            (Some(function), 3) => list(["+", "*"][self.rng.usize(..2)], [function, self.number()]),
            _ => self.number(),
        };
        list("increase (total-cost)", [amount])
    }

    pub fn number(&mut self) -> String {
        let decimal = self.features.decimal_costs && chance(self.rng, 40);
        let numbers: &[_] =
            if decimal { &["0.1", "0.2", "0.5", "2.25"] } else { &["0", "1", "1", "2", "3", "10"] };
        pick(self.rng, numbers).to_string()
    }

    /// A condition under an even (`positive`) or odd number of negations.
    pub fn condition(&mut self, depth: u8, positive: bool) -> String {
        let Features { negation, disjunction, implication, quantifiers, .. } = self.features;
        if depth == 0 {
            return self.literal(positive);
        }
        let part = |this: &mut Self, positive| this.condition(depth - 1, positive);
        match self.rng.u8(..14) {
            0 => list("and", [part(self, positive), part(self, positive)]),
            1 | 2 if disjunction => list("or", [part(self, positive), part(self, positive)]),
            3 if implication => list("imply", [part(self, !positive), part(self, positive)]),
            4 if negation => list("not", [part(self, !positive)]),
            5..8 if quantifiers => {
                let ty = Type::random(self.rng, self.features);
                let keyword = pick(self.rng, &["exists", "forall"]);
                self.quantified(keyword, ty, |this| part(this, positive))
            }
            _ => self.literal(positive),
        }
    }

    fn literal(&mut self, positive: bool) -> String {
        if self.features.numeric_fluents && chance(self.rng, 30) {
            let comparison = self.comparison();
            let is_negated = self.features.negation && chance(self.rng, 30);
            return if is_negated { list("not", [comparison]) } else { comparison };
        }
        if self.features.equality
            && chance(self.rng, 15)
            && let (Some(left), Some(right)) = (self.term(OBJECT), self.term(OBJECT))
        {
            let equal = list("=", [left, right]);
            return if chance(self.rng, 70) { list("not", [equal]) } else { equal };
        }
        let negated = self.features.negation && chance(self.rng, 30);
        // A rule may read its own stratum only positively.
        let readable = self.stratum + usize::from(positive != negated);
        let derived = self.vocabulary.strata.iter().take(readable).flatten();
        let atom = self.atom(self.vocabulary.basic().chain(derived));
        if negated { list("not", [atom]) } else { atom }
    }

    /// An atom of one of `predicates`; by preference one that uses the innermost variable.
    fn atom(&mut self, predicates: impl IntoIterator<Item = &'a Symbol>) -> String {
        let mut atoms =
            predicates.into_iter().filter_map(|symbol| self.apply(symbol)).collect_vec();
        self.rng.shuffle(&mut atoms);
        let innermost = self.scope.last().filter(|_| chance(self.rng, 60));
        atoms.sort_by_key(|atom| innermost.is_some_and(|term| atom.contains(&term.name)));
        atoms.pop().unwrap_or_else(|| format!("({})", self.vocabulary.flags[0].name))
    }

    /// `symbol` with arguments, if the scope has terms of the right types.
    pub fn apply(&mut self, symbol: &Symbol) -> Option<String> {
        let terms: Option<Vec<_>> = symbol.parameters.iter().map(|&ty| self.term(ty)).collect();
        Some(list(&symbol.name, terms?))
    }

    fn term(&mut self, ty: Type) -> Option<String> {
        let terms = self.scope.iter().chain(&self.scope).chain(&self.vocabulary.constants);
        let fitting = terms.filter(|term| term.ty.fits(ty)).collect_vec();
        self.rng.choice(fitting).map(|term| term.name.clone())
    }

    /// A term for an action: a new parameter, unless there are many already.
    fn parameter(&mut self, ty: Type) -> String {
        let reuse = self.scope.len() >= MAX_PARAMETERS || chance(self.rng, 15);
        let old = if reuse { self.term(ty) } else { None };
        old.unwrap_or_else(|| {
            let ty = ty.narrow(self.rng, self.features);
            self.variable(ty)
        })
    }

    fn variable(&mut self, ty: Type) -> String {
        let name = format!("?v{}", self.scope.len());
        self.scope.push(Term { name: name.clone(), ty });
        name
    }

    pub fn quantified(
        &mut self,
        keyword: &str,
        ty: Type,
        body: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = self.scope.len();
        self.variable(ty);
        let body = body(self);
        let bound = self.scope.split_off(outer);
        format!("({keyword} ({}) {body})", self.typed(&bound).join(" "))
    }

    fn declaration(&self, symbol: &Symbol) -> String {
        list(&symbol.name, self.typed(&parameters(symbol)))
    }

    fn typed(&self, terms: &[Term]) -> Vec<String> {
        let text = |Term { name, ty }: &Term| {
            if self.features.typing { format!("{name} - {}", ty.text) } else { name.clone() }
        };
        terms.iter().map(text).collect()
    }
}

fn parameters(symbol: &Symbol) -> Vec<Term> {
    let parameter = |(index, &ty)| Term { name: format!("?v{index}"), ty };
    symbol.parameters.iter().enumerate().map(parameter).collect()
}

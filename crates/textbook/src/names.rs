//! From ids to the model's own names.

use itertools::Itertools;
use shakey_ground::Grounding;
use shakey_pddl::{Model, ObjectId};
use shakey_task::{FactId, OpId, PathCost, Space, State};

/// A model with its grounding.
#[derive(Clone, Copy)]
pub struct Names<'a> {
    pub model: &'a Model,
    pub grounding: &'a Grounding,
}

impl Names<'_> {
    pub(crate) fn fact(&self, fact: FactId) -> String {
        self.grounding.origins.fact_name(self.model, fact)
    }

    pub(crate) fn op(&self, op: OpId) -> String {
        self.grounding.origins.operator_name(self.model, op)
    }

    /// The atoms among `facts`, in the order of declaration.
    pub(crate) fn atoms(&self, facts: impl Iterator<Item = FactId>) -> Vec<String> {
        let atoms = facts.filter_map(|fact| Some((self.grounding.origins.atom(fact)?, fact)));
        atoms.sorted().map(|(_, fact)| self.fact(fact)).collect()
    }

    pub(crate) fn state(&self, space: &Space, state: &State) -> Vec<String> {
        let mut atoms =
            self.atoms(space.task.variables.ids().map(|var| space.layout.fact(state, var)));
        atoms.extend(space.task.numeric.initial.indices().map(|fluent| {
            let registers = space.layout.registers();
            let rounded = || registers.approximate(state, fluent).to_string();
            let value =
                registers.value(state, fluent).map_or_else(rounded, shakey_ground::number_text);
            format!("(= {} {value})", self.grounding.origins.fluent_name(self.model, fluent))
        }));
        atoms
    }

    /// The metric's value after a path of this scaled cost.
    pub(crate) fn cost(&self, cost: PathCost) -> f64 {
        let value = self.grounding.value(cost);
        value.and_then(|value| value.to_string().parse().ok()).unwrap_or(f64::INFINITY)
    }

    /// Replaces `ops` by the actions that apply, in their natural order. An action with a
    /// disjunction may have several operators: one stands for all.
    pub(crate) fn applicable(&self, space: &Space, state: &State, ops: &mut Vec<OpId>) {
        space.applicable(state, ops);
        ops.sort_unstable();
        ops.dedup_by(|a, b| self.grounding.origins.is_same_step(*a, *b));
    }

    /// One action that has all of `ops` as instances.
    pub(crate) fn open_action(&self, ops: &[OpId], variables: &mut Variables) -> String {
        let steps = ops.iter().map(|&op| self.grounding.origins.step(op)).collect_vec();
        let rows = steps.iter().map(|step| &step.arguments[..]).collect_vec();
        self.generalise(&self.model.actions[steps[0].action].name, &rows, variables)
    }

    /// One literal that has all of `facts` as instances. They come from a literal grounding, and
    /// share their predicate and sign.
    pub(crate) fn open_literal(&self, facts: &[FactId], variables: &mut Variables) -> String {
        let origins = &self.grounding.origins;
        let atom = |&fact: &FactId| {
            origins.atom(fact).or_else(|| origins.atom(fact + 1)).expect("it is a literal")
        };
        let name = &self.model.predicates[atom(&facts[0]).0].name;
        let rows = facts.iter().map(|fact| atom(fact).1).collect_vec();
        let text = self.generalise(name, &rows, variables);
        if origins.atom(facts[0]).is_some() { text } else { format!("(not {text})") }
    }

    /// Names the arguments on which all rows agree, and puts variables for the others.
    fn generalise(&self, name: &str, rows: &[&[ObjectId]], variables: &mut Variables) -> String {
        let arguments = (0..rows[0].len()).map(|column| {
            let objects = rows.iter().map(|row| row[column]).collect_vec();
            match objects.iter().all_equal_value() {
                Ok(&object) => self.model.objects[object].to_string(),
                Err(_) => variables.name(objects),
            }
        });
        format!("({})", std::iter::once(name.to_owned()).chain(arguments).join(" "))
    }
}

/// The variables of one table of bindings. Arguments that agree in every row share one.
#[derive(Default)]
pub(crate) struct Variables {
    columns: Vec<Vec<ObjectId>>,
    /// Tells the variables of several tables apart.
    suffix: String,
}

impl Variables {
    pub(crate) fn numbered(table: usize) -> Self {
        Self { columns: Vec::new(), suffix: table.to_string() }
    }

    fn name(&mut self, objects: Vec<ObjectId>) -> String {
        const LETTERS: [&str; 6] = ["x", "y", "z", "u", "v", "w"];
        let index = self.columns.iter().position(|known| *known == objects).unwrap_or_else(|| {
            self.columns.push(objects);
            self.columns.len() - 1
        });
        let letters = LETTERS[index % LETTERS.len()].repeat(1 + index / LETTERS.len());
        format!("?{letters}{}", self.suffix)
    }
}

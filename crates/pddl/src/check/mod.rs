//! Resolves names and checks arities and types, lowering each section straight into the model.
//!
//! A mistake is reported and replaced by something harmless, so that one run finds every
//! independent mistake and none of their echoes. The model is then thrown away.

mod actions;
mod atoms;
mod choices;
mod conditions;
mod constraints;
mod costs;
mod effects;
mod expressions;
mod init;
mod metric;
mod misplaced;
mod objects;
mod preferences;
mod problem;
mod requirements;
mod rules;
mod signatures;
mod types;

use std::hash::BuildHasher;

use hashbrown::HashTable;
use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxBuildHasher, FxHashMap};
use shakey_budget::{Budget, Stop, Work};

use crate::report::{Quoted, Report, counted};
use crate::syntax::{Definition, Kind, Node, Role, Rule, Tree, unexpected};
use crate::*;

/// How many harmless-looking names of one kind are compared with all others for a likely slip.
const MOST_PROOFREAD: usize = 50;

/// The model of a domain and a problem, unless `report` ends up with more than warnings.
pub fn model(
    sources: &Sources,
    domain: &Definition,
    problem: Option<&Definition>,
    report: &mut Report,
    budget: &mut Budget,
) -> Result<Option<Model>, Stop> {
    let mut checker = Checker::new(sources, domain, report, budget);
    let mut is_in_order = true;
    for definition in [domain].into_iter().chain(problem) {
        is_in_order &= checker.survey(definition);
        checker.requirements(definition)?;
    }
    if is_in_order {
        checker.lower(domain, problem)?;
    }
    Ok(checker.finish())
}

/// `model` with the goal of `problem`, which has no other section.
pub fn goal(
    model: Model,
    sources: &Sources,
    problem: &Definition,
    report: &mut Report,
    budget: &mut Budget,
) -> Result<Option<Model>, Stop> {
    let mut checker =
        Checker { model, role: Role::Problem, ..Checker::new(sources, problem, report, budget) };
    checker.recall_declarations()?;
    checker.forget_goal_preferences();
    checker.goal(&problem.sections[0])?;
    checker.settle_functions();
    Ok(checker.finish())
}

struct Checker<'a> {
    sources: &'a Sources,
    report: &'a mut Report,
    budget: &'a mut Budget,
    model: Model,
    type_ids: FxHashMap<String, TypeId>,
    predicate_ids: FxHashMap<String, PredicateId>,
    function_ids: FxHashMap<String, FunctionId>,
    preference_ids: FxHashMap<String, PreferenceId>,
    /// Only ids, since a problem may have millions of objects.
    object_ids: HashTable<ObjectId>,
    /// How many of the objects the domain declares.
    constants: usize,
    sorts: types::Sorts,
    costs: costs::Costs,
    choices: choices::Choices,
    /// The variables of the action, rule or goal being read, and those among them in scope.
    variables: Variables,
    scope: Vec<VariableId>,
    /// Whether some of their declarations were unreadable.
    has_lost_variables: bool,
    /// Whether an error comes before the metric, so that preferences may have gone unread.
    has_lost_formulas: bool,
    /// The count that [`MAX_ENCLOSING_VARIABLES`] bounds.
    enclosing_variables: usize,
    /// Which definition is being read.
    role: Role,
    is_in_metric: bool,
}

impl<'a> Checker<'a> {
    fn new(
        sources: &'a Sources,
        domain: &Definition,
        report: &'a mut Report,
        budget: &'a mut Budget,
    ) -> Self {
        let object = Type { name: "object".into(), parents: vec![], objects: vec![], span: None };
        let model = Model {
            domain_name: domain.name.clone(),
            problem_name: String::new(),
            types: index_vec![object],
            objects: Objects::new(),
            predicates: IndexVec::new(),
            functions: IndexVec::new(),
            actions: IndexVec::new(),
            rules: Vec::new(),
            init: IndexVec::new(),
            values: IndexVec::new(),
            goal: Goal { variables: Variables::new(), condition: conditions::truth(domain.header) },
            constraints: Vec::new(),
            preferences: IndexVec::new(),
            metric: None,
            goal_reward: None,
        };
        Self {
            sources,
            report,
            budget,
            model,
            type_ids: [("object".into(), types::OBJECT)].into_iter().collect(),
            predicate_ids: FxHashMap::default(),
            function_ids: FxHashMap::default(),
            preference_ids: FxHashMap::default(),
            object_ids: HashTable::new(),
            constants: 0,
            sorts: Default::default(),
            costs: Default::default(),
            choices: Default::default(),
            variables: Variables::new(),
            scope: Vec::new(),
            has_lost_variables: false,
            has_lost_formulas: false,
            enclosing_variables: 0,
            role: Role::Domain,
            is_in_metric: false,
        }
    }

    fn finish(self) -> Option<Model> {
        (self.report.errors() == 0 && !self.report.has_unsupported()).then_some(self.model)
    }

    /// Rebuilds the tables of names for a model that was checked earlier.
    fn recall_declarations(&mut self) -> Result<(), Stop> {
        let Model { types, objects, predicates, functions, preferences, metric, .. } = &self.model;
        self.type_ids = types.iter_enumerated().map(|(id, ty)| (ty.name.clone(), id)).collect();
        self.predicate_ids =
            predicates.iter_enumerated().map(|(id, p)| (p.name.clone(), id)).collect();
        self.function_ids =
            functions.iter_enumerated().map(|(id, f)| (f.name.clone(), id)).collect();
        self.preference_ids =
            preferences.iter_enumerated().map(|(id, name)| (name.clone(), id)).collect();
        self.costs.declaration = metric.as_ref().map(|metric| metric.span);
        self.costs.initial = metric.as_ref().map(|metric| (metric.initial, metric.span));
        let hash_of = |&id: &ObjectId| hash(&objects[id]);
        for id in objects.ids() {
            self.budget.tick(30)?;
            self.object_ids.insert_unique(hash_of(&id), id, hash_of);
        }
        self.recall_sorts()
    }

    /// Reads the sections so that each comes after those it may refer to.
    fn lower(&mut self, domain: &Definition, problem: Option<&Definition>) -> Result<(), Stop> {
        self.types(domain)?;
        self.objects(domain, Kind::Constants)?;
        self.constants = self.model.objects.len();
        if let Some(problem) = problem {
            self.objects(problem, Kind::Objects)?;
        }
        self.predicates(domain)?;
        self.functions(domain)?;
        self.rules(domain)?;
        self.actions(domain)?;
        self.constraints(domain)?;
        if let Some(problem) = problem {
            self.role = Role::Problem;
            self.problem(problem)?;
        }
        self.settle_functions();
        self.proofread_metric(problem);
        self.object_ids = HashTable::new();
        self.fill_types()
    }

    /// Reports unsupported and misplaced sections. Returns whether every declaration is in place.
    fn survey(&mut self, definition: &Definition) -> bool {
        let mut is_in_order = true;
        for section in &definition.sections {
            if let Kind::Unsupported(feature) = section.kind {
                self.report.unsupported(feature, section.keyword);
            } else if let Some(role) = section.kind.role()
                && Some(role) != definition.role
            {
                let keyword = Quoted(section.keyword.text(self.sources));
                let message = format!("the section {keyword} belongs in the {role}");
                let error =
                    Diagnostic::error("misplaced-section", message).label(section.keyword, "");
                self.report.add(error.suggest(match section.kind {
                    Kind::Objects => Some(":constants"),
                    Kind::Constants => Some(":objects"),
                    _ => None,
                }));
                is_in_order &= !section.kind.may_declare();
            }
        }
        is_in_order
    }

    /// Parses a window, unless it is too large or there are enough errors.
    fn parse(&mut self, rule: Rule, window: Span) -> Result<Option<Tree<'a>>, Stop> {
        const WORK_PER_BYTE: Work = 20;
        const MEMORY_PER_BYTE: usize = 20;
        let size = window.range().len();
        if size > MAX_FORMULA_BYTES {
            let message = format!("one formula is larger than {} MiB", MAX_FORMULA_BYTES >> 20);
            self.report.limit(window, message);
        }
        if size > MAX_FORMULA_BYTES || self.report.is_full() {
            return Ok(None);
        }
        self.budget.tick(size as Work * WORK_PER_BYTE)?;
        self.budget.reserve(size * MEMORY_PER_BYTE)?;
        Ok(Some(Tree::parse(rule, &self.sources[window.file].text, window)))
    }

    /// Hands each item of `windows` to `visit`.
    fn each_item(
        &mut self,
        rule: Rule,
        windows: impl IntoIterator<Item = Span>,
        mut visit: impl FnMut(&mut Self, Node),
    ) -> Result<(), Stop> {
        for window in windows {
            let Some(tree) = self.parse(rule, window)? else { continue };
            tree.root().children().for_each(|item| visit(self, item));
        }
        Ok(())
    }

    /// Reports that `node` is not the `expected` thing.
    fn unexpected(&mut self, node: Node, expected: &str) {
        self.reject(node, unexpected(node.written(), node.span(), expected));
    }

    /// Reports an error about `node`, which makes nonsense of the rest of its line.
    fn reject(&mut self, node: Node, error: Diagnostic) {
        if self.report.is_full() {
            return;
        }
        self.report.add(error);
        let Span { file, start, end } = node.span();
        let rest = &self.sources[file].text.as_bytes()[end as usize..];
        let near = &rest[..rest.len().min(200)];
        let length = memchr::memchr2(b'\n', b'\r', near).unwrap_or(near.len());
        self.report.mute(Span { file, start, end: end + length as u32 });
    }

    /// The `N` children of `node`, which should have the shape `form`.
    fn operands<'t, const N: usize>(
        &mut self,
        node: Node<'t>,
        form: &str,
    ) -> Option<[Node<'t>; N]> {
        let found = node.children().count();
        if found == N {
            let mut children = node.children();
            return Some([(); N].map(|()| children.next().expect("counted above")));
        }
        if let Some(stray) = node.children().find(|child| child.rule() == Rule::stray) {
            self.not_a_formula(stray, &format!("`{form}`"));
            return None;
        }
        let (keyword, span) = node.keyword();
        let message = format!("`{keyword}` takes {}, but has {found}", counted(N, "operand"));
        let mut error =
            Diagnostic::error("operand-count", message).label(span, format!("expected `{form}`"));
        if let Some(extra) = node.children().nth(N) {
            error = error.label(extra.span(), "one too many").help(match node.rule() {
                Rule::negation | Rule::deletion | Rule::denial => {
                    "give each atom a `not` of its own"
                }
                Rule::equality | Rule::comparison | Rule::value => "compare two things at a time",
                _ => "join several with `(and ...)`, or check where the `)` stands",
            });
        }
        self.report.add(error);
        None
    }
}

/// An error for a second declaration of `name`.
fn duplicate(code: &'static str, what: &str, name: &str, again: Span, first: Span) -> Diagnostic {
    Diagnostic::error(code, format!("the {what} {} is declared twice", Quoted(name)))
        .label(again, "declared again here")
        .label(first, "first declared here")
}

fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// The windows of every section of one kind.
fn windows(definition: &Definition, kind: Kind) -> impl Iterator<Item = Span> {
    definition.sections(kind).flat_map(|section| section.windows())
}

//! A domain and a problem with every name resolved, in the shape that the user wrote.
//!
//! Names are lower case, and every table is in order of declaration.

use index_vec::{IndexVec, define_index_type};

use crate::{Arithmetic, Comparator, Number, Objects, Span, Term, Terms};

define_index_type! { /** An index into [`Model::types`]. */ pub struct TypeId = u32; }
define_index_type! { /** An index into [`Model::objects`]. */ pub struct ObjectId = u32; }
define_index_type! { /** An index into [`Model::predicates`]. */ pub struct PredicateId = u32; }
define_index_type! { /** An index into [`Model::functions`]. */ pub struct FunctionId = u32; }
define_index_type! { /** An index into [`Model::actions`]. */ pub struct ActionId = u32; }
define_index_type! { /** An index into [`Model::preferences`]. */ pub struct PreferenceId = u32; }
define_index_type! {
    /// An index into the [`Variables`] of the enclosing action, rule, constraint or goal.
    pub struct VariableId = u32;
}

/// A checked planning task.
#[derive(Clone, Debug)]
pub struct Model {
    pub domain_name: String,
    pub problem_name: String,
    /// The first type is `object`.
    pub types: IndexVec<TypeId, Type>,
    /// The domain's constants, then the problem's objects.
    pub objects: Objects,
    pub predicates: IndexVec<PredicateId, Predicate>,
    /// `total-cost` counts as one only where [`Effect::Cost`] cannot stand for it.
    pub functions: IndexVec<FunctionId, Function>,
    pub actions: IndexVec<ActionId, Action>,
    pub rules: Vec<Rule>,
    /// The initially true atoms of each predicate. An atom may be listed more than once.
    pub init: IndexVec<PredicateId, Tuples>,
    /// The initial values of each function, each given once. Any other value is undefined.
    pub values: IndexVec<FunctionId, Values>,
    pub goal: Goal,
    /// The domain's constraints, the problem's, and the goal's preferences.
    pub constraints: Vec<Constraint>,
    /// The names of the preferences. Several may share one, and the nameless share "".
    pub preferences: IndexVec<PreferenceId, String>,
    /// Without it, every step costs 1.
    pub metric: Option<Metric>,
    /// What `:goal-reward` adds to `reward` when the goal is reached.
    pub goal_reward: Option<Number>,
}

/// A type of objects.
#[derive(Clone, Debug)]
pub struct Type {
    pub name: String,
    pub parents: Vec<TypeId>,
    /// Every object of this type or of one below it, in ascending order.
    pub objects: Vec<ObjectId>,
    /// `None` if the type is never declared, as with `object`.
    pub span: Option<Span>,
}

/// A parameter or a quantified variable.
#[derive(Clone, Debug)]
pub struct Variable {
    /// With its question mark.
    pub name: String,
    /// One type, or the alternatives of an `either`.
    pub types: Vec<TypeId>,
    pub span: Span,
}

/// The parameters of a schema, then one entry for each variable that a quantifier binds.
pub type Variables = IndexVec<VariableId, Variable>;

/// A declared predicate.
#[derive(Clone, Debug)]
pub struct Predicate {
    pub name: String,
    pub parameters: Vec<Variable>,
    /// For a derived predicate, its stratum. Its rules read that stratum only positively, and no
    /// higher one.
    pub stratum: Option<u32>,
    pub span: Span,
}

/// A declared function.
#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    pub parameters: Vec<Variable>,
    /// Whether some [`Effect::Update`] changes it.
    pub is_fluent: bool,
    pub span: Span,
}

/// An action schema. Two may share a name if their arities differ.
#[derive(Clone, Debug)]
pub struct Action {
    pub name: String,
    /// How many of the `variables` are parameters.
    pub arity: usize,
    pub variables: Variables,
    pub precondition: Condition,
    /// The preferences of the precondition. Each is violated anew by every step that ignores it.
    pub preferences: Vec<Preference>,
    pub effects: Vec<Effect>,
    /// The place of the name.
    pub span: Span,
}

/// A rule for a derived predicate, whose arguments are the first `variables`.
#[derive(Clone, Debug)]
pub struct Rule {
    pub head: PredicateId,
    pub variables: Variables,
    pub body: Condition,
    pub span: Span,
}

/// What must hold at the end of a plan.
#[derive(Clone, Debug)]
pub struct Goal {
    pub variables: Variables,
    pub condition: Condition,
}

/// A preference in a precondition.
#[derive(Clone, Debug)]
pub struct Preference {
    pub name: PreferenceId,
    /// The quantifiers around it. Each binding counts as a preference of its own.
    pub forall: Vec<VariableId>,
    pub condition: Condition,
}

/// Something that the states along a plan must, or should, satisfy.
#[derive(Clone, Debug)]
pub struct Constraint {
    pub variables: Variables,
    /// Its name, if it is only preferred.
    pub preference: Option<PreferenceId>,
    /// The quantifiers around it. Each binding counts as a constraint of its own.
    pub forall: Vec<VariableId>,
    /// All of these must hold. Only a preference has more than one.
    pub parts: Vec<Trajectory>,
    pub span: Span,
}

/// One trajectory operator, for all bindings of some variables.
#[derive(Clone, Debug)]
pub struct Trajectory {
    pub forall: Vec<VariableId>,
    pub modality: Modality,
    pub span: Span,
}

/// A claim about all the states along a plan, the initial one included.
#[derive(Clone, Debug)]
pub enum Modality {
    AtEnd(Condition),
    Always(Condition),
    Sometime(Condition),
    /// It holds for at most one unbroken run of states.
    AtMostOnce(Condition),
    /// Wherever the first holds, the second held in a strictly earlier state.
    SometimeBefore(Condition, Condition),
    /// Wherever the first holds, the second holds then or later.
    SometimeAfter(Condition, Condition),
}

/// What makes one plan better than another.
#[derive(Clone, Debug)]
pub struct Metric {
    pub maximize: bool,
    /// Read in the last state.
    pub expression: Expression,
    /// The initial value of [`Expression::TotalCost`].
    pub initial: Number,
    pub span: Span,
}

/// A predicate applied to terms.
#[derive(Clone, Debug)]
pub struct Atom {
    pub predicate: PredicateId,
    pub terms: Terms,
    pub span: Span,
}

/// A formula and its place.
#[derive(Clone, Debug)]
pub struct Condition {
    pub formula: Formula,
    pub span: Span,
}

/// A first-order formula. The empty `And` is true, and the empty `Or` false.
#[derive(Clone, Debug)]
pub enum Formula {
    Atom(Atom),
    Equal(Term, Term),
    /// A comparison of numbers, which is false if either is undefined.
    Compare(Comparator, Box<[Expression; 2]>),
    Not(Box<Condition>),
    And(Vec<Condition>),
    Or(Vec<Condition>),
    Imply(Box<Condition>, Box<Condition>),
    Exists(Vec<VariableId>, Box<Condition>),
    Forall(Vec<VariableId>, Box<Condition>),
}

/// What an action does. Conditions read the old state, and an add beats a delete.
#[derive(Clone, Debug)]
pub enum Effect {
    Add(Atom),
    Delete(Atom),
    /// `(increase (total-cost) ...)`, in a task where no condition or effect reads `total-cost`
    /// and it only rises by amounts that do not depend on the state. Where it takes effect and the
    /// amount is undefined, the action is not applicable, with or without a metric.
    Cost(Expression, Span),
    Update(Box<Update>),
    /// `oneof` or `probabilistic`: exactly one of these happens.
    Choice(Vec<Alternative>, Span),
    When(Condition, Vec<Effect>),
    Forall(Vec<VariableId>, Vec<Effect>),
}

/// A change to a numeric fluent. Where it takes effect and the new value is undefined, the action
/// is not applicable.
///
/// Amounts are read in the old state. Several updates of one fluent apply in the order written,
/// each for all the bindings of its quantifiers, in ascending order.
#[derive(Clone, Debug)]
pub struct Update {
    /// How the old value and `amount` combine: `Add` for `increase`, `None` for `assign`.
    pub operator: Option<Arithmetic>,
    pub function: FunctionId,
    pub terms: Terms,
    pub amount: Expression,
    pub span: Span,
}

/// One way in which an uncertain effect can turn out.
#[derive(Clone, Debug)]
pub struct Alternative {
    /// `None` in a `oneof`. Otherwise it is positive, and those of one choice add up to 1.
    pub probability: Option<Number>,
    pub effects: Vec<Effect>,
}

/// A number.
#[derive(Clone, Debug)]
pub enum Expression {
    Number(Number),
    Function(FunctionId, Terms, Span),
    Binary(Arithmetic, Box<Expression>, Box<Expression>),
    /// Only in the metric: its initial value plus every [`Effect::Cost`] paid.
    TotalCost,
    /// Only in the metric: the number of steps.
    TotalTime,
    /// Only in the metric: the number of violations of the preferences of this name.
    IsViolated(PreferenceId),
}

/// Argument tuples of one arity, stored flat.
#[derive(Clone, Debug, Default)]
pub struct Tuples {
    pub arity: usize,
    /// `arity` objects for each tuple.
    pub objects: Vec<ObjectId>,
    /// The place of each tuple.
    pub spans: Vec<Span>,
}

/// A function's table: one number for each tuple.
#[derive(Clone, Debug, Default)]
pub struct Values {
    pub arguments: Tuples,
    pub numbers: Vec<Number>,
}

/// An action with its arguments: one step of a plan.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    pub action: ActionId,
    pub arguments: Vec<ObjectId>,
}

impl Tuples {
    /// No tuples so far.
    pub fn new(arity: usize) -> Self {
        Self { arity, ..Self::default() }
    }

    /// Appends a tuple of `arity` objects.
    #[inline]
    pub fn push(&mut self, objects: &[ObjectId], span: Span) {
        self.objects.extend_from_slice(objects);
        self.spans.push(span);
    }

    /// The tuples, in the order written.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[ObjectId]> {
        (0..self.spans.len()).map(|row| &self.objects[row * self.arity..][..self.arity])
    }
}

impl Metric {
    /// Whether this is `minimize (total-cost)`, with [`Effect::Cost`] for the costs.
    pub fn is_total_cost(&self) -> bool {
        !self.maximize && matches!(self.expression, Expression::TotalCost)
    }
}

impl Model {
    /// The objects that `variable` ranges over, in ascending order.
    pub fn range(&self, variable: &Variable) -> std::borrow::Cow<'_, [ObjectId]> {
        if let [only] = variable.types[..] {
            return self.types[only].objects.as_slice().into();
        }
        let members = |&ty: &TypeId| self.types[ty].objects.iter().copied();
        let mut objects: Vec<_> = variable.types.iter().flat_map(members).collect();
        objects.sort_unstable();
        objects.dedup();
        objects.into()
    }

    /// Whether `variable` ranges over `object`.
    #[inline]
    pub fn fits(&self, variable: &Variable, object: ObjectId) -> bool {
        variable.types.iter().any(|&ty| {
            let members = &self.types[ty].objects;
            members.len() == self.objects.len() || members.binary_search(&object).is_ok()
        })
    }

    /// Adds a predicate that is not derived, and is false everywhere at first.
    pub fn add_predicate(
        &mut self,
        name: String,
        parameters: Vec<Variable>,
        span: Span,
    ) -> PredicateId {
        self.init.push(Tuples::new(parameters.len()));
        self.predicates.push(Predicate { name, parameters, stratum: None, span })
    }

    /// One type as PDDL, or several as an `either`.
    pub fn type_text(&self, types: &[TypeId]) -> String {
        let names: Vec<_> = types.iter().map(|&ty| &*self.types[ty].name).collect();
        if let [only] = names[..] { only.into() } else { format!("(either {})", names.join(" ")) }
    }

    pub fn atom_text(&self, predicate: PredicateId, arguments: &[ObjectId]) -> String {
        self.ground_text(&self.predicates[predicate].name, arguments)
    }

    pub fn function_text(&self, function: FunctionId, arguments: &[ObjectId]) -> String {
        self.ground_text(&self.functions[function].name, arguments)
    }

    pub fn step_text(&self, step: &Step) -> String {
        self.ground_text(&self.actions[step.action].name, &step.arguments)
    }

    /// Writes any head with its arguments as PDDL: `(name a b)`.
    pub fn ground_text(&self, name: &str, arguments: &[ObjectId]) -> String {
        let mut text = format!("({name}");
        for &object in arguments {
            text.push(' ');
            text.push_str(&self.objects[object]);
        }
        text + ")"
    }
}

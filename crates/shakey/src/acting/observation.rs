//! News about the world.

use shakey_pddl::{TypeId, did_you_mean};

use crate::{Diagnostic, Model, Number};

/// What has been seen. Whatever it does not mention stays as it was.
///
/// ```
/// let seen = shakey::Observation::default()
///     .object("green", "parcel")
///     .is_true("(stored green lab)")
///     .is_false("(door hall lab)");
/// assert_eq!(seen.true_facts, ["(stored green lab)"]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observation {
    /// Objects that have appeared, each with its type.
    pub objects: Vec<(String, String)>,
    /// Facts that are true. They may be static in the domain, but not derived.
    pub true_facts: Vec<String>,
    /// Facts that are false.
    pub false_facts: Vec<String>,
    /// Functions, such as `(fuel truck)`, and their values. They may be static in the domain.
    pub values: Vec<(String, Number)>,
}

impl Observation {
    /// Adds to [`Self::objects`].
    pub fn object(mut self, name: impl Into<String>, of_type: impl Into<String>) -> Self {
        self.objects.push((name.into(), of_type.into()));
        self
    }

    /// Adds to [`Self::true_facts`].
    pub fn is_true(mut self, fact: impl Into<String>) -> Self {
        self.true_facts.push(fact.into());
        self
    }

    /// Adds to [`Self::false_facts`].
    pub fn is_false(mut self, fact: impl Into<String>) -> Self {
        self.false_facts.push(fact.into());
        self
    }

    /// Adds to [`Self::values`].
    pub fn value(mut self, function: impl Into<String>, value: Number) -> Self {
        self.values.push((function.into(), value));
        self
    }
}

/// The type called `name`.
pub(super) fn find_type(model: &Model, name: &str) -> Result<TypeId, Diagnostic> {
    model.types.position(|ty| ty.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let meant = did_you_mean(name, model.types.iter().map(|ty| &*ty.name));
        Diagnostic::error("undeclared-type", format!("unknown type `{name}`")).suggest(meant)
    })
}

/// Adds an object to `model`. The ids of the others stay as they are.
pub(super) fn declare(model: &mut Model, name: &str, ty: TypeId) -> Result<(), Diagnostic> {
    let is_name = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
    if !is_name {
        let error =
            Diagnostic::error("bad-name", format!("`{name}` cannot be the name of an object"));
        return Err(error.help("use letters, digits, `-` and `_`"));
    }
    let object = model.objects.push(&name.to_ascii_lowercase());
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        let ty = &mut model.types[ty];
        if ty.objects.last() != Some(&object) {
            ty.objects.push(object);
            pending.extend(&ty.parents);
        }
    }
    Ok(())
}

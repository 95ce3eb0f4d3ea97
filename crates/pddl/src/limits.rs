//! The largest input that is accepted. Past a limit there is an error, never a crash.

/// The size of one file.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// The size of a part that is parsed in one piece: an action, a rule or one conjunct of the goal.
pub const MAX_FORMULA_BYTES: usize = 16 << 20;

/// The depth of parentheses, which bounds every recursion over a formula.
pub const MAX_NESTING: usize = 256;

/// Objects and constants together.
pub const MAX_OBJECTS: usize = 10_000_000;

/// Types, counting each `either` that objects are declared with.
pub const MAX_TYPES: usize = 10_000;

/// The types in one `either`.
pub const MAX_ALTERNATIVES: usize = 256;

/// The parameters and quantified variables in scope at one place.
pub const MAX_VARIABLES: usize = 1_000;

/// The quantified variables around constraints and preferences, counted once for each of those.
pub const MAX_ENCLOSING_VARIABLES: usize = 1_000_000;

/// Errors reported in one run; as many warnings may be added.
pub const MAX_ERRORS: usize = 20;

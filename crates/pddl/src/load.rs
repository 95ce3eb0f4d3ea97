//! From files to a model: picks the definitions and has them checked.

use shakey_budget::{Budget, Stop};

use crate::report::Report;
use crate::syntax::{Definition, Kind, Role, outline};
use crate::{Diagnostic, FileId, Model, Source, Sources, check};

/// The result of [`load`].
#[derive(Clone, Debug)]
pub struct Loaded {
    /// Present unless a diagnostic is more than a warning.
    pub model: Option<Model>,
    /// In the order of the text.
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses and checks a domain and, if there is one, a problem. One file may hold both.
///
/// Without a problem, the model has only the constants, an empty initial state and a true goal.
pub fn load(
    sources: &Sources,
    domain: FileId,
    problem: Option<FileId>,
    budget: &mut Budget,
) -> Result<Loaded, Stop> {
    let mut report = Report::default();
    let first = outline(domain, &sources[domain].text, &mut report, budget)?;
    let second = match problem {
        Some(file) if file != domain && sources[file].text != sources[domain].text => {
            Some(outline(file, &sources[file].text, &mut report, budget)?)
        }
        _ => None,
    };
    let second = problem.map(|_| second.as_deref().unwrap_or(&first));
    let model = match pick(&first, second, &mut report) {
        Some((domain, problem)) => check::model(sources, domain, problem, &mut report, budget)?,
        None => None,
    };
    Ok(Loaded { model, diagnostics: report.finish() })
}

/// Gives a loaded model the goal `formula`, whose text joins `sources`.
pub fn load_goal(
    model: Model,
    formula: &str,
    sources: &mut Sources,
    budget: &mut Budget,
) -> Result<Loaded, Stop> {
    let text = format!("(define (problem goal) (:goal\n{formula}\n))");
    let (file, mut report) = (sources.push(Source::new("goal", text)), Report::default());
    let definitions = outline(file, &sources[file].text, &mut report, budget)?;
    let model = match &definitions[..] {
        [only] if report.errors() == 0 && only.sections.iter().map(|s| s.kind).eq([Kind::Goal]) => {
            check::goal(model, sources, only, &mut report, budget)?
        }
        _ => {
            let message = "a goal must be one formula, with balanced parentheses";
            return Ok(Loaded {
                model: None,
                diagnostics: vec![Diagnostic::error("goal", message)],
            });
        }
    };
    Ok(Loaded { model, diagnostics: report.finish() })
}

/// The domain, if it can be checked, and likewise the problem.
fn pick<'a>(
    first: &'a [Definition],
    second: Option<&'a [Definition]>,
    report: &mut Report,
) -> Option<(&'a Definition, Option<&'a Definition>)> {
    if let ([problem], Some([domain])) = (first, second)
        && (problem.role, domain.role) == (Some(Role::Problem), Some(Role::Domain))
    {
        let message = "the files are swapped: the domain must come before the problem";
        report.add(
            Diagnostic::error("files-swapped", message)
                .label(problem.header, "the first file defines a problem")
                .label(domain.header, "the second file defines a domain")
                .help("name the two files the other way round"),
        );
        return None;
    }
    let domain = only(Role::Domain, first, report);
    let problem = second.and_then(|second| only(Role::Problem, second, report));
    Some((domain?, problem))
}

/// The one definition of a file that has `role`, unless it is too damaged to check.
fn only<'a>(role: Role, file: &'a [Definition], report: &mut Report) -> Option<&'a Definition> {
    let mut matching = file.iter().filter(|definition| definition.role == Some(role));
    let diagnostic = match (matching.next(), matching.next()) {
        (Some(only), None) => return only.is_sound.then_some(only),
        (Some(first), Some(second)) => {
            Diagnostic::error("duplicate-definition", format!("the file defines a second {role}"))
                .label(second.header, format!("the second {role}"))
                .label(first.header, "the first")
                .help(format!("give each {role} a file of its own"))
        }
        (None, _) => {
            // A file without a readable header has been reported already.
            let other = file.first()?;
            let message = format!("expected a {role}, but this file defines a {}", other.role?);
            Diagnostic::error("wrong-file", message)
                .label(other.header, format!("expected `({role} NAME)`"))
                .help("name the domain file first and the problem file second")
        }
    };
    report.add(diagnostic);
    None
}

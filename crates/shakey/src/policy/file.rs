//! Reading policy files. Fields that are not known are skipped, so an answer of `solve --json` is one.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use shakey_pddl::{FileId, Quoted};
use shakey_policy::determinise;
use shakey_validate::Names;
use shakey_validate::policy::{Literal, Rule};

use super::{Guarantee, Policy, PolicyRule, Probability};
use crate::{Budget, Diagnostic, Error, Problem, Report, Severity, Source, Span};

/// The format that is written, and the newest that is read.
pub(super) const VERSION: u64 = 1;
/// How a policy begins that was printed for people to read.
const PRINTED: &str = "when (";
/// How many mistakes are reported.
const MAX_REPORTS: usize = 20;

/// What a policy file says.
pub(crate) struct PolicyFile {
    pub rules: Vec<Rule>,
    /// The place of each rule's step.
    pub spans: Vec<Span>,
    pub guarantee: Option<(Guarantee, Span)>,
    /// The goal probability. Without a kind it is a lower bound.
    pub probability: Option<(Probability, Span)>,
    /// It has the file among its sources.
    pub report: Report,
}

/// The parts keep their text, which gives their places.
#[derive(Deserialize)]
#[serde(expecting = "an object with a `policy`")]
struct Outline<'a> {
    #[serde(borrow)]
    version: Option<&'a RawValue>,
    guarantee: Option<&'a RawValue>,
    goal_probability: Option<&'a RawValue>,
    probability_kind: Option<&'a RawValue>,
    probability_interval: Option<[&'a RawValue; 2]>,
    policy: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(expecting = "a rule, with `when` and `do`")]
struct Line<'a> {
    #[serde(borrow)]
    when: Vec<&'a RawValue>,
    r#do: &'a RawValue,
}

struct Reader<'a> {
    names: Names<'a>,
    file: FileId,
    text: &'a str,
}

impl Problem {
    /// Whether `file` is meant as a policy, and not as a plan.
    pub fn is_policy(&self, file: &Source) -> bool {
        let text = file.text.trim_start();
        self.is_uncertain() && (text.starts_with(['{', '[']) || text.starts_with(PRINTED))
    }

    pub(crate) fn read_policy(
        &self,
        file: Source,
        budget: &mut Budget,
    ) -> Result<PolicyFile, Error> {
        determinise::without_fluents(self.model()).map_err(|it| self.refuse_for_policies(it))?;
        let mut sources = self.sources().clone();
        let file = sources.push(file);
        let sources = Arc::new(sources);
        let report = |diagnostics| Report { sources: Arc::clone(&sources), diagnostics };
        let reader = Reader { names: Names::new(self.model()), file, text: &sources[file].text };
        let (mut read, lines) =
            reader.outline(report(Vec::new())).map_err(|it| report(vec![it]).into_error())?;
        let mut errors = Vec::new();
        for line in lines {
            budget.tick(500 * (1 + line.when.len() as u64))?;
            match reader.rule(&line) {
                Ok(rule) => read.rules.push(rule),
                Err(error) => errors.push(error),
            }
            read.spans.push(reader.span(line.r#do.get()));
            if errors.len() == MAX_REPORTS {
                break;
            }
        }
        if errors.is_empty() { Ok(read) } else { Err(Error::Input(report(errors))) }
    }

    /// The rules of a policy for this problem, with their names resolved.
    pub(crate) fn resolve(&self, policy: &Policy) -> Result<Vec<Rule>, Error> {
        let names = Names::new(self.model());
        let rule = |PolicyRule { when, step }: &PolicyRule| {
            let when = when.iter().map(|text| literal(&names, text)).collect::<Result<_, _>>()?;
            Ok(Rule { when, step: names.step(step)? })
        };
        let rules: Result<_, Diagnostic> = policy.rules.iter().map(rule).collect();
        rules.map_err(|error| Error::Input(self.report(vec![error])))
    }
}

impl Policy {
    /// The contents of its policy file.
    pub fn to_source(&self) -> Source {
        Source::new("policy", self.fields().to_string())
    }
}

impl<'a> Reader<'a> {
    /// All but the rules. The version comes first, since a later format may differ in anything else.
    fn outline(&self, report: Report) -> Result<(PolicyFile, Vec<Line<'a>>), Diagnostic> {
        let start = self.text.trim_start();
        if start.starts_with(PRINTED) {
            return Err(Diagnostic::error("policy-syntax", "a policy file must be JSON")
                .label(self.span(&start[..PRINTED.len()]), "this is a policy as text")
                .help("`solve --plan-file F` writes a policy file"));
        }
        let outline: Outline = self.parse(self.text)?;
        if let Some((version, span)) = self.field::<u64>(outline.version)?
            && version != VERSION
        {
            let severity = if version > VERSION { Severity::Unsupported } else { Severity::Error };
            let message = format!(
                "this policy has format version {version}, and shakey reads version {VERSION}"
            );
            let error = Diagnostic::new(severity, "policy-version", message).label(span, "here");
            return Err(error.help("use the shakey that wrote it, or solve the task again"));
        }
        let lines = outline.policy.ok_or_else(|| {
            Diagnostic::error("no-policy", "this file holds no policy")
                .label(self.span(&start[..1]), "this has no field `policy`")
        })?;
        let guarantee = self.field::<String>(outline.guarantee)?.map(|(word, span)| {
            let known = Guarantee::ALL.into_iter().find(|known| known.name() == word);
            known.map(|known| (known, span)).ok_or_else(|| {
                Diagnostic::error("policy-syntax", format!("unknown guarantee {}", Quoted(&word)))
                    .label(span, "expected `strong`, `strong-cyclic` or `partial`")
            })
        });
        let file = PolicyFile {
            rules: Vec::new(),
            spans: Vec::new(),
            guarantee: guarantee.transpose()?,
            probability: self.probability(&outline)?,
            report,
        };
        Ok((file, self.parse(lines.get())?))
    }

    fn probability(
        &self,
        outline: &Outline<'a>,
    ) -> Result<Option<(Probability, Span)>, Diagnostic> {
        let Some(part) = outline.goal_probability else { return Ok(None) };
        let value = self.chance(part)?;
        let stated = match self.field::<String>(outline.probability_kind)? {
            None => Probability::AtLeast(value),
            Some((word, span)) => {
                let interval = match outline.probability_interval {
                    Some([low, high]) => [self.chance(low)?, self.chance(high)?],
                    None => [0.0, 1.0],
                };
                let kinds = [
                    Probability::Exact(value),
                    Probability::AtLeast(value),
                    Probability::Estimate(value, interval),
                ];
                kinds.into_iter().find(|it| it.kind() == word).ok_or_else(|| {
                    let message = format!("unknown kind of probability {}", Quoted(&word));
                    Diagnostic::error("policy-syntax", message)
                        .label(span, "expected `exact`, `lower-bound` or `estimate`")
                })?
            }
        };
        Ok(Some((stated, self.span(part.get()))))
    }

    fn chance(&self, part: &'a RawValue) -> Result<f64, Diagnostic> {
        Some(self.parse(part.get())?).filter(|it| (0.0..=1.0).contains(it)).ok_or_else(|| {
            Diagnostic::error("policy-syntax", "a probability must lie between 0 and 1")
                .label(self.span(part.get()), "here")
        })
    }

    fn rule(&self, line: &Line<'a>) -> Result<Rule, Diagnostic> {
        let when = line.when.iter().map(|part| self.named(part, |text| literal(&self.names, text)));
        let when = when.collect::<Result<_, _>>()?;
        Ok(Rule { when, step: self.named(line.r#do, |text| self.names.step(text))? })
    }

    fn named<T>(
        &self,
        part: &'a RawValue,
        resolve: impl Fn(&str) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let text: String = self.parse(part.get())?;
        resolve(&text).map_err(|error| error.label(self.span(part.get()), "here"))
    }

    fn field<T: DeserializeOwned>(
        &self,
        part: Option<&'a RawValue>,
    ) -> Result<Option<(T, Span)>, Diagnostic> {
        part.map(|part| Ok((self.parse(part.get())?, self.span(part.get())))).transpose()
    }

    /// `part` is a slice of the file's text.
    fn parse<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T, Diagnostic> {
        serde_json::from_str(part).map_err(|error| {
            // Both count from 1, and a column counts bytes.
            let (line, column) = (error.line(), error.column());
            let lines = part.split_inclusive('\n').take(line.saturating_sub(1));
            let at = part.floor_char_boundary(
                (lines.map(str::len).sum::<usize>() + column).saturating_sub(1),
            );
            let place = &part[at..part.ceil_char_boundary(at + 1)];
            let what = error.to_string().replace(&format!(" at line {line} column {column}"), "");
            Diagnostic::error("policy-syntax", format!("cannot read the policy: {what}"))
                .label(self.span(place), "here")
                .help(r#"a policy file is {"policy": [{"when": [LITERAL, ...], "do": STEP}, ...]}"#)
        })
    }

    fn span(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(self.file, start..start + part.len())
    }
}

/// Reads `(on a b)` or `(not (on a b))`.
fn literal(names: &Names, text: &str) -> Result<Literal, Diagnostic> {
    let inside = text.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let parts = inside.and_then(|inside| Some(inside.split_at(inside.find('(')?)));
    let negated = parts.filter(|(head, _)| head.trim().eq_ignore_ascii_case("not"));
    let (predicate, arguments) = names.atom(negated.map_or(text, |(_, atom)| atom))?;
    Ok(Literal { predicate, arguments, positive: negated.is_none() })
}

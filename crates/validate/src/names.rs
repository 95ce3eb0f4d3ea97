//! Turns the words of steps and atoms into ids.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use shakey_pddl::{
    Action, ActionId, Diagnostic, FileId, FunctionId, Model, ObjectId, PredicateId, Quoted, Span,
    Step, Variable, counted, did_you_mean,
};

use crate::scanner::{Item, Scanner, is_punctuation};

/// The names that a model declares.
pub struct Names<'m> {
    model: &'m Model,
    actions: FxHashMap<&'m str, Vec<ActionId>>,
    predicates: FxHashMap<&'m str, PredicateId>,
    functions: FxHashMap<&'m str, FunctionId>,
    /// There may be millions, so their names are not kept a second time.
    objects: HashTable<ObjectId>,
}

/// Looks up the words of one text.
pub(crate) struct Reader<'a> {
    pub names: &'a Names<'a>,
    pub file: FileId,
    pub text: &'a str,
}

impl<'m> Names<'m> {
    pub fn new(model: &'m Model) -> Self {
        let mut actions = FxHashMap::<_, Vec<_>>::default();
        for (id, action) in model.actions.iter_enumerated() {
            actions.entry(&*action.name).or_default().push(id);
        }
        let predicates = model.predicates.iter_enumerated().map(|(id, p)| (&*p.name, id)).collect();
        let functions = model.functions.iter_enumerated().map(|(id, f)| (&*f.name, id)).collect();
        let mut objects = HashTable::with_capacity(model.objects.len());
        let hash = |&id: &ObjectId| FxBuildHasher.hash_one(&model.objects[id]);
        model.objects.ids().for_each(|id| _ = objects.insert_unique(hash(&id), id, hash));
        Self { model, actions, predicates, functions, objects }
    }

    pub fn object(&self, name: &str) -> Option<ObjectId> {
        let find = |name: &str| {
            let is_it = |&id: &ObjectId| &self.model.objects[id] == name;
            self.objects.find(FxBuildHasher.hash_one(name), is_it).copied()
        };
        find(name).or_else(|| find(&name.to_ascii_lowercase()))
    }

    /// Reads one step, such as `(stack a b)`. An error has no place.
    pub fn step(&self, text: &str) -> Result<Step, Diagnostic> {
        self.read(text, "action", |reader, span, words| reader.step(span, words, true))
    }

    /// Reads one ground atom, such as `(on a b)`. An error has no place.
    pub fn atom(&self, text: &str) -> Result<(PredicateId, Vec<ObjectId>), Diagnostic> {
        self.read(text, "predicate", |reader, span, words| reader.atom(span, words))
    }

    /// Reads one ground function, such as `(fuel truck)`. An error has no place.
    pub fn function(&self, text: &str) -> Result<(FunctionId, Vec<ObjectId>), Diagnostic> {
        self.read(text, "function", |reader, span, words| reader.function(span, words))
    }

    fn read<T>(
        &self,
        text: &str,
        head: &str,
        resolve: impl Fn(&Reader, Span, &[&str]) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let (reader, mut scanner) =
            (Reader { names: self, file: FileId::new(0), text }, Scanner::new(text));
        match scanner.next_item() {
            Some(Item::Step { text: found, .. }) if found == text.trim() => {
                resolve(&reader, reader.span(text), &scanner.words)
                    .map_err(|error| Diagnostic { labels: Vec::new(), ..error })
            }
            _ => Err(Diagnostic::error("syntax", format!("expected `({head} object ...)`"))),
        }
    }
}

impl<'a> Reader<'a> {
    pub fn actions(&self, word: &str) -> &[ActionId] {
        look_up(&self.names.actions, word).map_or(&[], Vec::as_slice)
    }

    /// The place of `part`, which is a slice of the file's text.
    pub fn span(&self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        Span::new(self.file, start..start + part.len())
    }

    /// Whether a line is a step, perhaps with a mistake in it, rather than a sentence.
    pub fn resemble_a_step(&self, words: &[&str]) -> bool {
        let bullets = words.iter().take_while(|word| !word.contains(char::is_alphabetic)).count();
        let [name, arguments @ ..] = &words[bullets..] else { return false };
        let known = arguments.iter().filter(|word| self.names.object(word).is_some()).count();
        match self.actions(name) {
            [] => known > 0 && known == arguments.len() && !name.ends_with(':'),
            _ => 2 * known >= arguments.len(),
        }
    }

    /// Whether a parenthesis somewhere in `line` opens with an action and an object.
    pub fn quotes_a_step(&self, line: &str) -> bool {
        line.split('(').skip(1).any(|rest| {
            let mut words = rest.split(is_punctuation);
            words.next().is_some_and(|word| !self.actions(word).is_empty())
                && words.next().is_some_and(|word| self.names.object(word).is_some())
        })
    }

    /// The search for a name that was meant is slow, so it is left out unless it `suggests`.
    pub fn step(&self, span: Span, words: &[&str], suggests: bool) -> Result<Step, Diagnostic> {
        let (actions, name, words) = (&self.names.model.actions, words[0], &words[1..]);
        let candidates = self.actions(name);
        let Some(&first) = candidates.first() else {
            let known = actions.iter().map(|action| &*action.name).take_while(|_| suggests);
            return Err(self.unknown("unknown-action", "action", name, known));
        };
        let Some(&id) = candidates.iter().find(|&&id| actions[id].arity == words.len()) else {
            let Action { name, arity, span: declared, .. } = &actions[first];
            return Err(
                wrong_arity(name, *arity, words.len(), span).label(*declared, "declared here")
            );
        };
        Ok(Step {
            action: id,
            arguments: self.arguments(words, &actions[id].variables.raw, suggests)?,
        })
    }

    fn atom(&self, span: Span, words: &[&str]) -> Result<(PredicateId, Vec<ObjectId>), Diagnostic> {
        let (predicates, name, words) = (&self.names.model.predicates, words[0], &words[1..]);
        let Some(&id) = look_up(&self.names.predicates, name) else {
            let known = predicates.iter().map(|predicate| &*predicate.name);
            return Err(self.unknown("unknown-predicate", "predicate", name, known));
        };
        Ok((id, self.call(name, span, words, &predicates[id].parameters)?))
    }

    fn function(
        &self,
        span: Span,
        words: &[&str],
    ) -> Result<(FunctionId, Vec<ObjectId>), Diagnostic> {
        let (functions, name, words) = (&self.names.model.functions, words[0], &words[1..]);
        let Some(&id) = look_up(&self.names.functions, name) else {
            let known = functions.iter().map(|function| &*function.name);
            return Err(self.unknown("unknown-function", "function", name, known));
        };
        Ok((id, self.call(name, span, words, &functions[id].parameters)?))
    }

    /// The arguments of a predicate or a function.
    fn call(
        &self,
        name: &str,
        span: Span,
        words: &[&str],
        parameters: &[Variable],
    ) -> Result<Vec<ObjectId>, Diagnostic> {
        if parameters.len() != words.len() {
            return Err(wrong_arity(name, parameters.len(), words.len(), span));
        }
        self.arguments(words, parameters, true)
    }

    fn arguments(
        &self,
        words: &[&str],
        parameters: &[Variable],
        suggests: bool,
    ) -> Result<Vec<ObjectId>, Diagnostic> {
        words
            .iter()
            .zip(parameters)
            .map(|(word, parameter)| self.argument(word, parameter, suggests))
            .collect()
    }

    fn argument(
        &self,
        word: &str,
        parameter: &Variable,
        suggests: bool,
    ) -> Result<ObjectId, Diagnostic> {
        let model = self.names.model;
        let Some(object) = self.names.object(word) else {
            let range = model.range(parameter);
            let known = range.iter().take_while(|_| suggests).map(|&object| &model.objects[object]);
            return Err(self.unknown("unknown-object", "object", word, known));
        };
        if model.fits(parameter, object) {
            return Ok(object);
        }
        let ty = model.type_text(&parameter.types);
        let message = format!("`{word}` is not of type `{ty}`, which `{}` needs", parameter.name);
        Err(Diagnostic::error("wrong-type", message)
            .label(self.span(word), "wrong type")
            .label(parameter.span, "the parameter")
            .label(model.objects.span(object), "the object"))
    }

    fn unknown(
        &self,
        code: &'static str,
        kind: &str,
        word: &str,
        known: impl Iterator<Item = &'a str>,
    ) -> Diagnostic {
        Diagnostic::error(code, format!("unknown {kind} {}", Quoted(word)))
            .label(self.span(word), "not declared")
            .suggest(did_you_mean(&word.to_ascii_lowercase(), known))
    }
}

fn wrong_arity(name: &str, arity: usize, given: usize, span: Span) -> Diagnostic {
    let message = format!("`{name}` takes {}, not {given}", counted(arity, "argument"));
    Diagnostic::error("wrong-arity", message).label(span, format!("{given} given"))
}

fn look_up<'t, T>(table: &'t FxHashMap<&str, T>, word: &str) -> Option<&'t T> {
    table.get(word).or_else(|| table.get(&*word.to_ascii_lowercase()))
}

//! `:constants` and `:objects`.

use hashbrown::hash_table::Entry;

use super::types::{OBJECT, Sort};
use super::*;

/// What the tables take for one object, beside its name.
const BYTES_PER_OBJECT: usize = 20;

/// The names since the last `- type`.
#[derive(Default)]
struct Pending {
    /// Those that were declared before, and where they stand now.
    repeats: Vec<(ObjectId, Span)>,
    last: Option<ObjectId>,
    /// Those that follow another and are also the name of a type.
    namesakes: Vec<(ObjectId, TypeId)>,
    /// The end of the previous `- type`.
    typed_at: Option<usize>,
}

impl Checker<'_> {
    pub(super) fn objects(&mut self, definition: &Definition, kind: Kind) -> Result<(), Stop> {
        let count: usize = definition.sections(kind).map(|section| section.items[0]).sum();
        // Growing a huge table would take too long between two looks at the budget.
        let count = count.min(MAX_OBJECTS);
        let letters = definition.sections(kind).map(|section| section.body.range().len()).sum();
        self.budget.reserve(count * BYTES_PER_OBJECT + letters)?;
        self.model.objects.reserve(count, letters);
        self.sorts.of_object.raw.reserve_exact(count);
        self.object_ids.reserve(count, |&id| hash(&self.model.objects[id]));
        for section in definition.sections(kind) {
            let mut pending = Pending::default();
            self.each_item(Rule::names, section.windows(), |this, item| match item.rule() {
                Rule::name => this.declare_object(item, &mut pending),
                Rule::of_type => this.type_objects(item, &mut pending),
                _ => this.not_an_object(item),
            })?;
            self.assign_sort(OBJECT.raw() as Sort, &mut pending);
        }
        Ok(())
    }

    /// The object called `name`.
    #[inline]
    pub(super) fn object(&self, name: &str) -> Option<ObjectId> {
        self.object_ids.find(hash(name), |&id| &self.model.objects[id] == name).copied()
    }

    fn declare_object(&mut self, node: Node, pending: &mut Pending) {
        let (name, span) = (node.text(), node.span());
        let after = pending.last.zip(self.type_ids.get(name).copied());
        let objects = &mut self.model.objects;
        if objects.len() == MAX_OBJECTS {
            return self.report.limit(span, format!("there are more than {MAX_OBJECTS} objects"));
        }
        let is_it = |&id: &ObjectId| &objects[id] == name;
        match self.object_ids.entry(hash(name), is_it, |&id| hash(&objects[id])) {
            Entry::Occupied(known) => pending.repeats.push((*known.get(), span)),
            Entry::Vacant(slot) => {
                let id = objects.declare(name, span);
                slot.insert(id);
                pending.last = Some(id);
                pending.namesakes.extend(after.map(|(_, ty)| (id, ty)));
            }
        }
    }

    /// Reports `a truck` or `a- truck`, where `a - truck` was probably meant.
    fn missing_dash(&mut self, namesake: ObjectId) {
        let objects = &self.model.objects;
        let (before, ty) = (&objects[namesake - 1], &objects[namesake]);
        let stem = before.trim_end_matches('-');
        let severity = if stem == before {
            Severity::Warning
        } else {
            self.report.silence("object", stem);
            Severity::Error
        };
        let message = format!("{} is a type, but here it declares an object", Quoted(ty));
        let finding =
            Diagnostic::new(severity, "missing-dash", message).label(objects.span(namesake), "");
        self.report.add(finding.help(format!("write `{stem} - {ty}`, with spaces")));
    }

    fn type_objects(&mut self, of_type: Node, pending: &mut Pending) {
        let span = of_type.span();
        // Generators write a line with a bare `- type` when they have no object of that type.
        let is_bare = pending.last.is_none() && pending.repeats.is_empty();
        let since = pending.typed_at.replace(span.end as usize).filter(|_| is_bare);
        let text = &self.sources[span.file].text;
        if since.is_some_and(|end| !text[end..span.start as usize].contains(['\n', '\r'])) {
            let finding = types::nothing_to_type(of_type);
            self.report.add(Diagnostic { severity: Severity::Warning, ..finding });
        }
        let types = self.resolve_types(of_type);
        let sort = self.sorts.of(&types).unwrap_or_else(|| {
            self.report.limit(span, format!("there are more than {MAX_TYPES} types"));
            0
        });
        self.assign_sort(sort, pending);
    }

    fn assign_sort(&mut self, sort: Sort, pending: &mut Pending) {
        pending.last = None;
        self.sorts.of_object.resize(self.model.objects.len(), sort);
        for (id, ty) in pending.namesakes.drain(..) {
            if ty == OBJECT || !self.sorts.has(id, &[ty]) {
                self.missing_dash(id);
            }
        }
        for (id, span) in pending.repeats.drain(..) {
            let (first, objects) = (self.sorts.of_object[id], &self.model.objects);
            let twice =
                || duplicate("duplicate-object", "object", &objects[id], span, objects.span(id));
            if self.sorts.is_within(sort, first) {
                self.sorts.of_object[id] = sort;
            } else if !self.sorts.is_within(first, sort) {
                self.report
                    .add(twice().help("its types differ: give each object a name of its own"));
                continue;
            }
            // Repeating a constant is a habit; repeating an object may be a slip for another name.
            if id.index() >= self.constants && self.report.takes_warnings() {
                let finding = twice().help("both mean the same object");
                self.report.add(Diagnostic { severity: Severity::Warning, ..finding });
            }
        }
    }

    fn not_an_object(&mut self, node: Node) {
        if self.report.is_full() {
            return;
        }
        if node.keyword().0 == ":private" {
            return self.report.unsupported(report::Feature::Agents, node.span());
        }
        let mut error = unexpected(node.written(), node.span(), "the name of an object");
        if node.rule() == Rule::variable {
            error = error.help("only variables start with `?`");
        } else if error.help.is_none() && node.text().starts_with('(') {
            error = error.help("list objects without parentheses: `a b - type c - other-type`");
        }
        self.reject(node, error);
        for word in syntax::tokens(node.text(), 0).take(1000) {
            self.report.silence("object", word.text.trim_start_matches('?'));
        }
    }
}

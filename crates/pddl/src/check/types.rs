//! The type hierarchy.

use fixedbitset::FixedBitSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::*;

/// The root of the hierarchy.
pub const OBJECT: TypeId = TypeId::from_raw_unchecked(0);

/// What an object is declared as: a type, or several from an `either`. A type is its own sort.
pub type Sort = u16;

/// Which types each object has.
#[derive(Default)]
pub struct Sorts {
    /// For each sort, the types that it belongs to.
    ancestors: Vec<FixedBitSet>,
    mixed: FxHashMap<Vec<TypeId>, Sort>,
    pub of_object: IndexVec<ObjectId, Sort>,
}

impl Sorts {
    /// The sort of an object with all of `types`. Without any, it is a mistake that fits anywhere.
    pub fn of(&mut self, types: &[TypeId]) -> Option<Sort> {
        if let [only] = types {
            return Some(only.raw() as Sort);
        }
        if !self.mixed.contains_key(types) && self.ancestors.len() < MAX_TYPES {
            let mut all = FixedBitSet::with_capacity(self.ancestors[0].len());
            all.set_range(.., types.is_empty());
            types.iter().for_each(|ty| all.union_with(&self.ancestors[ty.index()]));
            self.mixed.insert(types.to_vec(), self.ancestors.len() as Sort);
            self.ancestors.push(all);
        }
        self.mixed.get(types).copied()
    }

    /// Whether `object` has one of `types`.
    #[inline]
    pub fn has(&self, object: ObjectId, types: &[TypeId]) -> bool {
        let own = || &self.ancestors[usize::from(self.of_object[object])];
        types.iter().any(|&ty| ty == OBJECT || own().contains(ty.index()))
    }

    /// Whether one sort has every type of another.
    pub fn is_within(&self, narrow: Sort, wide: Sort) -> bool {
        self.ancestors[usize::from(wide)].is_subset(&self.ancestors[usize::from(narrow)])
    }

    /// Whether an object could have one of `these` types and one of `those`.
    pub fn overlap(&self, these: &[TypeId], those: &[TypeId]) -> bool {
        let meets = |set: &FixedBitSet, types: &[TypeId]| types.iter().any(|ty| set[ty.index()]);
        let likely = these.iter().chain(those).take(2).map(|ty| &self.ancestors[ty.index()]);
        likely.chain(&self.ancestors).any(|set| meets(set, these) && meets(set, those))
    }

    /// The types that `object` was declared with.
    pub fn declared(&self, object: ObjectId) -> Vec<TypeId> {
        let sort = self.of_object[object];
        let mixed = self.mixed.iter().find(|entry| *entry.1 == sort);
        mixed.map_or_else(|| vec![TypeId::new(sort.into())], |entry| entry.0.clone())
    }
}

impl Checker<'_> {
    pub(super) fn types(&mut self, domain: &Definition) -> Result<(), Stop> {
        let mut listed = FixedBitSet::with_capacity(MAX_TYPES);

        for section in domain.sections(Kind::Types) {
            let mut pending = Vec::new();
            self.each_item(Rule::names, section.windows(), |this, item| match item.rule() {
                Rule::name => {
                    let ty = this.declare_type(item);
                    if ty != OBJECT && !listed.put(ty.index()) {
                        this.model.types[ty].span = Some(item.span());
                    }
                    pending.push(ty);
                }
                Rule::of_type => this.declare_parents(std::mem::take(&mut pending), item),
                _ => this.unexpected(item, "the name of a type"),
            })?;
        }
        for ty in self.model.types.indices().skip(1) {
            let parents = &mut self.model.types[ty].parents;
            parents.sort_unstable();
            parents.dedup();
            if parents.is_empty() {
                parents.push(OBJECT);
            }
        }
        self.proofread_parents(&listed)?;
        self.close_hierarchy()
    }

    fn declare_type(&mut self, name: Node) -> TypeId {
        if let Some(&known) = self.type_ids.get(name.text()) {
            return known;
        }
        if self.model.types.len() == MAX_TYPES {
            self.report.limit(name.span(), format!("there are more than {MAX_TYPES} types"));
            return OBJECT;
        }
        let span = Some(name.span());
        let ty = Type { name: name.text().into(), parents: vec![], objects: vec![], span };
        let id = self.model.types.push(ty);
        self.type_ids.insert(name.text().into(), id);
        id
    }

    fn declare_parents(&mut self, mut children: Vec<TypeId>, of_type: Node) {
        let parents = self.type_list(of_type, |this, name| Some(this.declare_type(name)));
        if children.is_empty() {
            let help = "declare one level at a time: `child - parent parent - grandparent`";
            self.report.add(nothing_to_type(of_type).help(help));
        }
        children.sort_unstable();
        children.dedup();
        for child in children {
            // A parent listed among its own children says nothing.
            let others = parents.iter().filter(|&&parent| parent != child);
            if child != OBJECT {
                self.model.types[child].parents.extend(others);
            } else if others.count() > 0 {
                let message = "`object` is the type of everything, so it cannot have a parent";
                let warning = Diagnostic::warning("parent-of-object", message);
                let warning = warning.label(of_type.span(), "ignored for `object`");
                self.report.add(warning.help("give your own type another name, such as `item`"));
            }
        }
    }

    /// A parent is declared by its use, so a slip in its name would quietly split the hierarchy.
    fn proofread_parents(&mut self, listed: &FixedBitSet) -> Result<(), Stop> {
        let types = &self.model.types;
        let unlisted = types.iter_enumerated().skip(1).filter(|(id, _)| !listed[id.index()]);
        for (_, parent) in unlisted.take(MOST_PROOFREAD) {
            self.budget.tick(types.len() as Work * 100)?;
            let names = listed.ones().map(|index| &types[index]);
            let unrelated =
                names.filter(|ty| ty.parents.iter().all(|&p| types[p].name != parent.name));
            let meant = did_you_mean(&parent.name, unrelated.map(|ty| &*ty.name))
                .filter(|meant| meant.len() > 3 && strsim::osa_distance(meant, &parent.name) == 1);
            if let (Some(_), Some(span)) = (meant, parent.span) {
                let message = format!("the type {} appears only as a parent", Quoted(&parent.name));
                let warning = Diagnostic::warning("misspelt-type", message);
                self.report.add(warning.label(span, "read as a new type").suggest(meant));
            }
        }
        Ok(())
    }

    /// Finds the ancestors of each type, and reports cycles.
    fn close_hierarchy(&mut self) -> Result<(), Stop> {
        let types = &self.model.types;
        let mut graph = DiGraph::<(), ()>::new();
        types.iter().for_each(|_| _ = graph.add_node(()));
        for (child, ty) in types.iter_enumerated() {
            graph.extend_with_edges(ty.parents.iter().map(|parent| (child.raw(), parent.raw())));
        }
        let mut ancestors = vec![FixedBitSet::new(); types.len()];
        // Components come parents first.
        for mut component in kosaraju_scc(&graph) {
            let mut all = FixedBitSet::with_capacity(types.len());
            all.insert(OBJECT.index());
            for &member in &component {
                all.insert(member.index());
                for parent in graph.neighbors(member) {
                    self.budget.tick(types.len() as Work / 64)?;
                    all.union_with(&ancestors[parent.index()]);
                }
            }
            component.iter().for_each(|member| ancestors[member.index()] = all.clone());
            if component.len() > 1 {
                component.sort_unstable();
                self.report.add(cycle(types, &component));
            }
        }
        self.sorts.ancestors = ancestors;
        Ok(())
    }

    /// The declared types after a dash, in ascending order; none if there is a mistake.
    pub(super) fn resolve_types(&mut self, of_type: Node) -> Vec<TypeId> {
        self.type_list(of_type, |this, name| {
            let ty = this.type_ids.get(name.text()).copied();
            if ty.is_none() && this.report.is_new("type", name.text()) {
                let names = this.model.types.iter().map(|ty| &*ty.name);
                let error = Diagnostic::error("undeclared-type", format!("undeclared type {name}"))
                    .label(name.span(), "")
                    .help("declare it in the domain's `(:types ...)`")
                    .suggest(did_you_mean(name.text(), names));
                this.report.add(error);
            }
            ty
        })
    }

    fn type_list(
        &mut self,
        of_type: Node,
        mut look_up: impl FnMut(&mut Self, Node) -> Option<TypeId>,
    ) -> Vec<TypeId> {
        let mut names: Vec<_> = match of_type.children().next() {
            Some(either) if either.rule() == Rule::either => either.children().collect(),
            name => name.into_iter().collect(),
        };
        if names.is_empty() {
            let error = Diagnostic::error("missing-type", "`-` must be followed by a type");
            let label = "expected `- TYPE` or `- (either TYPE ...)`";
            self.reject(of_type, error.label(of_type.span(), label));
        }
        if let Some(extra) = names.get(MAX_ALTERNATIVES) {
            self.report
                .limit(extra.span(), format!("an `either` has more than {MAX_ALTERNATIVES} types"));
            names.clear();
        }
        let mut types = Vec::new();
        for &name in &names {
            match name.rule() {
                Rule::name => types.extend(look_up(self, name)),
                _ => self.unexpected(name, "the name of a type"),
            }
        }
        if types.len() < names.len() {
            types.clear();
        }
        types.sort_unstable();
        types.dedup();
        types
    }

    /// Lists the objects of each type.
    pub(super) fn fill_types(&mut self) -> Result<(), Stop> {
        if self.report.errors() > 0 {
            return Ok(());
        }
        let mut counts = vec![0; self.sorts.ancestors.len()];
        self.sorts.of_object.iter().for_each(|&sort| counts[usize::from(sort)] += 1);
        let mut sizes = vec![0; self.model.types.len()];
        for (types, count) in
            self.sorts.ancestors.iter().zip(counts).filter(|(_, count)| *count > 0)
        {
            types.ones().for_each(|ty| sizes[ty] += count);
        }
        self.budget.reserve(sizes.iter().sum::<usize>() * size_of::<ObjectId>())?;
        self.model
            .types
            .iter_mut()
            .zip(sizes)
            .for_each(|(ty, size)| ty.objects.reserve_exact(size));
        for (object, &sort) in self.sorts.of_object.iter_enumerated() {
            for ty in self.sorts.ancestors[usize::from(sort)].ones() {
                self.budget.tick(5)?;
                self.model.types[ty].objects.push(object);
            }
        }
        Ok(())
    }

    /// The inverse of [`Self::fill_types`].
    pub(super) fn recall_sorts(&mut self) -> Result<(), Stop> {
        self.close_hierarchy()?;
        let mut narrowest = index_vec![Vec::<TypeId>::new(); self.model.objects.len()];
        for (id, ty) in self.model.types.iter_enumerated() {
            let is_within =
                |narrow: TypeId, wide: TypeId| self.sorts.ancestors[narrow.index()][wide.index()];
            for &object in &ty.objects {
                self.budget.tick(20)?;
                if !narrowest[object].iter().any(|&other| is_within(other, id)) {
                    narrowest[object].retain(|&other| !is_within(id, other));
                    narrowest[object].push(id);
                }
            }
        }
        let sort =
            |types: &Vec<_>| self.sorts.of(types).expect("there are no more sorts than at first");
        self.sorts.of_object = narrowest.iter().map(sort).collect();
        Ok(())
    }
}

/// An error for a `- type` that follows no name.
pub fn nothing_to_type(of_type: Node) -> Diagnostic {
    Diagnostic::error("missing-name", format!("{of_type} follows no name"))
        .label(of_type.span(), "expected a name before this")
}

fn cycle(types: &IndexVec<TypeId, Type>, members: &[NodeIndex]) -> Diagnostic {
    let members = members.iter().take(5).map(|member| &types[member.index()]);
    let names: Vec<_> = members.clone().map(|ty| Quoted(&ty.name).to_string()).collect();
    let message = format!("the types {} are subtypes of each other", names.join(" and "));
    let error = Diagnostic::error("cyclic-types", message)
        .help("a `- parent` applies to every name since the previous dash");
    members
        .filter_map(|ty| ty.span)
        .fold(error, |error, span| error.label(span, "part of the cycle"))
}

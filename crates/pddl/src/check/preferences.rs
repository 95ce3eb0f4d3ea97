//! Separates the preferences of a goal or a precondition from what it demands.

use super::*;

impl Checker<'_> {
    /// What a precondition demands. Its preferences join `preferences`.
    pub(super) fn precondition(
        &mut self,
        node: Node,
        preferences: &mut Vec<Preference>,
    ) -> Condition {
        let arity = self.scope.len();
        let hard = self.hard_part(node, &mut |this, preference| {
            if let Some((name, body)) = this.preference(preference) {
                let forall = this.enclosing(arity, preference.span());
                preferences.push(Preference { name, forall, condition: this.condition(body) });
            }
        });
        hard.unwrap_or(conditions::truth(node.span()))
    }

    /// What a goal demands, if anything. Its preferences become constraints on the last state.
    pub(super) fn hard_goal(&mut self, node: Node) -> Option<Condition> {
        self.hard_part(node, &mut |this, preference| {
            let Some((name, body)) = this.preference(preference) else { return };
            this.add_constraint(Some(name), preference.span(), |this| {
                let modality = Modality::AtEnd(this.condition(body));
                vec![Trajectory { forall: Vec::new(), modality, span: body.span() }]
            });
        })
    }

    /// Drops the preferences of a goal that is about to be replaced.
    pub(super) fn forget_goal_preferences(&mut self) {
        let goal = self.model.goal.condition.span;
        let is_inside =
            |span: Span| span.file == goal.file && (goal.start..goal.end).contains(&span.start);
        self.model.constraints.retain(|constraint| !is_inside(constraint.span));
    }

    /// Lowers `node` without its preferences, which go to `prefer`. `None` if it has nothing else.
    fn hard_part(
        &mut self,
        node: Node,
        prefer: &mut impl FnMut(&mut Self, Node),
    ) -> Option<Condition> {
        let formula = match node.rule() {
            Rule::preference => {
                prefer(self, node);
                return None;
            }
            Rule::conjunction if node.children().next().is_some() => {
                let parts: Vec<_> =
                    node.children().filter_map(|part| self.hard_part(part, prefer)).collect();
                (!parts.is_empty()).then_some(Formula::And(parts))?
            }
            Rule::universal => {
                let (variables, body) =
                    self.quantified(node, |this, body| this.hard_part(body, prefer))?;
                Formula::Forall(variables, body?.into())
            }
            _ => return Some(self.condition(node)),
        };
        Some(Condition { formula, span: node.span() })
    }

    /// The name and the body of a preference.
    pub(super) fn preference<'t>(&mut self, node: Node<'t>) -> Option<(PreferenceId, Node<'t>)> {
        let name = node.children().next().filter(|first| first.rule() == Rule::name);
        let rest = node.children().skip(usize::from(name.is_some()));
        let body = self.only_formula(node.keyword().1, rest)?;
        let name = name.map_or("", Node::text);
        let declare = || self.model.preferences.push(name.into());
        Some((*self.preference_ids.entry(name.into()).or_insert_with(declare), body))
    }
}

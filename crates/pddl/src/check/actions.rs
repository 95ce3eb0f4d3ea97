//! `:action`.

use super::*;
use crate::report::Feature;
use crate::syntax::ACTION_KEYS;

impl Checker<'_> {
    pub(super) fn actions(&mut self, domain: &Definition) -> Result<(), Stop> {
        let mut declared = FxHashMap::default();
        for section in domain.sections(Kind::Action) {
            let Some(tree) = self.parse(Rule::action, section.body)? else { continue };
            let Some(action) = self.action(tree.root(), section.keyword) else { continue };
            let first = *declared.entry((action.name.clone(), action.arity)).or_insert(action.span);
            if first != action.span {
                let error =
                    duplicate("duplicate-action", "action", &action.name, action.span, first);
                self.report.add(error.help("rename one, so that a step of a plan has one meaning"));
            }
            self.model.actions.push(action);
        }
        Ok(())
    }

    fn action(&mut self, root: Node, keyword: Span) -> Option<Action> {
        let Some(name) = root.children().next().filter(|name| name.rule() == Rule::name) else {
            let error = Diagnostic::error("missing-name", "the action has no name");
            self.report
                .add(error.label(keyword, "expected `(:action NAME :parameters (...) ...)`"));
            return None;
        };
        let [parameters, precondition, effect] = self.action_parts(root);
        if let Some(part) = parameters {
            self.action_parameters(part);
        }
        let arity = self.variables.len();
        let mut preferences = Vec::new();
        let precondition = precondition
            .and_then(|part| self.only_formula(part.keyword().1, part.children()))
            .map_or_else(
                || conditions::truth(name.span()),
                |formula| self.precondition(formula, &mut preferences),
            );
        let effects = effect
            .and_then(|part| self.only_formula(part.keyword().1, part.children()))
            .map_or_else(Vec::new, |formula| self.effects(formula));
        let variables = self.take_variables();
        Some(Action {
            name: name.text().into(),
            arity,
            variables,
            precondition,
            preferences,
            effects,
            span: name.span(),
        })
    }

    /// The parameters, the precondition and the effect, which may come in any order.
    fn action_parts<'t>(&mut self, root: Node<'t>) -> [Option<Node<'t>>; 3] {
        let mut parts = [None; 3];
        let mut is_garbled = false;
        for part in root.children().skip(1) {
            let index = match part.rule() {
                Rule::parameters => 0,
                Rule::precondition => 1,
                Rule::effects_part => 2,
                _ => {
                    self.unknown_part(part);
                    is_garbled = true;
                    continue;
                }
            };
            if let Some(first) = parts[index].replace(part) {
                let message = format!("the action has a second `{}`", ACTION_KEYS[index]);
                let error = Diagnostic::error("duplicate-part", message)
                    .label(part.keyword().1, "")
                    .label(first.keyword().1, "the first");
                self.report.add(error);
            }
        }
        self.has_lost_variables |= is_garbled && parts[0].is_none();
        parts
    }

    fn action_parameters(&mut self, part: Node) {
        let lists: Vec<_> = part.children().take(2).collect();
        match lists[..] {
            [] => {}
            [list] if list.rule() == Rule::variables => _ = self.bind(list.children()),
            [.., last] => {
                let message = "the parameters go in one pair of parentheses";
                let error = Diagnostic::error("unexpected-text", message);
                self.report.add(error.label(last.span(), "expected `(?x - TYPE ?y - TYPE)`"));
                self.has_lost_variables = true;
            }
        }
    }

    fn unknown_part(&mut self, part: Node) {
        if part.rule() == Rule::stray {
            let mut error = unexpected(
                part.written(),
                part.span(),
                "`:parameters`, `:precondition` or `:effect`",
            );
            if part.text().starts_with(char::is_alphabetic) {
                error = error.help("the name of an action is one word");
            }
            return self.reject(part, error);
        }
        let key = part.head();
        let feature = match key.text() {
            ":vars" | ":expansion" | ":maintain" | ":only-in-expansions" => Feature::Obsolete,
            ":observe" => Feature::Sensing,
            ":agent" => Feature::Agents,
            _ if self.report.is_full() => return,
            word => {
                self.has_lost_variables |= word.contains("param");
                return self.report.add(unknown_key(key));
            }
        };
        self.has_lost_variables = true;
        self.report.unsupported(feature, key.span());
    }
}

fn unknown_key(key: Node) -> Diagnostic {
    let error = Diagnostic::error("unknown-keyword", format!("unknown keyword {key} in an action"));
    let error = error.label(key.span(), "");
    match key.text() {
        ":duration" => error.help("only a `:durative-action` has a duration"),
        ":cost" => error.help("add `(increase (total-cost) AMOUNT)` to the effect"),
        ":condition" | ":pre" | ":precond" => error.suggest(Some(":precondition")),
        ":postcondition" | ":postconditions" | ":post" | ":eff" => error.suggest(Some(":effect")),
        ":params" | ":args" | ":arguments" => error.suggest(Some(":parameters")),
        word => error
            .help("an action has `:parameters`, `:precondition` and `:effect`")
            .suggest(did_you_mean(word, ACTION_KEYS)),
    }
}

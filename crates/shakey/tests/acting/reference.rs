//! The slow twin of a `World`: a problem that is written out and read again after each change.

use std::collections::BTreeSet;

use fastrand::Rng;
use shakey::{Budget, Model, Number, Observation, Outcome, Problem, SolveOptions, World};
use shakey_testkit::{Features, Interpreter, RandomTask, random_task};

pub struct Reference {
    pub task: RandomTask,
    pub facts: BTreeSet<String>,
    pub goal: String,
    pub rng: Rng,
    objects: Vec<(String, String)>,
}

impl Reference {
    pub fn new(seed: u64) -> Self {
        let task = random_task(seed, Features::random(seed));
        let facts = basic_facts(&task.model, &Interpreter::new(&task.model).initial());
        let goal = own_goal(&task);
        Self { task, facts, goal, rng: Rng::with_seed(seed), objects: Vec::new() }
    }

    pub fn text(&self) -> String {
        let model = &self.task.model;
        let mut init: Vec<_> = self.facts.iter().cloned().collect();
        for (function, values) in model.functions.iter().zip(&model.values) {
            let value = |(objects, number)| {
                format!("(= {} {number})", model.ground_text(&function.name, objects))
            };
            init.extend(values.arguments.iter().zip(&values.numbers).map(value));
        }
        init.extend(
            model.metric.iter().map(|metric| format!("(= (total-cost) {})", metric.initial)),
        );
        let metric = if model.metric.is_some() { "(:metric minimize (total-cost))" } else { "" };
        let head = self.task.problem.split("(:init").next().unwrap();
        let added: String =
            self.objects.iter().map(|(name, ty)| format!("(:objects {name} - {ty})")).collect();
        format!("{head}{added}\n(:init {})\n(:goal {}){metric})", init.join(" "), self.goal)
    }

    pub fn problem(&self) -> Problem {
        Problem::parse(&self.task.domain, &self.text(), &mut Budget::default()).unwrap()
    }

    pub fn world(&self) -> World {
        World::new(self.problem(), &mut Budget::default()).unwrap()
    }

    pub fn solve(&self, options: &SolveOptions) -> Outcome {
        self.problem().solve(options, &mut Budget::default(), &mut |_| {}).unwrap().outcome
    }

    pub fn applicable(&self) -> Vec<String> {
        let problem = self.problem();
        let (model, interpreter) = (problem.model(), Interpreter::new(problem.model()));
        let steps = interpreter.applicable(&interpreter.initial());
        steps.iter().map(|step| model.step_text(step)).collect()
    }

    /// The facts after `plan` if every step applies, and its cost if it also reaches the goal.
    pub fn run(&self, plan: &[String]) -> Option<(BTreeSet<String>, Option<Number>)> {
        let problem = self.problem();
        let (model, interpreter) = (problem.model(), Interpreter::new(problem.model()));
        let (mut state, mut steps) = (interpreter.initial(), Vec::new());
        for text in plan {
            let mut all = interpreter.steps.iter();
            let step = all.find(|step| model.step_text(step) == *text)?;
            state = interpreter.successor(&state, step)?.0;
            steps.push(step.clone());
        }
        Some((basic_facts(model, &state), interpreter.plan_cost(&steps)))
    }

    pub fn cost(&self, plan: &[String]) -> Option<Number> {
        self.run(plan)?.1
    }

    pub fn apply(&mut self, step: &str) {
        self.facts = self.run(&[step.into()]).unwrap().0;
    }

    /// Flips a few facts of any kind, and now and then adds an object.
    pub fn disturb(&mut self) -> Observation {
        let mut seen = Observation::default();
        if self.objects.len() < 2 && self.rng.u8(..8) == 0 {
            let ty = &self.rng.choice(&self.task.model.types.raw).unwrap().name;
            seen = seen.object(format!("new{}", self.objects.len()), ty);
            self.objects.extend(seen.objects.clone());
        }
        let count = self.rng.usize(1..=2);
        let flipped: BTreeSet<_> = (0..count).filter_map(|_| self.atom(false)).collect();
        for fact in flipped {
            if self.facts.remove(&fact) {
                seen = seen.is_false(fact);
            } else {
                self.facts.insert(fact.clone());
                seen = seen.is_true(fact);
            }
        }
        seen
    }

    pub fn change_goal(&mut self) {
        let mut literals = Vec::new();
        for _ in 0..self.rng.usize(1..=3) {
            let (atom, is_negated) = (self.atom(true), self.rng.u8(..3) == 0);
            literals
                .extend(atom.map(|atom| if is_negated { format!("(not {atom})") } else { atom }));
        }
        self.goal = match self.rng.u8(..6) {
            0 => own_goal(&self.task),
            1 => format!("(or {})", literals.join(" ")),
            _ => format!("(and {})", literals.join(" ")),
        };
    }

    /// A true fact, or any well-typed one.
    pub fn atom(&mut self, may_be_derived: bool) -> Option<String> {
        if self.rng.u8(..3) == 0 {
            return self.rng.choice(&self.facts).cloned();
        }
        let problem = self.problem();
        let model = problem.model();
        let predicate = self
            .rng
            .choice(&model.predicates.raw)
            .filter(|p| may_be_derived || p.stratum.is_none())?;
        let objects = predicate
            .parameters
            .iter()
            .map(|parameter| self.rng.choice(model.range(parameter).to_vec()));
        Some(model.ground_text(&predicate.name, &objects.collect::<Option<Vec<_>>>()?))
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}\n{}", self.task.domain, self.text())
    }
}

fn own_goal(task: &RandomTask) -> String {
    let rest = task.problem.split("(:goal ").nth(1).unwrap();
    let goal = match rest.split_once("(:metric") {
        Some((goal, _)) => goal.trim_end().strip_suffix(')'),
        None => rest.trim_end().strip_suffix("))"),
    };
    goal.unwrap().into()
}

fn basic_facts(model: &Model, state: &shakey_testkit::State) -> BTreeSet<String> {
    let basic = state.iter().filter(|(id, _)| model.predicates[*id].stratum.is_none());
    basic.map(|(id, objects)| model.ground_text(&model.predicates[*id].name, objects)).collect()
}

//! Policies that reach the goal whatever the outcomes, in the manner of PRP and PR2 (Muise,
//! McIlraith and Beck 2012 and 2024).
//!
//! Plans in the determinisation are regressed into a `controller`. Each outcome that it does not
//! handle gets a plan of its own. One without a plan is a dead end, and the steps that risk it are
//! forbidden from then on. No strong-cyclic policy takes such a step, so if the start is a dead end
//! there is none.

mod controller;
mod dead_ends;
mod guard;
mod planner;
mod strong;

use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{FactId, OpId, Space, State};

use crate::{Rule, Uncertain};
use controller::{Controller, Edge, NodeId};
use dead_ends::DeadEnds;
use planner::Planner;

/// What a policy must guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// The goal stays within reach.
    StrongCyclic,
    /// Every run ends in the goal, and visits no state twice.
    Strong,
}

/// Whether a [`Demand`] can be met.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Policy {
        rules: Vec<Rule>,
        /// Whether it is proved to have no cycle.
        is_strong: bool,
    },
    Impossible {
        /// Whether some lucky run gets there.
        is_goal_reachable: bool,
    },
}

/// Finds a policy, or proves that there is none. After a stop it can go on, or show how far it got.
pub struct Solver<'a> {
    task: &'a Uncertain,
    space: &'a Space<'a>,
    demand: Demand,
    start: State,
    controller: Controller<'a>,
    dead_ends: DeadEnds<'a>,
    /// The rules of the first plan, once there is one.
    lucky: Option<Vec<Rule>>,
    /// The work that the plan for one outcome may take before it is put off.
    patience: Work,
}

/// How a walk through the controller ended.
#[derive(PartialEq)]
enum Walk {
    /// Every outcome is handled.
    Closed,
    /// The controller has changed.
    Changed,
    /// More steps are forbidden than the planner knows.
    Learned,
    /// The start is a dead end.
    Hopeless,
}

/// What there is to do in a state.
enum Found {
    Node(NodeId),
    /// It is in a known region of dead ends.
    DeadEnd,
    /// The search for a plan was put off.
    TooHard,
}

impl<'a> Solver<'a> {
    /// `space` must have every operator of `task`.
    pub fn new(task: &'a Uncertain, space: &'a Space<'a>, demand: Demand) -> Self {
        Self {
            task,
            space,
            demand,
            start: space.state(&task.query.start),
            controller: Controller::new(task, space),
            dead_ends: DeadEnds::new(task, space),
            lucky: None,
            patience: 20 * MILLISECOND,
        }
    }

    pub fn run(&mut self, budget: &mut Budget) -> Result<Verdict, Stop> {
        while self.close(budget)? {
            let (rules, is_strong) = self.controller.rules(&self.start);
            if is_strong || self.demand == Demand::StrongCyclic {
                return Ok(Verdict::Policy { rules, is_strong });
            }
            self.controller = Controller::new(self.task, self.space);
            // Most cycles are retries. Without those, the same method often settles the matter.
            let search = |this: &mut Self, planner: &Planner, budget: &mut Budget| {
                strong::search(&mut this.controller, planner, &this.start, budget)
            };
            if !self.dead_ends.forbid_retries() && !self.with_planner(budget, search)? {
                break;
            }
        }
        Ok(Verdict::Impossible { is_goal_reachable: self.lucky.is_some() })
    }

    /// The rules so far. If there are any, some run that follows them reaches the goal.
    pub fn rules(&self) -> Vec<Rule> {
        let rules = self.controller.draft(&self.start);
        rules.filter(|rules| !rules.is_empty()).or_else(|| self.lucky.clone()).unwrap_or_default()
    }

    /// Facts from which no run reaches the goal, if an outcome has been seen to lead there.
    pub fn dead_end(&self) -> Option<&[FactId]> {
        self.dead_ends.plainest()
    }

    /// Grows the controller until it handles every outcome. False if none can.
    fn close(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        let mut end = Walk::Learned;
        while end == Walk::Learned {
            end = self.with_planner(budget, |this, planner, budget| {
                let mut walk = Walk::Changed;
                while walk == Walk::Changed {
                    walk = this.walk(planner, budget)?;
                }
                Ok(walk)
            })?;
        }
        Ok(end == Walk::Closed)
    }

    /// Does `job` with a planner that obeys the bans so far.
    fn with_planner<T>(
        &mut self,
        budget: &mut Budget,
        job: impl FnOnce(&mut Self, &Planner, &mut Budget) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let guarded = self.dead_ends.guard(budget)?;
        let space = guarded.as_ref().map(|it| Space::restricted(&it.task, it.ops.clone(), budget));
        let (space, task) = (space.transpose()?, self.task);
        let planner = Planner::new(space.as_ref().unwrap_or(self.space), task, budget)?;
        job(self, &planner, budget)
    }

    /// Visits what the start leads to, and handles the open outcomes. Those nearest to the goal go
    /// first, so that later plans join nodes whose conditions are final.
    fn walk(&mut self, planner: &Planner, budget: &mut Budget) -> Result<Walk, Stop> {
        self.controller.sweep(budget)?;
        let Found::Node(root) = self.handle(&self.start.clone(), None, planner, budget)? else {
            return Ok(Walk::Hopeless);
        };
        self.lucky.get_or_insert_with(|| self.controller.rules(&self.start).0);
        let (mut open, mut walk, mut has_put_off) = (Vec::new(), Walk::Closed, false);
        self.controller.visit(root, &mut open);
        while let Some(edge) = open.pop() {
            budget.tick(50)?;
            if !self.controller.is_alive(edge.from) {
                continue;
            } else if let Some(next) = self.controller.target(edge) {
                self.controller.visit(next, &mut open);
                continue;
            }
            walk = Walk::Changed;
            let state = self.controller.successor(edge);
            match self.handle(&state, Some(edge), planner, budget)? {
                Found::Node(next) => {
                    self.controller.link(edge, next, budget)?;
                    open.push(edge);
                }
                Found::DeadEnd => self.retreat(edge, &state),
                // An easier outcome may show that this one need never be faced.
                Found::TooHard => has_put_off = true,
            }
            if self.dead_ends.has_news() {
                // A new planner is dear, so first learn all that comes cheaply.
                open.into_iter().try_for_each(|edge| self.probe(edge, planner, budget))?;
                return Ok(Walk::Learned);
            }
        }
        self.patience = self.patience.saturating_mul(if has_put_off { 4 } else { 1 });
        Ok(walk)
    }

    /// Finds out what to do in `state`, which comes by `edge` unless it is the start.
    fn handle(
        &mut self,
        state: &State,
        edge: Option<Edge>,
        planner: &Planner,
        budget: &mut Budget,
    ) -> Result<Found, Stop> {
        budget.tick(self.controller.find_work() + self.dead_ends.find_work())?;
        if self.dead_ends.find(state).is_some() {
            return Ok(Found::DeadEnd);
        } else if let Some(node) = self.controller.find(state) {
            return Ok(Found::Node(node));
        } else if let Some(edge) = edge
            && let Some(plan) = planner.rejoin(state, self.controller.intended(edge), budget)?
        {
            return self.adopt(state, &plan, budget).map(Found::Node);
        } else if self.dead_ends.recognise(state, planner, budget)? {
            return Ok(Found::DeadEnd);
        }
        let before = budget.work();
        let answer = match edge {
            Some(_) => budget.attempt(self.patience, |budget| planner.finish(state, budget))?,
            None => Some(planner.finish(state, budget)?),
        };
        match answer {
            Some(Some(plan)) => {
                self.patience = self.patience.max(2 * (budget.work() - before));
                self.adopt(state, &plan, budget).map(Found::Node)
            }
            Some(None) => {
                self.dead_ends.add_single(state, planner, budget).map(|()| Found::DeadEnd)
            }
            None => Ok(Found::TooHard),
        }
    }

    /// Follows `plan` until the controller knows what to do, and regresses that part into it.
    fn adopt(&mut self, state: &State, plan: &[OpId], budget: &mut Budget) -> Result<NodeId, Stop> {
        let (mut path, mut state) = (Vec::new(), state.clone());
        let mut node = loop {
            budget.tick(self.controller.find_work())?;
            if let Some(node) = self.controller.find(&state) {
                break node;
            }
            let op = plan[path.len()];
            path.push((state.clone(), op));
            self.space.advance(&mut state, op);
        };
        for (state, op) in path.into_iter().rev() {
            budget.tick(3 * self.controller.find_work())?;
            node = match self.controller.find(&state) {
                Some(shortcut) => shortcut,
                None => self.controller.add(state, op, node),
            };
        }
        Ok(node)
    }

    /// Gives up the step that led to the dead end `state`.
    fn retreat(&mut self, edge: Edge, state: &State) {
        self.controller.remove(edge.from);
        self.dead_ends.forbid_step(self.controller.state(edge.from), edge.outcome, state);
    }

    /// Retreats from `edge` if it plainly leads to a dead end.
    fn probe(&mut self, edge: Edge, planner: &Planner, budget: &mut Budget) -> Result<(), Stop> {
        let state = self.controller.successor(edge);
        if self.controller.target(edge).is_none()
            && (self.dead_ends.find(&state).is_some()
                || self.dead_ends.recognise(&state, planner, budget)?)
        {
            self.retreat(edge, &state);
        }
        Ok(())
    }
}

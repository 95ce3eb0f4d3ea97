//! Draws states as towers and as things in places, going by structure and never by names.

mod arrangement;
mod habits;
mod roles;
mod stage;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;
use shakey_pddl::Model;

use crate::facts::{Fact, State, Vocabulary};
use crate::text::{Listed, clip};
use arrangement::{Arrangement, Item, contents};
use roles::{Role, Roles};
use stage::{Size, Stage};

/// A picture of more items than this could not be read.
const MOST_ITEMS: usize = 150;
const LONGEST_LABEL: usize = 18;
const COLOURS: usize = 8;

/// A state: a picture of the facts that have one, and a list of the others.
#[derive(Template)]
#[template(path = "scene.html")]
pub struct Scene {
    pub picture: Option<Picture>,
    pub rest: Listed,
}

#[derive(Template)]
#[template(path = "picture.html")]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// The facts that it shows, for those who cannot see it.
    facts: Listed,
    shapes: Vec<Shape>,
}

impl HtmlSafe for Scene {}
impl HtmlSafe for Picture {}

pub struct Shape {
    item: Item,
    kind: Kind,
    label: String,
    colour: usize,
    x: u32,
    y: u32,
    width: u32,
    height: u32,
    /// Whether it is in a place, and not out in the world.
    is_nested: bool,
    /// For a hand, where its left finger is.
    claw: u32,
    has_moved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Thing,
    Marker,
    Place,
    Ground,
    Hand,
    World,
}

/// Draws some states in one manner.
pub struct Painter<'a> {
    vocabulary: &'a Vocabulary<'a>,
    cast: Cast<'a>,
    backdrop: Option<Backdrop>,
}

/// What a set of pictures has in common.
struct Backdrop {
    stage: Stage,
    /// Items that never move, and are drawn even where no fact mentions them.
    fixtures: BTreeSet<Item>,
}

/// What the items look like.
#[derive(Clone)]
pub struct Cast<'a> {
    model: &'a Model,
    roles: Roles,
    /// In the order of their colours.
    things: Vec<Item>,
}

impl<'a> Painter<'a> {
    /// Prepares to draw `states`, and a `goal`, which may leave much unsaid.
    pub fn new(vocabulary: &'a Vocabulary, states: &[&State], goal: &State) -> Self {
        let roles = Roles::infer(vocabulary, states, goal);
        let mut cast = Cast { model: vocabulary.model, roles, things: Vec::new() };
        let arrangements = states.iter().chain([&goal]).filter_map(|s| cast.roles.arrange(s));
        let items = arrangements.flat_map(|all| contents(&all).map(|(_, item)| item).collect_vec());
        let things = items.filter(|&item| cast.kind(item) == Kind::Thing);
        cast.things = things.collect::<BTreeSet<_>>().into_iter().collect();
        Self { vocabulary, backdrop: Backdrop::new(&cast, states, true), cast }
    }

    /// Draws one of the states that the painter was made for, and marks the things that were just
    /// put where they are by the `added` facts.
    pub fn scene(&self, state: &State, added: &[&Fact]) -> Scene {
        let roles = &self.cast.roles;
        let (drawn, rest): (Vec<_>, Vec<_>) = state.iter().partition(|fact| self.draws(fact));
        let picture = self.backdrop.as_ref().map(|Backdrop { stage, fixtures }| {
            let arrangement = roles.arrange(state).expect("the backdrop was made for this state");
            let mut shapes = stage.shapes(&self.cast, &completed(arrangement, fixtures));
            let moved = added.iter().filter_map(|fact| roles.read(fact)).map(|it| it.subject());
            let moved: BTreeSet<_> = moved.collect();
            shapes.iter_mut().for_each(|shape| shape.has_moved = moved.contains(&shape.item));
            let Size { width, height } = stage.size();
            Picture { width, height, facts: self.vocabulary.list(drawn), shapes }
        });
        Scene { picture, rest: self.vocabulary.list(rest) }
    }

    /// Draws only what the parts of the goal mention, and lists those that are no plain facts.
    pub fn goal(&self, parts: &[String]) -> Scene {
        let facts = self.vocabulary.parse_all(parts);
        let mut cast = self.cast.clone();
        cast.roles.fixed.clear();
        let backdrop = self.backdrop.as_ref().and(Backdrop::new(&cast, &[&facts], false));
        let painter = Self { vocabulary: self.vocabulary, cast, backdrop };
        let is_drawn = |part: &&String| {
            let fact = self.vocabulary.parse(part);
            fact.is_some_and(|fact| painter.draws(&fact))
        };
        let rest = Listed::new(parts.iter().filter(|part| !is_drawn(part)).collect_vec());
        Scene { rest, ..painter.scene(&facts, &[]) }
    }

    fn draws(&self, fact: &Fact) -> bool {
        self.backdrop.is_some() && self.cast.roles.read(fact).is_some()
    }

    /// Each predicate that is drawn, with what it means in the pictures.
    pub fn legend(&self) -> Vec<(String, String)> {
        let entry = |(&id, &role): (_, &Role)| {
            let name = self.cast.label(Item::Implied(id));
            let pair = |at: usize, verb| {
                let [thing, place] = [["x", "y"], ["y", "x"]][at];
                (format!("({name} x y)"), format!("{thing} {verb} {place}"))
            };
            match role {
                Role::Stacks(at) => pair(at, "stands on"),
                Role::Places(at) | Role::Copies(at) => pair(at, "is in"),
                Role::Site | Role::Hand => (format!("({name} x)"), format!("x is at “{name}”")),
                Role::Marker => (format!("({name} x)"), format!("“{name}” is in x")),
            }
        };
        self.cast.roles.of.iter().filter(|_| self.backdrop.is_some()).map(entry).collect()
    }

    /// Whether the facts have a picture that is too large to draw.
    pub fn is_overwhelmed(&self) -> bool {
        self.backdrop.is_none()
            && self.cast.things.len() + self.cast.roles.places.len() > MOST_ITEMS
    }
}

impl Backdrop {
    fn new(cast: &Cast, states: &[&State], with_empty_places: bool) -> Option<Self> {
        let mut arrangements = cast.roles.arrange_all(states)?;
        let (mut items, mut mobile) = (BTreeSet::new(), BTreeSet::new());
        for (&place, towers) in arrangements.iter().flatten() {
            for tower in towers {
                items.extend(tower);
                mobile.extend(&tower[usize::from(place == Item::World)..]);
            }
        }
        if items.is_empty() {
            return None;
        } else if with_empty_places {
            items.extend(cast.roles.places.iter().map(|&object| Item::Object(object)));
            let sites = cast.roles.of.iter().filter(|(_, role)| **role == Role::Hand);
            items.extend(sites.map(|(&id, _)| Item::Implied(id)));
        }
        if items.len() > MOST_ITEMS {
            return None;
        }
        let fixtures = &items - &mobile;
        arrangements = arrangements.into_iter().map(|found| completed(found, &fixtures)).collect();
        Some(Self { stage: Stage::new(cast, &arrangements), fixtures })
    }
}

/// Adds the `fixtures` that are missing.
fn completed(mut arrangement: Arrangement, fixtures: &BTreeSet<Item>) -> Arrangement {
    let towers = arrangement.entry(Item::World).or_default();
    let present = towers.iter().map(|tower| tower[0]).collect();
    towers.extend(fixtures.difference(&present).map(|&item| vec![item]));
    arrangement
}

impl Cast<'_> {
    fn kind(&self, item: Item) -> Kind {
        match item {
            Item::World => Kind::World,
            Item::Object(object) if self.roles.floors.contains(&object) => Kind::Ground,
            Item::Object(object) if self.roles.places.contains(&object) => Kind::Place,
            Item::Object(_) => Kind::Thing,
            Item::Implied(id) => match self.roles.of[&id] {
                Role::Marker => Kind::Marker,
                Role::Hand => Kind::Hand,
                _ if self.roles.has_towers() => Kind::Ground,
                _ => Kind::Place,
            },
        }
    }

    fn label(&self, item: Item) -> String {
        let name = match item {
            Item::World => "",
            Item::Object(object) => &self.model.objects[object],
            Item::Implied(id) => &self.model.predicates[id].name,
        };
        clip(name, LONGEST_LABEL)
    }

    fn colour(&self, item: Item) -> usize {
        self.things.binary_search(&item).unwrap_or(0) % COLOURS
    }
}

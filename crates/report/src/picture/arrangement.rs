//! A state as towers in places.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use shakey_pddl::{ObjectId, PredicateId};

use crate::facts::Fact;

/// Something that is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    /// What a predicate of one argument implies but does not name: a hand, a table, a robot.
    Implied(PredicateId),
    Object(ObjectId),
    /// The place of whatever has no other.
    World,
}

/// What a fact says in a picture.
#[derive(Clone, Copy)]
pub enum Statement {
    /// The first stands on the second.
    On(Item, Item),
    /// The first is in the second, and nowhere else.
    In(Item, Item),
    /// A copy of the first is in the second.
    CopyIn(Item, Item),
}

impl Statement {
    pub fn subject(self) -> Item {
        let (Self::On(thing, _) | Self::In(thing, _) | Self::CopyIn(thing, _)) = self;
        thing
    }
}

/// From the bottom up, and never empty.
pub type Tower = Vec<Item>;

/// The towers in each place.
pub type Arrangement = BTreeMap<Item, Vec<Tower>>;

/// Builds the towers, and puts each where any of its members is said to be. The answer is `None`
/// if no picture can show all that the facts say.
pub fn arrange<'a>(
    facts: impl IntoIterator<Item = &'a Fact>,
    read: impl Fn(&Fact) -> Option<Statement>,
) -> Option<Arrangement> {
    let (mut above, mut below, mut places) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    let (mut arrangement, mut items) = (Arrangement::new(), BTreeSet::new());
    for statement in facts.into_iter().filter_map(read) {
        match statement {
            Statement::On(top, support) => {
                set_once(&mut above, support, top)?;
                set_once(&mut below, top, support)?;
                items.extend([top, support]);
            }
            Statement::In(thing, place) => {
                set_once(&mut places, thing, place)?;
                items.extend([thing, place]);
            }
            Statement::CopyIn(thing, place) => {
                arrangement.entry(place).or_default().push(vec![thing]);
                items.insert(place);
            }
        }
    }
    let mut arranged = 0;
    for &base in items.iter().filter(|item| !below.contains_key(item)) {
        let tower = std::iter::successors(Some(base), |item| above.get(item).copied());
        let tower = tower.collect_vec();
        let place = tower.iter().filter_map(|item| places.get(item)).dedup().at_most_one().ok()?;
        arranged += tower.len();
        arrangement.entry(place.copied().unwrap_or(Item::World)).or_default().push(tower);
    }
    // Things that stand on each other in a circle have no base.
    (arranged == items.len()).then_some(arrangement)
}

fn set_once(map: &mut BTreeMap<Item, Item>, key: Item, value: Item) -> Option<()> {
    (*map.entry(key).or_insert(value) == value).then_some(())
}

/// Each place with each item that is in it.
pub fn contents(arrangement: &Arrangement) -> impl Iterator<Item = (Item, Item)> {
    arrangement
        .iter()
        .flat_map(|(&place, towers)| towers.iter().flatten().map(move |&i| (place, i)))
}

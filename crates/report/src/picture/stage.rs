//! Gives every place one size and every tower one spot, so that between two states only what has
//! moved is drawn elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::arrangement::{Arrangement, Item, Tower};
use super::{Cast, Kind, Shape};
use crate::text::width;

const THING: Size = Size { width: 38, height: 34 };
const GAP: u32 = 8;
const WIDEST_ROW: u32 = 1000;
/// The room for the name of a place.
const TITLE: u32 = 22;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

/// Room for one tower at a time.
#[derive(Default)]
struct Spot {
    /// The middle of its floor, from the top left corner of the place.
    foot: (u32, u32),
    size: Size,
    /// The bases that stand here, no two of them in the same state.
    bases: Vec<Item>,
}

#[derive(Default)]
pub struct Stage {
    sizes: BTreeMap<Item, Size>,
    spots: BTreeMap<Item, Vec<Spot>>,
}

impl Stage {
    pub fn new(cast: &Cast, states: &[Arrangement]) -> Self {
        let mut stage = Self::default();
        stage.measure(Item::World, cast, states);
        stage
    }

    pub fn size(&self) -> Size {
        self.sizes[&Item::World]
    }

    fn measure(&mut self, item: Item, cast: &Cast, states: &[Arrangement]) -> Size {
        if let Some(&size) = self.sizes.get(&item) {
            return size;
        }
        let (kind, label) = (cast.kind(item), width(&cast.label(item)) + 2 * GAP);
        let mut size = Size { width: label.max(THING.width), ..THING };
        if !matches!(kind, Kind::Thing | Kind::Marker) {
            let mut spots = self.spots(item, cast, states);
            size = pack(&mut spots, kind, label, cast);
            self.spots.insert(item, spots);
        }
        self.sizes.insert(item, size);
        size
    }

    /// Towers share a spot if they are never in `place` together.
    fn spots(&mut self, place: Item, cast: &Cast, states: &[Arrangement]) -> Vec<Spot> {
        let mut bases = BTreeMap::<Item, (Size, BTreeSet<usize>)>::new();
        for (index, state) in states.iter().enumerate() {
            for tower in state.get(&place).into_iter().flatten() {
                let sizes =
                    tower.iter().map(|&item| self.measure(item, cast, states)).collect_vec();
                let (size, present) = bases.entry(tower[0]).or_default();
                size.width = sizes.iter().fold(size.width, |most, size| most.max(size.width));
                size.height = size.height.max(sizes.iter().map(|size| size.height).sum());
                present.insert(index);
            }
        }
        let mut spots: Vec<(Spot, BTreeSet<usize>)> = Vec::new();
        for (base, (size, present)) in bases {
            let free = spots.iter().position(|(_, taken)| taken.is_disjoint(&present));
            let index = free.unwrap_or(spots.len());
            spots.resize_with(spots.len().max(index + 1), Default::default);
            let (spot, taken) = &mut spots[index];
            spot.size.width = spot.size.width.max(size.width);
            spot.size.height = spot.size.height.max(size.height);
            spot.bases.push(base);
            taken.extend(present);
        }
        spots.into_iter().map(|(spot, _)| spot).collect()
    }

    /// The shapes of a state that the stage was made for, each before those that lie within it.
    pub fn shapes(&self, cast: &Cast, state: &Arrangement) -> Vec<Shape> {
        let mut shapes = Vec::new();
        self.fill(Item::World, (0, 0), cast, state, &mut shapes);
        shapes
    }

    fn fill(
        &self,
        place: Item,
        (left, top): (u32, u32),
        cast: &Cast,
        state: &Arrangement,
        shapes: &mut Vec<Shape>,
    ) {
        let towers: &[Tower] = state.get(&place).map_or(&[], Vec::as_slice);
        for tower in towers {
            let spot = self.spots[&place].iter().find(|spot| spot.bases.contains(&tower[0]));
            let spot = spot.expect("every base has a spot");
            let mut y = top + spot.foot.1;
            for &item in tower {
                let size = self.sizes[&item];
                let x = left + spot.foot.0 - size.width / 2;
                y -= size.height;
                // Neighbouring rooms look better at one size.
                let is_room =
                    place == Item::World && tower.len() == 1 && cast.kind(item) == Kind::Place;
                let outline = if is_room { spot.size } else { size };
                let held = self.spots.get(&item).and_then(|spots| spots.first());
                let held = held.map_or(THING.width, |spot| spot.size.width);
                shapes.push(Shape {
                    item,
                    kind: cast.kind(item),
                    label: cast.label(item),
                    colour: cast.colour(item),
                    x: left + spot.foot.0 - outline.width / 2,
                    y: y + size.height - outline.height,
                    width: outline.width,
                    height: outline.height,
                    is_nested: place != Item::World,
                    claw: size.width.saturating_sub(held + GAP) / 2,
                    has_moved: false,
                });
                self.fill(item, (x, y), cast, state, shapes);
            }
        }
    }
}

/// Sets `spots` in centred rows within a place of this `kind`, and returns the size of the place.
fn pack(spots: &mut [Spot], kind: Kind, label: u32, cast: &Cast) -> Size {
    let (mut y, below) = match kind {
        Kind::World => (GAP / 2, GAP / 2),
        Kind::Ground => (0, TITLE + GAP / 2),
        Kind::Hand => (TITLE + GAP, 0),
        _ => (TITLE + GAP / 2, GAP),
    };
    let is_hand = |spot: &Spot| cast.kind(spot.bases[0]) == Kind::Hand;
    spots.sort_by_key(|spot| !is_hand(spot));
    let (hands, rest) = spots.split_at_mut(spots.partition_point(is_hand));
    let widest = rest.iter().map(|spot| spot.size.width).fold(1, u32::max);
    let columns = match rest.len() {
        count if kind == Kind::Ground => count,
        count @ 0..=3 => count.min((WIDEST_ROW / widest) as usize),
        count => ((count - 1).isqrt() + 1).min((WIDEST_ROW / widest) as usize),
    };
    let columns = columns.max(1);
    for column in 0..columns {
        let widest = rest.iter().skip(column).step_by(columns).map(|spot| spot.size.width).max();
        let spots = rest.iter_mut().skip(column).step_by(columns);
        spots.for_each(|spot| spot.size.width = widest.unwrap_or(0));
    }
    let rows = std::iter::once(hands).chain(rest.chunks_mut(columns));
    let rows = rows.filter(|row| !row.is_empty()).collect_vec();

    let span = |row: &[Spot]| row.iter().map(|spot| spot.size.width + GAP).sum::<u32>() + GAP;
    let width = rows.iter().map(|row| span(row)).fold(label.max(THING.width + 2 * GAP), u32::max);
    let least = y + THING.height;
    for (index, row) in rows.into_iter().enumerate() {
        let height = row.iter().map(|spot| spot.size.height).max().unwrap_or(0);
        let mut x = (width - span(row)) / 2 + GAP;
        y += height + if index > 0 { GAP } else { 0 };
        for spot in row {
            (spot.foot, spot.size.height) = ((x + spot.size.width / 2, y), height);
            x += spot.size.width + GAP;
        }
    }
    Size { width, height: y.max(least) + below }
}

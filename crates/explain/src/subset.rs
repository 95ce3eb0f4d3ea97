//! Minimal subsets by halving (Junker's QuickXplain).

use shakey_budget::Stop;

/// A subset of `items` that is `enough` and has no item to spare. Earlier items are preferred.
///
/// All of `items` must be enough and none of them not. Whatever holds a set that is enough must be
/// enough too. The number of tests grows with the logarithm of the number of items.
pub fn minimal<T: Clone>(
    items: &[T],
    enough: &mut impl FnMut(&[T]) -> Result<bool, Stop>,
) -> Result<Vec<T>, Stop> {
    besides(&[], items, enough)
}

fn besides<T: Clone>(
    given: &[T],
    items: &[T],
    enough: &mut impl FnMut(&[T]) -> Result<bool, Stop>,
) -> Result<Vec<T>, Stop> {
    if items.len() <= 1 {
        return Ok(items.to_vec());
    }
    let mut needed = |with: &[T], half: &[T]| {
        let given = [given, with].concat();
        if !with.is_empty() && enough(&given)? {
            Ok(Vec::new())
        } else {
            besides(&given, half, enough)
        }
    };
    let (early, late) = items.split_at(items.len() / 2);
    let late = needed(early, late)?;
    Ok([needed(&late, early)?, late].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earliest_sufficient_items_are_chosen_with_few_tests() {
        let (items, mut tests): (Vec<_>, _) = ((0..1000).collect(), 0);
        let mut enough = |set: &[i32]| {
            tests += 1;
            Ok(set.contains(&900) || [3, 500].iter().all(|item| set.contains(item)))
        };
        assert_eq!(minimal(&items, &mut enough), Ok(vec![3, 500]));
        assert!(tests < 40);
    }
}

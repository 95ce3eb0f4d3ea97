//! Guesses what a misspelt name was meant to be.

/// The candidate closest to `word`, if a slip of the fingers could explain the difference.
pub fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // A guess is not worth a noticeable wait.
    const LONGEST_WORD: usize = 100;
    const MOST_CANDIDATES: usize = 20_000;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let tolerance = (word.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= tolerance)
        .take(MOST_CANDIDATES)
        .map(|candidate| (strsim::osa_distance(word, candidate), candidate))
        .filter(|&(distance, candidate)| {
            (1..=tolerance).contains(&distance) && distance < word.len().max(candidate.len())
        })
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_names_are_proposed() {
        let names = ["a", "on", "on-table", "holding"];
        assert_eq!(did_you_mean("ontable", names), Some("on-table"));
        assert_eq!(did_you_mean("hodling", names), Some("holding"));
        assert_eq!(did_you_mean("clear", names), None);
        assert_eq!(did_you_mean("b", names), None);
    }
}

//! Bit rows that live inside larger arrays of words.

#[inline]
pub fn get(words: &[u64], bit: usize) -> bool {
    words[bit / 64] >> (bit % 64) & 1 == 1
}

/// Sets a bit, and returns what it was.
#[inline]
pub fn put(words: &mut [u64], bit: usize) -> bool {
    let (word, mask) = (&mut words[bit / 64], 1 << (bit % 64));
    std::mem::replace(word, *word | mask) & mask != 0
}

#[inline]
pub fn remove(words: &mut [u64], bit: usize) {
    words[bit / 64] &= !(1 << (bit % 64));
}

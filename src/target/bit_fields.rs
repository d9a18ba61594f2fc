//! Fields of an immediate whose bits need not be neighbours, as `vmcnt`'s are not.

/// Each set bit's rank among them, with its position.
fn set_bits(bits: u32) -> impl Iterator<Item = (usize, u32)> {
    (0..u32::BITS - bits.leading_zeros()).filter(move |position| bits >> position & 1 == 1).enumerate()
}

/// The value of the field that has these bits.
pub fn gather(immediate: u32, bits: u32) -> u32 {
    set_bits(bits).fold(0, |value, (rank, position)| value | (immediate >> position & 1) << rank)
}

/// The immediate in which the field has this value, and all else is zero.
pub fn scatter(value: u32, bits: u32) -> u32 {
    set_bits(bits).fold(0, |immediate, (rank, position)| immediate | (value >> rank & 1) << position)
}

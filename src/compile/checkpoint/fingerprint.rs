//! The hash that saved runs hold.

/// FNV-1a, which no release or platform changes. It tells accidents, and is no defence against forgery.
pub fn fingerprint<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    let mut hash = OFFSET_BASIS;
    for byte in parts.into_iter().flat_map(|part| part.bytes().chain([b'\n'])) {
        hash = (hash ^ u64::from(byte)).wrapping_mul(PRIME);
    }
    format!("{hash:016x}")
}

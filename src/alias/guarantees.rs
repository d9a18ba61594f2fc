//! Independence that is guaranteed rather than proven: by address spaces, scopes and types.

use crate::program::Tags;
use crate::target::Family;

/// The address space that holds all the others, on every family that has several.
pub const FLAT: u32 = 0;
pub const LDS: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const PRIVATE: u32 = 5;

/// Models `AMDGPU::addrspacesMayAlias` (AMDGPU.h) and `NVPTXAAResult::alias` (NVPTXAliasAnalysis.cpp).
pub fn are_spaces_disjoint(family: Family, a: u32, b: u32) -> bool {
    const GDS: u32 = 2;
    const CONSTANT_32_BIT: u32 = 6;
    const LAST: u32 = 9;
    match (family, a.min(b), a.max(b)) {
        (Family::Systemz, ..) => false,
        (Family::Nvptx, low, high) => low != FLAT && low != high,
        (Family::Amdgpu, _, high) if high > LAST => false,
        (Family::Amdgpu, FLAT, high) => high == GDS,
        // Nothing is written there, so nothing conflicts.
        (Family::Amdgpu, low, high) if low == high => matches!(low, CONSTANT | CONSTANT_32_BIT),
        (Family::Amdgpu, low, high) => [low, high].iter().any(|space| matches!(*space, GDS | LDS | PRIVATE)),
    }
}

/// Whether the tags of two accesses rule out an overlap.
pub fn exclude(a: &Tags, b: &Tags) -> bool {
    is_out_of_scope(a, b) || is_out_of_scope(b, a) || have_unrelated_types(a, b)
}

/// Whether, in some domain, `other` excludes every scope that `access` belongs to.
/// Models `ScopedNoAliasAAResult::mayAliasInScopes` (ScopedNoAliasAA.cpp).
fn is_out_of_scope(access: &Tags, other: &Tags) -> bool {
    access.scopes.iter().any(|&(domain, _)| {
        access.scopes.iter().filter(|scope| scope.0 == domain).all(|scope| other.excluded.contains(scope))
    })
}

/// Models `matchAccessTags` (TypeBasedAliasAnalysis.cpp).
fn have_unrelated_types(a: &Tags, b: &Tags) -> bool {
    // Types with different roots belong to different languages, which guarantee nothing about each other.
    let Some(&common) = a.types.iter().find(|ty| b.types.contains(ty)) else { return false };
    encloses(a, b, common).or_else(|| encloses(b, a, common)) != Some(true)
}

/// If `inner`'s outermost type lies on the way to what `outer` accesses, whether the two can meet.
/// Models `mayBeAccessToSubobjectOf`.
fn encloses(outer: &Tags, inner: &Tags, common: u32) -> Option<bool> {
    let accessed = *outer.types.first()?;
    let &(inner_type, inner_offset) = inner.path.first()?;
    if outer.path.first()?.0 == accessed && accessed == common {
        return Some(true);
    }
    let &(_, offset) = outer.path.iter().find(|step| step.0 == inner_type)?;
    Some(offset == inner_offset || inner_type == accessed || inner.types.first() == Some(&inner_type))
}

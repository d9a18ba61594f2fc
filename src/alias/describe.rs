//! An access in words.

use crate::program::{Access, AccessFlags, Base, Function, InstId};

/// An instruction's accesses in words, such as "a store of 8 bytes to %ir.tile + 16".
pub fn describe(function: &Function, id: InstId) -> String {
    let describe = |access: &Access| {
        let (kind, preposition) =
            match (access.flags.contains(AccessFlags::LOAD), access.flags.contains(AccessFlags::STORE)) {
                (true, true) => ("read-modify-write", "at"),
                (true, false) => ("load", "from"),
                (false, _) => ("store", "to"),
            };
        let article = match access.flags {
            flags if flags.contains(AccessFlags::VOLATILE) => "a volatile",
            flags if flags.contains(AccessFlags::ATOMIC) => "an atomic",
            _ => "a",
        };
        let size = match access.bytes {
            None => String::new(),
            Some(1) => " of 1 byte".to_owned(),
            Some(bytes) => format!(" of {bytes} bytes"),
        };
        let base = match access.base {
            Base::Unknown => "an unknown address".to_owned(),
            Base::Pointer(pointer) => function.memory.pointers[pointer].name.clone(),
            Base::Spill(slot) => format!("spill slot {slot}"),
            Base::Frame { .. } => "the stack".to_owned(),
            Base::Constant => "constant memory".to_owned(),
        };
        let offset = match access.offset {
            0 => String::new(),
            offset => format!(" {} {}", if offset < 0 { '-' } else { '+' }, offset.unsigned_abs()),
        };
        format!("{article} {kind}{size} {preposition} {base}{offset}")
    };
    match function[id].accesses.as_slice() {
        [] => "an access of which nothing is known".to_owned(),
        accesses => accesses.iter().map(describe).collect::<Vec<_>>().join(" and "),
    }
}

//! A global variable or an alias.

use super::cursor::{Cursor, items};
use super::operand::{IrOperand, read_type};

/// What follows the `=` of a global. Models `GlobalValue` (GlobalValue.h).
#[derive(Clone, Copy, Debug, Default)]
pub struct IrGlobal<'a> {
    pub address_space: u32,
    /// Whether the linker may choose another definition, so that this one's size and target prove nothing.
    pub is_replaceable: bool,
    /// The type of a variable's contents.
    pub value_type: Option<&'a str>,
    pub alignment: Option<u64>,
    /// What an alias stands for.
    pub aliasee: Option<IrOperand<'a>>,
}

impl<'a> IrGlobal<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut global = Self::default();
        let mut cursor = Cursor::new(text);
        while !cursor.at_end() {
            match cursor.token() {
                "external" | "extern_weak" | "weak" | "linkonce" | "common" => global.is_replaceable = true,
                "addrspace" => {
                    global.address_space = cursor.group().and_then(|space| Cursor::new(space).number()).unwrap_or(0);
                }
                "global" | "constant" => {
                    global.value_type = Some(read_type(&mut cursor));
                    let alignment = |mut item: Cursor| if item.eat_word("align") { item.number() } else { None };
                    global.alignment = items(cursor.rest()).find_map(alignment);
                    break;
                }
                "alias" => {
                    global.aliasee = items(cursor.rest()).nth(1).map(|mut item| IrOperand::read(&mut item));
                    break;
                }
                _ => {}
            }
        }
        global
    }
}

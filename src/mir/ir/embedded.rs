//! The module that a MIR file embeds, with what all its functions share.

use indexmap::IndexSet;
use memchr::memmem;

use crate::ir::cursor::{Cursor, unescape};
use crate::ir::{DataLayout, IrModule, address_space_of};
use crate::program::address::ValueType;
use crate::target::Family;

pub struct EmbeddedIr<'a> {
    pub module: IrModule<'a>,
    pub layout: DataLayout,
    /// The scopes that the module adds to the two that every module has, in the order in which LLVM numbers them.
    pub sync_scopes: Vec<String>,
}

impl<'a> EmbeddedIr<'a> {
    pub fn new(text: &'a str, family: Family) -> Self {
        let module = IrModule::parse(text);
        let layout = DataLayout::parse(module.data_layout().unwrap_or(default_layout(family)));
        Self { module, layout, sync_scopes: sync_scopes(text) }
    }

    pub fn pointer_type(&self, space: u32) -> ValueType {
        ValueType { bits: self.layout.pointer(space).index_bits.clamp(1, 64) as u8, space: Some(space) }
    }

    pub fn value_type(&self, ty: &str) -> ValueType {
        if let Some(space) = address_space_of(ty) {
            return self.pointer_type(space);
        }
        let bits = ty.strip_prefix('i').and_then(|bits| bits.parse().ok());
        ValueType { bits: bits.filter(|&bits| bits <= 64).unwrap_or(0), space: None }
    }
}

/// For a module that states none: the entries of the target's own that differ from LLVM's defaults.
fn default_layout(family: Family) -> &'static str {
    match family {
        Family::Amdgpu => "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32",
        Family::Systemz => "f128:64-v128:64",
        Family::Nvptx => "i128:128",
    }
}

fn sync_scopes(text: &str) -> Vec<String> {
    const MARKER: &str = "syncscope(";
    let names = memmem::find_iter(text.as_bytes(), MARKER)
        .filter_map(|start| Cursor::new(&text[start + MARKER.len()..]).string());
    let added: IndexSet<&str> = names.filter(|name| !matches!(*name, "" | "singlethread")).collect();
    added.into_iter().map(unescape).collect()
}

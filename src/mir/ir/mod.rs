//! The LLVM IR that a MIR file embeds. Lines are only located here, and read when something refers to them.

mod escape;
mod listing;
mod metadata;
mod types;
mod values;
mod words;

use std::collections::BTreeMap;

use indexmap::IndexSet;
use memchr::memmem;
use rustc_hash::FxHashMap;

pub use self::metadata::{Metadata, source_line};
use self::types::DataLayout;
pub use self::values::{Name, Values};
use crate::ir::cursor::{Cursor, lines, span, unescape};
use crate::target::Family;

/// A function that the module defines or declares.
#[derive(Clone, Copy, Default)]
pub struct Definition<'a> {
    /// Linkage, calling convention and result.
    before_name: &'a str,
    parameters: &'a str,
    after_parameters: &'a str,
    body: &'a str,
}

impl Definition<'_> {
    pub fn is_kernel(&self) -> bool {
        self.before_name.split_ascii_whitespace().any(|word| word.ends_with("_kernel"))
    }
}

/// The module's top-level entities by name, each with the text after its `=`.
pub struct Index<'a> {
    pub layout: DataLayout,
    pub metadata: FxHashMap<u32, &'a str>,
    pub sync_scopes: Vec<String>,
    functions: FxHashMap<&'a str, Definition<'a>>,
    globals: FxHashMap<&'a str, &'a str>,
    types: FxHashMap<&'a str, &'a str>,
    attribute_groups: FxHashMap<u32, &'a str>,
}

impl<'a> Index<'a> {
    pub fn new(ir: &'a str, family: Family) -> Self {
        let (metadata, functions, globals, types, attribute_groups) = Default::default();
        let (layout, sync_scopes) = (DataLayout::usual(family), sync_scopes(ir));
        let mut index = Self { layout, metadata, sync_scopes, functions, globals, types, attribute_groups };
        let mut lines = lines(ir);
        while let Some(line) = lines.next() {
            let mut cursor = Cursor::new(line);
            if cursor.eat("!") {
                index.metadata.extend(cursor.number().filter(|_| cursor.eat("=")).map(|node| (node, cursor.rest())));
            } else if cursor.eat("@") {
                let name = cursor.name();
                index.globals.extend(cursor.eat("=").then_some((name, cursor.rest())));
            } else if cursor.eat("%") {
                let name = cursor.name();
                index.types.extend((cursor.eat("=") && cursor.eat("type")).then_some((name, cursor.rest())));
            } else if cursor.eat("attributes #") {
                index.attribute_groups.extend(cursor.number().map(|group| (group, cursor.rest())));
            } else if cursor.eat("target datalayout =") {
                index.layout = DataLayout::parse(cursor.name());
            } else if cursor.eat_word("declare") {
                index.add_function(cursor, "");
            } else if cursor.eat_word("define") {
                let start = span(ir, line).end;
                let closes = |line: &&str| line.trim_ascii_start().starts_with('}');
                let last = if line.trim_ascii_end().ends_with('}') { Some(line) } else { lines.find(closes) };
                index.add_function(
                    cursor,
                    ir.get(start..last.map_or(ir.len(), |last| span(ir, last).end)).unwrap_or_default(),
                );
            }
        }
        index
    }

    fn add_function(&mut self, mut cursor: Cursor<'a>, body: &'a str) {
        let before_name = cursor.skip_to(b"@");
        cursor.eat("@");
        let (name, parameters) = (cursor.name(), cursor.group().unwrap_or_default());
        self.functions.insert(name, Definition { before_name, parameters, after_parameters: cursor.rest(), body });
    }

    pub fn definition(&self, name: &str) -> Option<&Definition<'a>> {
        self.functions.get(name)
    }

    /// A function's string attributes, whether it spells them out or names a group.
    pub fn attributes(&self, function: &Definition) -> BTreeMap<String, String> {
        let own = function.after_parameters;
        let groups =
            own.split('#').skip(1).filter_map(|after| self.attribute_groups.get(&Cursor::new(after).number()?));
        let mut attributes = BTreeMap::new();
        for mut text in groups.copied().chain([own]) {
            while let Some(mut cursor) = text.find('"').map(|start| Cursor::new(text.split_at(start).1)) {
                let Some(key) = cursor.string() else { break };
                let value = if cursor.eat("=") { cursor.name() } else { "" };
                attributes.insert(unescape(key), unescape(value));
                text = cursor.rest();
            }
        }
        attributes
    }
}

/// The scopes that the module adds to the two that every module has.
fn sync_scopes(ir: &str) -> Vec<String> {
    const MARKER: &str = "syncscope(";
    let names = memmem::find_iter(ir.as_bytes(), MARKER)
        .filter_map(|start| Cursor::new(ir.get(start + MARKER.len()..)?).string());
    let added: IndexSet<&str> = names.filter(|name| !matches!(*name, "" | "singlethread")).collect();
    added.into_iter().map(unescape).collect()
}

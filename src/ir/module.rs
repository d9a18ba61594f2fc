//! A module's top-level entities, which are located but not read.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::body::{IrBody, Starts};
use super::cursor::{Cursor, items, span, unescape, unescaped, without_blanks};
use super::global::IrGlobal;
use super::metadata::{Attachment, MdNode, attachments, node_number};
use super::operand::IrOperand;
use super::scan::{after, closing_brace, line_of_code, through};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum EntityKind {
    /// `define`
    Definition,
    /// `declare`
    Declaration,
    /// `@name =`
    Global,
    /// `%name = type`
    Type,
    /// `attributes #0 =`
    AttributeGroup,
    /// `!0 =`
    Node,
    /// `!name =`
    NamedNode,
    /// `target triple =` or `target datalayout =`
    Target,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Entity<'a> {
    pub kind: EntityKind,
    /// Without its sigil and quotes, and with escapes as written.
    pub name: &'a str,
    /// From its first token to its last.
    pub text: &'a str,
    /// What follows its `=`, if it has one.
    pub value: &'a str,
}

/// A definition or a declaration. Models `Function` (Function.h).
#[derive(Clone, Debug, Default)]
pub struct IrFunction<'a> {
    /// With escapes decoded.
    pub name: Cow<'a, str>,
    /// From `define` or `declare` to its last token.
    pub text: &'a str,
    /// Linkage, calling convention and result.
    pub before_name: &'a str,
    parameters: &'a str,
    /// Attributes and attachments. In a definition it ends at the opening brace.
    pub after_parameters: &'a str,
    /// What stands between the braces.
    pub body_text: Option<&'a str>,
}

impl<'a> IrFunction<'a> {
    pub fn is_definition(&self) -> bool {
        self.body_text.is_some()
    }

    pub fn is_kernel(&self) -> bool {
        Cursor::new(self.before_name).tokens().any(|word| word.ends_with("_kernel"))
    }

    pub fn parameters(&self) -> impl Iterator<Item = IrOperand<'a>> + use<'a> {
        items(self.parameters).filter(|item| !item.rest().starts_with("...")).map(|mut item| IrOperand::read(&mut item))
    }

    pub fn attachments(&self) -> impl Iterator<Item = Attachment<'a>> + use<'a> {
        attachments(self.after_parameters)
    }

    /// Reads its blocks and instructions. A declaration has none.
    pub fn body(&self) -> IrBody<'a> {
        self.read_body(Starts::AtAnyToken)
    }

    /// A quicker [`Self::body`], for IR that has no two instructions on one line, as LLVM prints it.
    pub fn printed_body(&self) -> IrBody<'a> {
        self.read_body(Starts::AtLines)
    }

    fn read_body(&self, starts: Starts) -> IrBody<'a> {
        let next_number = |next: u64, parameter: IrOperand| match parameter.local() {
            None => next + 1,
            Some(name) => name.parse::<u32>().map_or(next, |number| u64::from(number) + 1),
        };
        IrBody::read(self.body_text.unwrap_or_default(), self.parameters().fold(0, next_number), starts)
    }
}

/// Models `Module` (Module.h).
#[derive(Default)]
pub struct IrModule<'a> {
    pub text: &'a str,
    /// In the order of the text.
    pub entities: Vec<Entity<'a>>,
    /// Definitions and declarations, in the order of the text.
    pub functions: Vec<IrFunction<'a>>,
    function_positions: FxHashMap<Cow<'a, str>, usize>,
    nodes: FxHashMap<u32, MdNode<'a>>,
    /// The values of the other entities.
    values: FxHashMap<(EntityKind, Cow<'a, str>), &'a str>,
}

impl<'a> IrModule<'a> {
    /// Takes a `.ll` file, or the indented IR of a MIR file. Each entity must start a line or follow a function's body.
    pub fn parse(text: &'a str) -> Self {
        let mut module = Self { text, ..Self::default() };
        let mut rest = without_blanks(text);
        while !rest.is_empty() {
            let entity = match entity_head(rest) {
                Some((EntityKind::Definition, _, header)) => module.add_definition(rest, header),
                Some((EntityKind::Declaration, ..)) => module.add_declaration(extent(rest)),
                Some((kind, name, value)) => module.add_value(kind, name, extent(rest), value),
                None => Entity { kind: EntityKind::Other, name: "", text: extent(rest), value: "" },
            };
            rest = after(text, entity.text);
            module.entities.push(entity);
        }
        module
    }

    fn add_value(&mut self, kind: EntityKind, name: &'a str, text: &'a str, value: Cursor<'a>) -> Entity<'a> {
        let value = &text[span(text, value.rest()).start..];
        if let (EntityKind::Node, Ok(number)) = (kind, name.parse()) {
            self.nodes.insert(number, MdNode { text: value });
        } else {
            self.values.insert((kind, unescaped(name)), value);
        }
        Entity { kind, name, text, value }
    }

    fn add_declaration(&mut self, text: &'a str) -> Entity<'a> {
        let mut cursor = Cursor::new(&text["declare".len()..]);
        let (name, function) = read_header(&mut cursor);
        self.add_function(IrFunction { text, after_parameters: cursor.rest(), ..function });
        Entity { kind: EntityKind::Declaration, name, text, value: "" }
    }

    fn add_definition(&mut self, start: &'a str, mut cursor: Cursor<'a>) -> Entity<'a> {
        let (name, function) = read_header(&mut cursor);
        let trailer = cursor.rest();
        // The brace of a node that is written in place opens no body.
        while !cursor.at_end() && cursor.peek() != Some(b'{') {
            if cursor.token() == "!" {
                cursor.group();
            }
        }
        let after_parameters = &trailer[..trailer.len() - cursor.rest().len()];
        let inside = cursor.rest().strip_prefix('{').unwrap_or(cursor.rest());
        let (body, text) = match closing_brace(inside) {
            Some(end) => (&inside[..end], through(start, start, &inside[..=end])),
            None => (inside, start),
        };
        self.add_function(IrFunction { text, after_parameters, body_text: Some(body), ..function });
        Entity { kind: EntityKind::Definition, name, text, value: "" }
    }

    fn add_function(&mut self, function: IrFunction<'a>) {
        self.function_positions.insert(function.name.clone(), self.functions.len());
        self.functions.push(function);
    }

    /// By its decoded name.
    pub fn function(&self, name: &str) -> Option<&IrFunction<'a>> {
        self.function_positions.get(name).map(|&position| &self.functions[position])
    }

    pub fn definitions(&self) -> impl Iterator<Item = &IrFunction<'a>> {
        self.functions.iter().filter(|function| function.is_definition())
    }

    /// What follows the `=` of a global, a type, an attribute group or a named node. The name may have escapes.
    pub fn value(&self, kind: EntityKind, name: &str) -> Option<&'a str> {
        self.values.get(&(kind, unescaped(name))).copied()
    }

    pub fn global(&self, name: &str) -> Option<IrGlobal<'a>> {
        self.value(EntityKind::Global, name).map(IrGlobal::read)
    }

    pub fn triple(&self) -> Option<&'a str> {
        Cursor::new(self.value(EntityKind::Target, "triple")?).string()
    }

    pub fn data_layout(&self) -> Option<&'a str> {
        Cursor::new(self.value(EntityKind::Target, "datalayout")?).string()
    }

    pub fn numbered_node(&self, number: u32) -> Option<MdNode<'a>> {
        self.nodes.get(&number).copied()
    }

    pub fn numbered_nodes(&self) -> impl Iterator<Item = (u32, MdNode<'a>)> {
        self.nodes.iter().map(|(&number, &node)| (number, node))
    }

    /// The node that `!12` refers to, or the one that is written in its place.
    pub fn node(&self, reference: &'a str) -> Option<MdNode<'a>> {
        node_number(reference).map_or(Some(MdNode { text: reference }), |number| self.numbered_node(number))
    }

    /// The nodes that a named node such as `llvm.ident` lists.
    pub fn named_node(&self, name: &str) -> impl Iterator<Item = MdNode<'a>> {
        let list = MdNode { text: self.value(EntityKind::NamedNode, name).unwrap_or_default() };
        list.operands().filter_map(|operand| self.node(operand.rest()))
    }

    /// A function's string attributes such as `"target-cpu"`, whether it spells them out or names a group.
    pub fn string_attributes(&self, function: &IrFunction<'a>) -> BTreeMap<String, String> {
        let mut attributes = BTreeMap::new();
        for mut list in self.attribute_lists(function) {
            while !list.at_end() {
                if let Some(key) = list.string() {
                    let value = if list.eat("=") { list.name() } else { "" };
                    attributes.insert(unescape(key), unescape(value));
                } else if matches!(list.token(), "section" | "partition" | "gc") {
                    list.string();
                }
            }
        }
        attributes
    }

    /// Whether a function has a keyword attribute such as `optnone`.
    pub fn has_attribute(&self, function: &IrFunction<'a>, keyword: &str) -> bool {
        self.attribute_lists(function).flat_map(Cursor::tokens).any(|token| token == keyword)
    }

    /// A function's own attributes, and then the groups that it names. Of two values, LLVM keeps the later.
    fn attribute_lists(&self, function: &IrFunction<'a>) -> impl Iterator<Item = Cursor<'a>> {
        let own = Cursor::new(function.after_parameters);
        let group =
            |token: &str| Cursor::new(self.value(EntityKind::AttributeGroup, token.strip_prefix('#')?)?).group();
        std::iter::once(own).chain(own.tokens().filter_map(group).map(Cursor::new))
    }
}

/// Reads a function's header from after its keyword to the end of its parameters. Gives its name as written, too.
fn read_header<'a>(cursor: &mut Cursor<'a>) -> (&'a str, IrFunction<'a>) {
    let before_name = cursor.skip_to(b"@");
    cursor.eat("@");
    let name = cursor.name();
    let parameters = cursor.group().unwrap_or_default();
    (name, IrFunction { name: symbol(name), before_name, parameters, ..IrFunction::default() })
}

/// If an entity starts here: its kind, its name, and the position after its `=` or keyword.
fn entity_head(text: &str) -> Option<(EntityKind, &str, Cursor<'_>)> {
    // Reading a group that never closes would take the rest of the text, and do so for each line.
    if text.starts_with(['(', '[', '{', '<']) {
        return None;
    }
    let mut cursor = Cursor::new(text);
    let token = cursor.token();
    let (kind, name) = match (token, token.as_bytes()) {
        ("define", _) => return Some((EntityKind::Definition, "", cursor)),
        ("declare", _) => return Some((EntityKind::Declaration, "", cursor)),
        ("module" | "uselistorder" | "uselistorder_bb", _) => return Some((EntityKind::Other, token, cursor)),
        ("attributes", _) if cursor.eat("#") => (EntityKind::AttributeGroup, cursor.word()),
        ("target", _) => (EntityKind::Target, cursor.word()),
        ("source_filename", _) | (_, [b'$' | b'^', ..]) => (EntityKind::Other, token),
        (_, [b'!', b'0'..=b'9', ..]) => (EntityKind::Node, &token[1..]),
        (_, [b'!', ..]) => (EntityKind::NamedNode, &token[1..]),
        (_, [b'@', ..]) => (EntityKind::Global, token[1..].trim_matches('"')),
        (_, [b'%', ..]) => (EntityKind::Type, token[1..].trim_matches('"')),
        _ => return None,
    };
    if !cursor.eat("=") {
        return None;
    }
    if kind == EntityKind::Type {
        cursor.eat_word("type");
    }
    Some((kind, name, cursor))
}

/// The lines from the start of `text` up to the next that starts an entity.
fn extent(text: &str) -> &str {
    let mut rest = text;
    loop {
        let line = line_of_code(rest);
        rest = after(text, line);
        if rest.is_empty() || entity_head(rest).is_some() {
            return through(text, text, line);
        }
    }
}

/// A leading `\01` turns off mangling, and is no part of the symbol.
fn symbol(name: &str) -> Cow<'_, str> {
    unescaped(name.strip_prefix("\\01").unwrap_or(name))
}

//! Reads the metadata that matters here: the types and scopes of accesses, and source lines.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::Index;
use crate::ir::cursor::{Cursor, items, lines, unescape};
use crate::program::{SourceLine, Tags, TagsId};

/// No chain of nodes is longer than this, unless it is a cycle.
const LONGEST_CHAIN: usize = 256;

/// Where a debug location points. For inlined code that is the outermost call, which is in the kernel itself.
pub fn source_line<'a>(location: &'a str, definition: impl Fn(u32) -> Option<&'a str>) -> Option<SourceLine> {
    let follow = |node: &'a str, key| {
        let mut value = named_field(node, key)?;
        let whole = value.rest();
        value.eat("!").then(|| value.number()).flatten().map_or(Some(whole), &definition)
    };
    let chain = |start, key| std::iter::successors(Some(start), move |&node| follow(node, key)).take(LONGEST_CHAIN);
    let location = chain(definition_of(location, &definition)?, "inlinedAt:").last()?;
    let line = named_field(location, "line:")?.number().filter(|&line| line > 0)?;
    let file = chain(location, "scope:").find_map(|scope| follow(scope, "file:"))?;
    Some(SourceLine { file: unescape(named_field(file, "filename:")?.string()?), line })
}

/// The text of `!N`, or of a node that is written in place.
fn definition_of<'a>(reference: &'a str, definition: impl Fn(u32) -> Option<&'a str>) -> Option<&'a str> {
    node(Cursor::new(reference)).map_or(Some(reference), definition)
}

fn named_field<'a>(node: &'a str, key: &str) -> Option<Cursor<'a>> {
    items(node.split_once('(')?.1).find_map(|mut field| field.eat(key).then_some(field))
}

fn node(mut reference: Cursor) -> Option<u32> {
    reference.eat("!").then(|| reference.number()).flatten()
}

/// The operands of `!{...}`.
pub fn operands(definition: &str) -> impl Iterator<Item = Cursor<'_>> {
    items(definition.split_once('{').map_or("", |(_, list)| list)).filter(|operand| !operand.at_end())
}

pub struct Metadata<'a, 'b> {
    index: &'b Index<'a>,
    /// The nodes that code generation made, which the function lists itself.
    own: FxHashMap<u32, &'a str>,
    ids: FxHashMap<[Option<u32>; 3], TagsId>,
    pub tags: PrimaryMap<TagsId, Tags>,
}

impl<'a, 'b> Metadata<'a, 'b> {
    pub fn new(index: &'b Index<'a>, own: &'a str) -> Self {
        let entry = |line: &'a str| {
            let mut cursor = Cursor::new(line.split_once('!')?.1);
            Some((cursor.number()?, cursor.rest()))
        };
        Self { index, own: lines(own).filter_map(entry).collect(), ids: FxHashMap::default(), tags: PrimaryMap::new() }
    }

    /// From the nodes of `!tbaa`, `!alias.scope` and `!noalias`.
    pub fn tags(&mut self, nodes: [Option<u32>; 3]) -> Option<TagsId> {
        if nodes == [None; 3] {
            return None;
        }
        if let Some(&id) = self.ids.get(&nodes) {
            return Some(id);
        }
        let typed = nodes[0].and_then(|tag| self.typed_access(tag)).unwrap_or_default();
        let id = self.tags.push(Tags { scopes: self.scopes(nodes[1]), excluded: self.scopes(nodes[2]), ..typed });
        self.ids.insert(nodes, id);
        Some(id)
    }

    fn operands(&self, node: u32) -> impl Iterator<Item = Cursor<'a>> + use<'a> {
        operands(self.index.metadata.get(&node).or_else(|| self.own.get(&node)).copied().unwrap_or_default())
    }

    fn scopes(&self, list: Option<u32>) -> Vec<(u32, u32)> {
        let scopes = list.into_iter().flat_map(|list| self.operands(list)).filter_map(node);
        scopes.filter_map(|scope| Some((node(self.operands(scope).nth(1)?)?, scope))).collect()
    }

    fn typed_access(&self, tag: u32) -> Option<Tags> {
        let mut parts = self.operands(tag);
        let (outermost, accessed, offset) = (node(parts.next()?)?, node(parts.next()?)?, integer(parts.next()?)?);
        // In the experimental format, which has sizes, a type starts with its parent instead of its name.
        if self.operands(accessed).next().and_then(node).is_some() {
            return None;
        }
        let types = std::iter::successors(Some(accessed), |&ty| node(self.operands(ty).nth(1)?));
        let path = std::iter::successors(Some((outermost, offset)), |&(ty, offset)| {
            let mut parts = self.operands(ty).skip(1);
            let fields =
                std::iter::from_fn(|| Some((node(parts.next()?)?, parts.next().and_then(integer).unwrap_or(0))));
            fields.take_while(|field| field.1 <= offset).last().map(|(field, start)| (field, offset - start))
        });
        Some(Tags {
            types: types.take(LONGEST_CHAIN).collect(),
            path: path.take(LONGEST_CHAIN).collect(),
            ..Tags::default()
        })
    }
}

fn integer(mut typed: Cursor) -> Option<u64> {
    typed.word();
    typed.number()
}

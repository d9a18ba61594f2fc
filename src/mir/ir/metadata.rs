//! The types and scopes that metadata gives to accesses.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use crate::ir::cursor::{Cursor, lines};
use crate::ir::{IrModule, IrOperand, LONGEST_CHAIN, MdNode, node_number};
use crate::program::{Tags, TagsId};

/// Reads the alias metadata of one function's accesses, each combination once. Models `AAMDNodes` (Metadata.h).
pub struct AliasMetadata<'a, 'b> {
    module: &'b IrModule<'a>,
    /// The nodes that code generation made, which the function lists itself.
    machine_nodes: FxHashMap<u32, MdNode<'a>>,
    ids: FxHashMap<[Option<u32>; 3], TagsId>,
    pub tags: PrimaryMap<TagsId, Tags>,
}

impl<'a, 'b> AliasMetadata<'a, 'b> {
    /// `listed` is the function's `machineMetadataNodes`, whose lines read `- '!9 = !{!7}'`.
    pub fn new(module: &'b IrModule<'a>, listed: &'a str) -> Self {
        let entry = |line: &'a str| {
            let mut cursor = Cursor::new(line.split_once('!')?.1);
            let number = cursor.number().filter(|_| cursor.eat("="))?;
            Some((number, MdNode { text: cursor.rest() }))
        };
        let machine_nodes = lines(listed).filter_map(entry).collect();
        Self { module, machine_nodes, ids: FxHashMap::default(), tags: PrimaryMap::new() }
    }

    /// From the nodes of `!tbaa`, `!alias.scope` and `!noalias`.
    pub fn tags(&mut self, nodes: [Option<u32>; 3]) -> Option<TagsId> {
        if nodes == [None; 3] {
            return None;
        }
        if let Some(&id) = self.ids.get(&nodes) {
            return Some(id);
        }
        let [tbaa, scopes, excluded] = nodes;
        // A tag that cannot be read promises nothing.
        let typed = tbaa.and_then(|tag| self.tbaa_tag(tag)).unwrap_or_default();
        let id = self.tags.push(Tags { scopes: self.scopes(scopes), excluded: self.scopes(excluded), ..typed });
        self.ids.insert(nodes, id);
        Some(id)
    }

    fn operands(&self, number: u32) -> impl Iterator<Item = Cursor<'a>> + use<'a> {
        let node = self.module.numbered_node(number).or_else(|| self.machine_nodes.get(&number).copied());
        node.unwrap_or_default().operands()
    }

    /// Each scope of a list, after its domain.
    fn scopes(&self, list: Option<u32>) -> Vec<(u32, u32)> {
        let scopes = list.into_iter().flat_map(|list| self.operands(list)).filter_map(node);
        scopes.filter_map(|scope| Some((node(self.operands(scope).nth(1)?)?, scope))).collect()
    }

    /// Models `TBAAStructTagNode` (TypeBasedAliasAnalysis.cpp).
    fn tbaa_tag(&self, tag: u32) -> Option<Tags> {
        let mut parts = self.operands(tag);
        let base_type = node(parts.next()?)?;
        let access_type = node(parts.next()?)?;
        let offset = integer(parts.next()?)?;
        // In the experimental format, which has sizes, a type starts with its parent instead of its name.
        if self.operands(access_type).next().and_then(node).is_some() {
            return None;
        }
        let ancestors = std::iter::successors(Some(access_type), |&ty| node(self.operands(ty).nth(1)?));
        let path = std::iter::successors(Some((base_type, offset)), |&(ty, offset)| self.field_at(ty, offset));
        Some(Tags {
            types: ancestors.take(LONGEST_CHAIN).collect(),
            path: path.take(LONGEST_CHAIN).collect(),
            ..Tags::default()
        })
    }

    /// The type of the field that holds an offset, and the offset within it. Models `TBAAStructTypeNode::getField`.
    fn field_at(&self, ty: u32, offset: u64) -> Option<(u32, u64)> {
        let mut parts = self.operands(ty).skip(1);
        let mut found = None;
        while let Some(field) = parts.next().and_then(node) {
            // A scalar type has its parent here, and may leave out the offset.
            let start = parts.next().and_then(integer).unwrap_or(0);
            if start > offset {
                break;
            }
            found = Some((field, offset - start));
        }
        found
    }
}

fn node(operand: Cursor) -> Option<u32> {
    node_number(operand.rest())
}

fn integer(mut operand: Cursor) -> Option<u64> {
    IrOperand::read(&mut operand).integer()?.try_into().ok()
}

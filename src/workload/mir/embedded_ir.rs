//! IR that computes nothing but the pointers of a function's memory operands, for LLVM's alias analyses to read.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;

use crate::program::address::{Root, ValueId, ValueKind};
use crate::program::{MemoryFacts, PointerId};
use crate::target::{Family, Target};

#[derive(Default)]
pub struct PointerIr {
    pub parameters: Vec<String>,
    pub body: String,
    /// As a memory operand has them.
    pub names: SecondaryMap<PointerId, String>,
    /// What follows the name in a memory operand, where an analysis has proved the pointer apart from others.
    pub scopes: SecondaryMap<PointerId, String>,
}

impl PointerIr {
    /// `metadata` has the module's nodes, by number.
    pub fn new(facts: &MemoryFacts, target: &Target, metadata: &mut Vec<String>) -> Self {
        let mut ir = Self::default();
        if target.family == Family::Amdgpu {
            // A machine fence names its scope by number, and the first scope that the IR names gets 2.
            ir.body += "  fence syncscope(\"workgroup\") release\n";
        }
        let mut values = SecondaryMap::<ValueId, String>::new();
        for (id, pointer) in &facts.pointers {
            let kind = format!("ptr addrspace({})", pointer.space);
            let stem: String =
                pointer.name.chars().take_while(|&next| next.is_ascii_alphanumeric() || next == '_').collect();
            let mut name = format!("%{stem}.{}", id.as_u32());
            match &facts.values[pointer.value].kind {
                ValueKind::Root(Root::Global { .. }) => name = format!("@{}", pointer.name),
                ValueKind::Root(Root::Restricted { .. }) => ir.parameters.push(format!("{kind} noalias {name}")),
                ValueKind::Root(_) => ir.parameters.push(format!("{kind} {name}")),
                ValueKind::Step(step) => {
                    let mut offset = step.constant.to_string();
                    if !step.indices.is_empty() {
                        offset = format!("{name}.offset");
                        ir.body += &format!("  {offset} = freeze i64 poison\n");
                    }
                    ir.body += &format!("  {name} = getelementptr i8, {kind} {}, i64 {offset}\n", values[step.base]);
                }
                _ => unreachable!("a lowered pointer is an object, or lies at some distance from another"),
            }
            ir.names[id] = name.replace('%', "%ir.");
            values[pointer.value] = name;
        }
        ir.add_scopes(facts, metadata);
        ir
    }

    /// Gives each pointer of a proof a scope of its own, which the pointers that lie apart from it exclude.
    fn add_scopes(&mut self, facts: &MemoryFacts, metadata: &mut Vec<String>) {
        let mut apart = BTreeMap::<PointerId, Vec<PointerId>>::new();
        for &(one, other) in &facts.independent {
            apart.entry(one).or_default().push(other);
            apart.entry(other).or_default().push(one);
        }
        if apart.is_empty() {
            return;
        }
        let domain = metadata.len();
        metadata.push(format!("distinct !{{!{domain}}}"));
        let mut scopes = SecondaryMap::<PointerId, usize>::new();
        for &pointer in apart.keys() {
            scopes[pointer] = metadata.len();
            metadata.push(format!("distinct !{{!{}, !{domain}}}", scopes[pointer]));
        }
        for (pointer, mut others) in apart {
            others.sort_unstable();
            let excluded: Vec<String> = others.iter().map(|&other| format!("!{}", scopes[other])).collect();
            self.scopes[pointer] = format!(", !alias.scope !{}, !noalias !{}", metadata.len(), metadata.len() + 1);
            metadata.extend([format!("!{{!{}}}", scopes[pointer]), format!("!{{{}}}", excluded.join(", "))]);
        }
    }
}

//! Edits of IR that ask the compiler for a what-if.

use indexmap::IndexMap;

use crate::dag::Region;
use crate::ir::cursor::Cursor;
use crate::ir::{EntityKind, IrBody, IrEditor, IrFunction, IrModule};
use crate::lab::ir_map::IrMap;
use crate::program::{Directive, Function, InstId};

pub struct WhatIfEditor<'a> {
    module: &'a IrModule<'a>,
    editor: IrEditor<'a>,
    /// Whether every instruction stays on its line, which findings cite. If not, each directive has a line of its own.
    pub keeps_lines: bool,
}

/// Directives, and the region of a function's machine code that is to have them.
pub struct RegionDirectives<'a> {
    /// The function that the region is of. Its ids are those of the [`IrMap`].
    pub function: &'a Function,
    pub region: Region,
    pub directives: &'a [Directive],
}

impl<'a> WhatIfEditor<'a> {
    pub fn new(module: &'a IrModule<'a>) -> Self {
        Self { module, editor: IrEditor::new(module.text), keeps_lines: true }
    }

    fn insert(&mut self, before: &str, directive: Directive) {
        let (name, arguments) = directive.intrinsic();
        if self.keeps_lines {
            self.editor.insert_call_in_line(self.module, before, name, &arguments);
        } else {
            self.editor.insert_call(self.module, before, name, &arguments);
        }
    }

    fn remove(&mut self, call: &str) {
        if self.keeps_lines { self.editor.blank(call) } else { self.editor.remove(call) }
    }

    /// Absent if some of the instructions that matter cannot be traced to the IR.
    pub fn replace_directives(
        &mut self,
        original: &Function,
        map: &IrMap,
        old: &[InstId],
        new: Option<&RegionDirectives<'_>>,
    ) -> Option<()> {
        let body = self.module.function(&original.name)?.body();
        let mut old_iglp_opts = Vec::new();
        for &id in old {
            let index = map.origin(id)?;
            let call = body.instructions[index];
            if call.callee()? != original[id].directive()?.intrinsic().0 {
                return None;
            }
            self.remove(call.text);
            if matches!(original[id].directive(), Some(Directive::Strategy { .. })) {
                old_iglp_opts.push(index);
            }
        }
        let Some(new) = new else { return Some(()) };
        let place = IrRegion::of(&body, map, new)?;
        // As in `Strategy::install`: groups go at the region's end, and an `iglp_opt` where the last one was.
        let before = match new.directives[..] {
            [Directive::Strategy { .. }] => {
                old_iglp_opts.into_iter().rfind(|index| (place.first..place.end).contains(index)).unwrap_or(place.first)
            }
            _ => place.end,
        };
        for &directive in new.directives {
            self.insert(body.instructions[before].text, directive);
        }
        Some(())
    }

    /// Puts another directive in the place of one, or none. Absent if that one cannot be traced to the IR.
    pub fn rewrite_directive(
        &mut self,
        original: &Function,
        map: &IrMap,
        body: &IrBody<'a>,
        id: InstId,
        new: Option<Directive>,
    ) -> Option<()> {
        let call = body.instructions.get(map.origin(id)?)?;
        if call.callee()? != original[id].directive()?.intrinsic().0 {
            return None;
        }
        self.remove(call.text);
        if let Some(directive) = new {
            self.insert(call.text, directive);
        }
        Some(())
    }

    /// Puts directives at the end of a region. Absent if that cannot be traced to the IR.
    pub fn append_directives(&mut self, map: &IrMap, body: &IrBody<'a>, new: &RegionDirectives<'_>) -> Option<()> {
        let end = body.instructions[IrRegion::of(body, map, new)?.end].text;
        for &directive in new.directives {
            self.insert(end, directive);
        }
        Some(())
    }

    pub fn set_attribute(&mut self, function: &IrFunction<'a>, key: &str, value: &str) {
        self.editor.set_string_attribute(self.module, function, key, value);
    }

    /// Makes the module one for another processor of the same family.
    pub fn set_processor(&mut self, processor: &str) {
        let module = self.module;
        for function in module.definitions() {
            // A front end spells out the features of the old processor. Only the wave size is the author's choice.
            let attributes = module.string_attributes(function);
            let features = attributes.get("target-features").into_iter().flat_map(|list| list.split(','));
            let kept: Vec<&str> = features.filter(|feature| feature.ends_with("wavefrontsize64")).collect();
            self.set_attribute(function, "target-features", &kept.join(","));
        }
        // Every mention is changed, as the processor is read from the first in the text.
        let groups = module.entities.iter().filter(|entity| entity.kind == EntityKind::AttributeGroup);
        let groups = groups.filter_map(|entity| Cursor::new(entity.value).group());
        for list in groups.chain(module.functions.iter().map(|function| function.after_parameters)) {
            let tokens: Vec<&str> = Cursor::new(list).tokens().collect();
            for attribute in tokens.windows(3) {
                if let ["\"target-cpu\"" | "\"tune-cpu\"", "=", value] = *attribute {
                    self.editor.replace(value, format!("\"{processor}\""));
                }
            }
        }
        // After LLVM 22 a triple may name the processor, as `amdgpu9.42-amd-amdhsa` does.
        if let Some((architecture, _)) = module.triple().and_then(|triple| triple.split_once('-'))
            && architecture.starts_with("amdgpu")
            && let Some(version) = processor.strip_prefix("gfx")
            && let Some((major, minor)) = version.split_at_checked(version.len().saturating_sub(2))
        {
            self.editor.replace(architecture, format!("amdgpu{major}.{minor}"));
        }
    }

    pub fn finish(self) -> String {
        self.editor.finish()
    }
}

/// The stretch of an IR block that becomes a scheduling region, as indices of instructions.
struct IrRegion {
    first: usize,
    /// The boundary or the terminator that ends it.
    end: usize,
}

impl IrRegion {
    fn of(body: &IrBody<'_>, map: &IrMap, placed: &RegionDirectives<'_>) -> Option<Self> {
        let RegionDirectives { function, region, .. } = placed;
        // Earlier passes bring in a few instructions from other blocks, so it is the block that most come from.
        let mut counts: IndexMap<usize, usize> = IndexMap::new();
        for index in region.instructions(function).iter().filter_map(|&id| map.origin(id)) {
            *counts.entry(map[index].block_start).or_default() += 1;
        }
        let (block_start, _) = counts.into_iter().max_by_key(|&(_, count)| count)?;
        let block = body.blocks.iter().find(|block| block.instructions.contains(&block_start))?.instructions.clone();

        let boundary_at = |position: usize| {
            let index = map.origin(*function.blocks[region.block].order.get(position)?)?;
            (block.contains(&index) && body.instructions[index].is_call()).then_some(index)
        };
        let start = region.span.start.checked_sub(1).and_then(boundary_at).map_or(block.start, |index| index + 1);
        let can_follow_a_call =
            |&index: &usize| body.instructions[index].opcode != "phi" && !body.instructions[index].is_debug();
        let first = (start..block.end).find(can_follow_a_call)?;
        Some(Self { first, end: boundary_at(region.span.end).unwrap_or(block.end - 1) })
    }
}

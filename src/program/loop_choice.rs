//! The loop that a user names.

use std::path::Path;

use cranelift_entity::EntityRef;

use super::{Function, Instruction, LoopChoice, LoopId, LoopInfo, SourceLine};
use crate::diagnostic::{Diagnostic, Result};

/// Where an instruction came from. MIR keeps that in its module, and assembly in [`Instruction::source_line`].
pub type SourceLines<'a> = &'a dyn Fn(&Instruction) -> Option<SourceLine>;

impl Function {
    /// The line of a loop's closing branch, which front ends give the line of the loop statement.
    pub fn loop_line(&self, loops: &LoopInfo, id: LoopId, lines: SourceLines) -> Option<SourceLine> {
        let iteration = loops.iteration(self, id);
        iteration.iter().flat_map(|&block| self.members(block)).rev().find_map(|id| lines(&self[id]))
    }

    /// Pins the hot loop. `wanted` is a number in the list of loops, a block's name, `FILE:LINE` or `:LINE`.
    pub fn choose_loop(&mut self, wanted: &str, lines: SourceLines) -> Result<()> {
        let loops = self.loops();
        let describe = |id: LoopId| {
            let line = self.loop_line(&loops, id, lines).map(|line| format!(" at {line}")).unwrap_or_default();
            format!("{} ({}{line})", id.index() + 1, self.blocks[loops.header(id)].name())
        };
        let list = |ids: &[LoopId]| ids.iter().copied().map(describe).collect::<Vec<_>>().join(", ");
        let name = super::short_name(&self.name);
        match self.loops_named(&loops, wanted, lines)[..] {
            [id] => {
                self.pin_loop(loops.header(id), LoopChoice::Requested);
                Ok(())
            }
            [] if loops.ids().len() == 0 => Err(Diagnostic::new(format!("`{name}` has no loop to choose"))),
            [] => Err(Diagnostic::new(format!("`{name}` has no loop `{wanted}`"))
                .help(format!("its loops are {}", list(&loops.ids().collect::<Vec<_>>())))),
            ref several => Err(Diagnostic::new(format!("`{wanted}` is in several loops of `{name}`"))
                .help(format!("choose one by its number: {}", list(several)))),
        }
    }

    fn loops_named(&self, loops: &LoopInfo, wanted: &str, lines: SourceLines) -> Vec<LoopId> {
        if let Ok(number) = wanted.parse::<usize>() {
            return loops.ids().filter(|id| id.index() + 1 == number).collect();
        }
        let bare = |name: &str| name.trim_start_matches(['.', '%']).to_owned();
        if let Some((block, _)) = self.blocks.iter().find(|(_, block)| bare(&block.name()) == bare(wanted)) {
            return loops.innermost(block).into_iter().collect();
        }
        let Some((file, Ok(number))) = wanted.rsplit_once(':').map(|(file, line)| (file, line.parse::<u32>())) else {
            return Vec::new();
        };
        let is_same_file = |found: &str| Path::new(found).ends_with(file) || Path::new(file).ends_with(found);
        let is_wanted = |found: SourceLine| found.line == number && is_same_file(&found.file);
        let stated_there: Vec<_> =
            loops.ids().filter(|&id| self.loop_line(loops, id, lines).is_some_and(is_wanted)).collect();
        if !stated_there.is_empty() {
            return stated_there;
        }
        let has_code_there = |&id: &LoopId| {
            let own = loops.blocks(id).filter(|&block| loops.innermost(block) == Some(id));
            own.flat_map(|block| self.members(block)).any(|id| lines(&self[id]).is_some_and(is_wanted))
        };
        loops.ids().filter(has_code_there).collect()
    }
}

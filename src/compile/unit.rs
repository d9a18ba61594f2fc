//! One function as it enters the passes, with what is known of it from elsewhere.

use super::limits;
use crate::diagnostic::Result;
use crate::iglp::Strategy;
use crate::program::{Function, Launch, Usage};
use crate::regalloc::Spills;
use crate::target::Target;

/// A function to compile. The compiler's own versions of it, where there are any, prevail over the model's.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub function: Function,
    /// As the compiler's pre-RA scheduler leaves it.
    pub scheduled: Option<Function>,
    /// As the compiler hands it to the post-RA scheduler.
    pub allocated: Option<Function>,
    /// As that scheduler leaves it.
    pub reordered: Option<Function>,
    /// As the compiler's assembly, or an input of assembly, has it.
    pub final_code: Option<FinalCode>,
    /// Whether the input is assembly, so that no pass is left to run.
    pub is_final: bool,
    pub launch: Launch,
    /// Whether it is compiled only for the state that it leaves, and is not reported.
    pub is_context: bool,
}

/// A function as it runs, with all its waits, and the resources that it takes.
#[derive(Clone, Debug)]
pub struct FinalCode {
    pub function: Function,
    pub usage: Usage,
    pub spills: Spills,
    /// Waves per SIMD, by the code alone. A launch may lower it.
    pub occupancy: u32,
}

impl From<Function> for Unit {
    fn from(function: Function) -> Self {
        Self { function, ..Self::default() }
    }
}

impl Unit {
    /// In the order of the passes. An input of assembly has one.
    pub(super) fn versions_mut(&mut self) -> Vec<&mut Function> {
        let first = (!self.is_final).then_some(&mut self.function);
        let last = self.final_code.as_mut().map(|code| &mut code.function);
        [first, self.scheduled.as_mut(), self.allocated.as_mut(), self.reordered.as_mut(), last]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// Puts a strategy in the place of the directives of a function's hot blocks, and checks the result's size.
pub fn install(target: &Target, function: &mut Function, strategy: Option<&Strategy>) -> Result<()> {
    if let Some(strategy) = strategy {
        let hot_blocks = function.hot_blocks();
        let longest = hot_blocks.iter().copied().max_by_key(|&block| function.code(block).count());
        // The strategy replaces the directives of the longest block itself, since their place matters to it.
        for block in hot_blocks.into_iter().filter(|&block| Some(block) != longest) {
            let mut order = std::mem::take(&mut function.blocks[block].order);
            order.retain(|&id| function[id].directive().is_none());
            function.blocks[block].order = order;
        }
        if let Some(block) = longest {
            strategy.install(function, block, target)?;
        }
    }
    limits::check(target, function)
}

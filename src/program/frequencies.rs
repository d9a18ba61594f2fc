//! Carries what the IR says of how often its blocks run to the machine blocks that were selected from them.

use super::Function;
use crate::ir::{BlockFrequencies, IrBody, IrModule};

impl Function {
    /// Sets the blocks' trip counts and likelihoods from the body of its function in `module`.
    pub fn set_frequencies(&mut self, module: &IrModule, body: &IrBody) {
        if self.blocks.len() < 2 || body.blocks.is_empty() {
            return;
        }
        let mut frequencies = BlockFrequencies::new(module, body);
        let loops = self.loops();
        for id in loops.ids() {
            let header = &mut self.blocks[loops.header(id)];
            // A loop that instruction selection made inside the header may have its name too, and comes later.
            header.trips = header.ir_name.as_deref().and_then(|name| frequencies.trips.remove(name));
        }
        if frequencies.likelihoods.is_empty() {
            return;
        }
        for &block in loops.reverse_post_order() {
            let stated = self.blocks[block].ir_name.as_deref().and_then(|name| frequencies.likelihoods.get(name));
            // A block that the backend added is as likely as the likeliest that leads to it.
            let inherited =
                || loops.predecessors(block).filter_map(|from| self.blocks[from].likelihood).reduce(f32::max);
            self.blocks[block].likelihood = stated.copied().or_else(inherited);
        }
    }
}

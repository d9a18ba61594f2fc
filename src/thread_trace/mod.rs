//! What `rocprofv3 --att` writes: a kernel's code, and the clocks that real waves spent on it.
//!
//! The [`files`] hold a table of [`code`] with totals over all waves and, in a folder, each of the [`waves`] by itself.

mod code;
mod files;
mod waves;

use std::path::{Path, PathBuf};

pub use self::code::{Disassembly, TracedInstruction};
use self::files::TraceFiles;
pub use self::files::is_trace;
use self::waves::TracedWave;
use crate::diagnostic::Result;

/// One dispatch's trace.
pub struct ThreadTrace {
    /// Where the files that lie beside it name one.
    pub processor: Option<String>,
    /// Every file that it was read from.
    pub paths: Vec<PathBuf>,
    /// Of the kernels that ran.
    pub code: Vec<TracedInstruction>,
    /// Empty for a table alone.
    waves: Vec<TracedWave>,
}

/// The clocks that waves spent in one loop.
#[derive(Clone, Debug)]
pub struct Measurement {
    /// By position in the code: the mean clocks from the issue before it to its own. A wait issues when it ends.
    pub clocks: Vec<Option<f64>>,
    /// How many iterations those are the means of.
    pub iterations: u64,
    /// The waves on a SIMD meanwhile. A table alone does not say.
    pub waves: Option<u32>,
}

impl ThreadTrace {
    pub fn read(path: &Path) -> Result<Self> {
        let files = TraceFiles::find(path)?;
        let code = code::read(&files.code)?;
        let waves = waves::read(&files.waves, &code)?;
        let processor = files::processor(&files.agents)?;
        Ok(Self { processor, paths: files.into_paths(), code, waves })
    }

    pub fn disassembly(&self, name: &str) -> Disassembly {
        code::disassembly(name, &self.code)
    }

    /// The steady iterations of the loop that starts at `header` and whose instructions are `body`. Without a
    /// header, or without waves that went round it, all that was traced.
    pub fn measure(&self, header: Option<usize>, body: &[usize]) -> Measurement {
        let iterations = header.and_then(|header| waves::steady_iterations(&self.waves, self.code.len(), header, body));
        iterations.unwrap_or_else(|| Measurement {
            clocks: code::mean_clocks(&self.code, body),
            iterations: body.first().map_or(0, |&first| self.code[first].hits),
            waves: waves::usual_residency(&self.waves),
        })
    }

    /// Whether waves ran past the last instruction of the table.
    pub fn is_cut_off(&self) -> bool {
        let ends = ["s_endpgm", "s_branch", "s_setpc"];
        self.code.last().is_some_and(|last| last.hits > 0 && !ends.iter().any(|end| last.text.starts_with(end)))
    }

    /// The waves of a workgroup, where barriers show which belong together.
    pub fn workgroup_waves(&self) -> Option<u32> {
        waves::workgroup_size(&self.waves, &self.code)
    }
}

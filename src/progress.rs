//! How a long call says how far it is, and learns that it should stop.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::diagnostic::{Diagnostic, ErrorKind, Result};

/// Watches a long call, and may cancel it. It is called from several threads.
///
/// `&()` watches nothing, and an [`AtomicBool`] cancels the call once it is set. A call asks between its steps, so to
/// stop a compiler in mid-run, give the same value to [`Opening::progress`](crate::Opening::progress) too.
pub trait Progress: Sync {
    /// A task starts, with this many steps if that is known.
    fn begin(&self, _task: &str, _steps: Option<u64>) {}

    /// So many more steps of the task are done.
    fn advance(&self, _steps: u64) {}

    /// Whether the call should end. It asks between steps.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl fmt::Debug for dyn Progress + Send {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Progress").finish_non_exhaustive()
    }
}

impl Progress for () {}

impl Progress for AtomicBool {
    fn is_cancelled(&self) -> bool {
        self.load(Ordering::Relaxed)
    }
}

/// Fails once the call is cancelled.
pub fn check(progress: &dyn Progress) -> Result<()> {
    if progress.is_cancelled() { Err(cancelled()) } else { Ok(()) }
}

pub fn cancelled() -> Diagnostic {
    Diagnostic::new("cancelled").of_kind(ErrorKind::Cancelled)
}

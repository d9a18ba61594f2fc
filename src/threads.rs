//! Starting the threads that parallel work runs on.

use std::error::Error;
use std::sync::OnceLock;
use std::{env, thread};

use crate::diagnostic::{Diagnostic, ErrorKind, Result};

/// Comes before any parallel work, since rayon would panic where its threads cannot start.
///
/// They start on first need, so that a short run does not wait for them.
pub fn start() -> Result<()> {
    static STARTED: OnceLock<Result<()>> = OnceLock::new();
    // The caller has a pool of its own.
    if rayon::current_thread_index().is_some() {
        return Ok(());
    }
    STARTED.get_or_init(start_global_pool).clone()
}

fn start_global_pool() -> Result<()> {
    // More threads than cores gain nothing, and each takes address space for its stack and its allocator.
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok()).filter(|&count| count > 0);
    let count = cores.min(asked.unwrap_or(cores));
    match rayon::ThreadPoolBuilder::new().num_threads(count).build_global() {
        Err(error) if error.source().is_some() => {
            Err(Diagnostic::new(format!("cannot start {count} threads: {error}"))
                .of_kind(ErrorKind::Io)
                .help("ask for fewer with RAYON_NUM_THREADS, or raise the limits on processes and memory"))
        }
        // An error without a cause says that the program which calls us has started the pool.
        _ => Ok(()),
    }
}

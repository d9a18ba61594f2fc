//! Runs a long call on threads of its own, while the caller's thread releases the GIL and watches for Ctrl-C.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use pyo3::prelude::*;
use schedlab::{Diagnostic, Progress};

use crate::errors::{exception, of_class};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// What the caller's thread and the workers share.
#[derive(Default)]
pub struct Job {
    task: Mutex<Task>,
    is_cancelled: AtomicBool,
    /// Stops the compilers too. Without it, a cancelled search still compiles its best candidates.
    pub is_abandoned: Arc<AtomicBool>,
}

#[derive(Clone, Default)]
struct Task {
    name: String,
    done: u64,
    total: Option<u64>,
}

impl Job {
    fn task(&self) -> MutexGuard<'_, Task> {
        self.task.lock().expect("nothing panics while it holds the task")
    }
}

impl Progress for Job {
    fn begin(&self, task: &str, steps: Option<u64>) {
        *self.task() = Task { name: task.to_owned(), done: 0, total: steps };
    }

    fn advance(&self, steps: u64) {
        self.task().done += steps;
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed) || self.is_abandoned.load(Ordering::Relaxed)
    }
}

/// Until `work` ends, calls `poll(task, done, total)`, which cancels the job by returning true.
///
/// If that or a signal handler raises an exception, this returns at once, and the workers end at their next step.
pub fn run<T: Send + 'static>(
    poll: &Bound<'_, PyAny>,
    work: impl FnOnce(&Job) -> Result<T, Diagnostic> + Send + 'static,
) -> PyResult<T> {
    // Not rayon's global pool, whose threads would be missing in a process that Python has forked.
    let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| of_class("Error", (format!("cannot start threads: {error}"),)))?;
    let job = Arc::new(Job::default());
    let (sender, mut receiver) = mpsc::channel();
    let workers_job = Arc::clone(&job);
    pool.spawn(move || {
        // Nobody listens to an abandoned job.
        let _ = sender.send(panic::catch_unwind(AssertUnwindSafe(|| work(&workers_job))));
    });
    loop {
        let receiver = &mut receiver;
        match poll.py().detach(move || receiver.recv_timeout(POLL_INTERVAL)) {
            Ok(Ok(result)) => return result.map_err(|error| exception(&error)),
            Ok(Err(_)) | Err(RecvTimeoutError::Disconnected) => {
                return Err(of_class("InternalError", ("schedlab has a fault, which it describes on standard error",)));
            }
            Err(RecvTimeoutError::Timeout) => {
                watch(poll, &job).inspect_err(|_| job.is_abandoned.store(true, Ordering::Relaxed))?;
            }
        }
    }
}

fn watch(poll: &Bound<'_, PyAny>, job: &Job) -> PyResult<()> {
    poll.py().check_signals()?;
    let Task { name, done, total } = job.task().clone();
    if poll.call1((name, done, total))?.is_truthy()? {
        job.is_cancelled.store(true, Ordering::Relaxed);
    }
    Ok(())
}

//! The progress bar of long commands.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::output::note;
use crate::progress::Progress;

/// The exit status of a process that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// A bar on standard error, if that is a terminal, which goes when it is dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        Self(ProgressBar::no_length().with_finish(ProgressFinish::AndClear))
    }
}

impl Progress for Bar {
    fn begin(&self, task: &str, steps: Option<u64>) {
        let template = match steps {
            Some(steps) => {
                self.0.set_length(steps);
                "{msg} {wide_bar} {pos}/{len}, {eta} left"
            }
            None => "{spinner} {msg} {pos}",
        };
        self.0.set_style(ProgressStyle::with_template(template).expect("both templates are well formed"));
        self.0.set_message(task.to_owned());
        self.0.reset();
    }

    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }
}

/// A progress bar that the first Ctrl-C cancels. The second ends the process.
pub struct InterruptibleBar {
    bar: Bar,
    interrupted: Arc<AtomicBool>,
}

impl InterruptibleBar {
    /// `ending` says what the command does once it is cancelled.
    pub fn new(ending: &'static str) -> Self {
        let interrupted = Arc::new(AtomicBool::new(false));
        let flag = interrupted.clone();
        // If no handler can be set, Ctrl-C ends the process as usual.
        let _ = ctrlc::set_handler(move || {
            if flag.swap(true, Ordering::Relaxed) {
                std::process::exit(INTERRUPTED);
            }
            note(&format!("\nInterrupted: {ending}. Press Ctrl-C again to quit without it.\n"));
        });
        Self { bar: Bar::new(), interrupted }
    }
}

impl Progress for InterruptibleBar {
    fn begin(&self, task: &str, steps: Option<u64>) {
        self.bar.begin(task, steps);
    }

    fn advance(&self, steps: u64) {
        self.bar.advance(steps);
    }

    fn is_cancelled(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

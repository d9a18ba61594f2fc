//! The progress bar of long commands.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::progress::Progress;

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

//! The progress bar of long commands.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::lab::Progress;

/// A bar on standard error, if that is a terminal, which goes when it is dropped. `steps` names what it counts.
pub fn bar(steps: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}, {eta} left");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::no_length().with_style(style).with_message(steps).with_finish(ProgressFinish::AndClear)
}

impl Progress for ProgressBar {
    fn begin(&self, steps: u64) {
        self.reset();
        self.set_length(steps);
    }

    fn advance(&self, steps: u64) {
        self.inc(steps);
    }
}

// ALIAS: all above this line goes.

/// A bar on standard error, if that is a terminal, which goes when it is dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new() -> Self {
        Self(ProgressBar::no_length().with_finish(ProgressFinish::AndClear))
    }
}

impl crate::progress::Progress for Bar {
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

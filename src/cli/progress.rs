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

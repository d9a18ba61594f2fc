//! Exit statuses.

/// How a command ended, if it had no error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    /// `--check` was given, and something was found.
    Found = 1,
}

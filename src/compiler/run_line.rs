//! The RUN lines of LLVM's tests.

use crate::diagnostic::{Diagnostic, Result};

/// A RUN line goes to a shell, where the user's text must stay one word.
pub fn shell_word(word: &str) -> Result<&str> {
    if word.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-=,".contains(letter)) {
        return Ok(word);
    }
    let help = "use only letters, digits, `_`, `.` and `-` in the names of the function and the target, and in flags";
    Err(Diagnostic::new(format!("`{word}` cannot stand in a RUN line")).help(help))
}

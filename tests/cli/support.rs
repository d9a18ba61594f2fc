//! Runs the command from the project's root.

use serde_json::Value;

#[path = "../../src/compiler/testing.rs"]
mod llvm;

pub use llvm::{clang_23, has_llvm, has_program, triton_python};

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub output: String,
    /// Standard error, without its line breaks and frames.
    pub errors: String,
}

pub fn schedlab_with(arguments: &[&str], input: &str) -> Ran {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_schedlab"));
    command.current_dir(env!("CARGO_MANIFEST_DIR")).env("NO_COLOR", "1");
    let ran = command.args(arguments).write_stdin(input).output().unwrap();
    let [output, errors] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let errors = errors.split_whitespace().filter(|word| *word != "│").collect::<Vec<_>>().join(" ");
    Ran { code: ran.status.code().unwrap(), output, errors }
}

/// The arguments are separated by blanks.
pub fn schedlab(arguments: &str) -> Ran {
    schedlab_with(&arguments.split_whitespace().collect::<Vec<_>>(), "")
}

/// The report of a command that must succeed.
pub fn json(arguments: &str) -> Value {
    serde_json::from_str(&schedlab(&format!("{arguments} --format json")).success()).unwrap()
}

impl Ran {
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, 0, "{}", self.errors);
        self.output
    }

    #[track_caller]
    pub fn refusal(self, mentioning: &str) {
        assert!(self.code == 2 && self.output.is_empty() && self.errors.contains(mentioning), "{self:?}");
    }
}

//! A folder in which shell commands find `schedlab` and some files to give it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::TempDir;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Scratch {
    folder: TempDir,
    path: Vec<PathBuf>,
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl Scratch {
    /// With copies of these files and folders of the project.
    pub fn with(paths: &str) -> Self {
        let binaries = Path::new(env!("CARGO_BIN_EXE_schedlab")).parent().unwrap();
        let path = [binaries.to_owned()].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())).collect();
        let scratch = Self { folder: tempfile::tempdir().unwrap(), path };
        scratch.output(&format!("here=$PWD; cd '{ROOT}'; cp -R {paths} \"$here\""));
        scratch
    }

    /// As if this Python's environment had been activated.
    pub fn with_python(mut self, python: &str) -> Self {
        self.path.insert(1, Path::new(python).parent().unwrap().to_owned());
        self
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    pub fn run(&self, script: &str) -> Finished {
        let mut shell = Command::new("bash");
        shell.args(["-e", "-o", "pipefail", "-c", script]).current_dir(&self.folder).stdin(Stdio::null());
        shell.env("PATH", env::join_paths(&self.path).unwrap()).env("HOME", self.folder.path());
        shell.env_remove("VIRTUAL_ENV").env_remove("CONDA_PREFIX").env("ROCM_PATH", self.folder.path().join("rocm"));
        let ran = shell.output().unwrap();
        let [output, errors] = [ran.stdout, ran.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Finished { code: ran.status.code(), output, errors }
    }

    /// What a script prints, which must succeed.
    #[track_caller]
    pub fn output(&self, script: &str) -> String {
        let finished = self.run(script);
        assert_eq!(finished.code, Some(0), "{script}\n{}", finished.errors);
        finished.output
    }

    /// Each script must exit with this code, and say all the phrases that `…` separates.
    #[track_caller]
    pub fn expect(&self, code: i32, cases: &[(&str, &str)]) {
        let failure = |&(script, phrases): &(&str, &str)| {
            let Finished { code: found, output, errors } = self.run(script);
            let said = if code == 0 { output + &errors } else { errors };
            let is_right = found == Some(code) && phrases.split('…').all(|phrase| said.contains(phrase));
            (!is_right)
                .then(|| format!("{script}\nshould say {phrases}, but exits with {found:?} after\n{said:.1500}\n"))
        };
        let failures: String = cases.iter().filter_map(failure).collect();
        assert!(failures.is_empty(), "{failures}");
    }

    /// Each script must print what the first does, apart from the hot loop's source line.
    #[track_caller]
    pub fn expect_same(&self, scripts: &[&str]) {
        let without_place = |line: &str| match line.split_once(" at ").filter(|_| line.contains(": hot loop ")) {
            Some((before, after)) => format!("{before}, {}", after.split_once(", ").unwrap().1),
            None => line.to_owned(),
        };
        let printed = |script: &str| self.output(script).lines().map(without_place).collect::<Vec<_>>();
        let first = printed(scripts[0]);
        assert!(!first.is_empty());
        scripts[1..].iter().for_each(|script| assert_eq!(printed(script), first, "{script}"));
    }
}

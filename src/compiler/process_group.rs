//! Ends a compiler, and all that it has started, when its run ends or we do.

use std::io::{self, Write};
use std::process::{self, Child, Command};

/// A process group that is killed when this is dropped, or when our process ends for any reason.
///
/// Its leader is a shell that waits on a pipe from us. The system closes that pipe even after `SIGKILL`, so no signal
/// handler is needed, which a library could not install anyway.
#[derive(Debug)]
pub struct ProcessGroup {
    leader: Option<Child>,
    /// A fork of our process has a copy of this value, and must leave the group alone.
    owner: u32,
}

impl ProcessGroup {
    #[cfg(unix)]
    pub fn new() -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read _; kill -s KILL 0"]).process_group(0).env_clear();
        let leader = leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { leader: Some(leader), owner: process::id() })
    }

    /// Without process groups, only the compiler itself is ended.
    #[cfg(not(unix))]
    pub fn new() -> io::Result<Self> {
        Ok(Self { leader: None, owner: process::id() })
    }

    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        #[cfg(unix)]
        if let Some(leader) = &self.leader {
            std::os::unix::process::CommandExt::process_group(command, leader.id().cast_signed());
        }
        command.spawn()
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let Some(leader) = self.leader.as_mut().filter(|_| self.owner == process::id()) else { return };
        // Closing the pipe would not do while a fork holds it too. These fail only if the leader is gone already.
        drop(leader.stdin.as_mut().map(|pipe| pipe.write_all(b"\n")));
        drop(leader.wait());
    }
}

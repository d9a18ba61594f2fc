//! Ends a compiler, and all that it has started, when its run ends or we do.

use std::io;
use std::process::{Child, Command};

/// A process group that is killed when this is dropped, or when our process ends for any reason.
///
/// Its leader is a shell that waits on a pipe from us. The system closes that pipe even after `SIGKILL`, so no signal
/// handler is needed, which a library could not install anyway.
pub struct ProcessGroup {
    leader: Option<Child>,
}

impl ProcessGroup {
    #[cfg(unix)]
    pub fn new() -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;

        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", "read _; kill -s KILL 0"]).process_group(0).env_clear();
        Ok(Self { leader: Some(leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?) })
    }

    /// Without process groups, only the compiler itself is ended.
    #[cfg(not(unix))]
    pub fn new() -> io::Result<Self> {
        Ok(Self { leader: None })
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
        // Waiting closes the pipe first. It fails only if the leader is gone already.
        drop(self.leader.as_mut().map(Child::wait));
    }
}

//! Runs `triton.py` without importing Triton each time, which takes as long as a compile.
//!
//! A server imports it once and forks for each compile, so each still has LLVM's options and statics to itself.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard};

use serde::Deserialize;

use super::TRITON_SCRIPT;
use super::process::{self, CANCEL_INTERVAL, Printed, RunFailure, RunLimits};
use super::process_group::ProcessGroup;

/// The servers of one Python. There are as many as have been needed at once, and they end when this is dropped.
#[derive(Debug, Default)]
pub struct TritonServers {
    idle: Mutex<Vec<Server>>,
}

impl TritonServers {
    /// As `python triton.py ARGUMENTS` with this input.
    pub fn run(
        &self,
        python: &Path,
        arguments: &[String],
        input: &[u8],
        limits: &RunLimits,
    ) -> Result<Printed, RunFailure> {
        let mut server = self.take(python, limits)?;
        // Without an answer the server is dropped, which ends its compile.
        let Answer { status, output, messages } = server.compile(arguments, input, limits)?;
        self.idle().push(server);
        Printed::new(output, &messages).ending_with(ExitStatus::from_raw(status))
    }

    fn take(&self, python: &Path, limits: &RunLimits) -> Result<Server, RunFailure> {
        loop {
            let idle = self.idle().pop();
            let Some(mut server) = idle else { return Server::start(python, limits) };
            // It may have been killed while it waited.
            if server.process.try_wait()?.is_none() {
                return Ok(server);
            }
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Server>> {
        self.idle.lock().expect("nothing panics while it holds the list")
    }
}

#[derive(Debug)]
struct Server {
    process: Child,
    /// Its standard input and output. Unlike a pipe, a socket can be read with a time limit.
    socket: BufReader<UnixStream>,
    stderr: File,
    group: Option<ProcessGroup>,
}

/// What a server says of a compile, in a line of JSON.
#[derive(Deserialize)]
struct Answer {
    /// As `wait` gives it.
    status: i32,
    output: String,
    messages: String,
}

impl Server {
    fn start(python: &Path, limits: &RunLimits) -> Result<Self, RunFailure> {
        let (socket, its_socket) = UnixStream::pair()?;
        socket.set_read_timeout(Some(CANCEL_INTERVAL))?;
        socket.set_write_timeout(Some(limits.time.max(CANCEL_INTERVAL)))?;
        let stderr = process::temporary_file(b"")?;
        let group = ProcessGroup::new()?;
        let mut command = Command::new(python);
        command.args(["-c", TRITON_SCRIPT, "--serve"]).stderr(stderr.try_clone()?);
        command.stdin(OwnedFd::from(its_socket.try_clone()?)).stdout(OwnedFd::from(its_socket));
        let process = process::spawn(&group, &mut command)?;
        // It holds the server's end of the socket, which would hide the server's exit.
        drop(command);

        let mut server = Self { process, socket: BufReader::new(socket), stderr, group: Some(group) };
        // A first line says that it is ready.
        server.next_line(limits)?;
        Ok(server)
    }

    fn compile(&mut self, arguments: &[String], input: &[u8], limits: &RunLimits) -> Result<Answer, RunFailure> {
        let request = serde_json::json!({"arguments": arguments, "input_bytes": input.len()});
        self.socket.get_mut().write_all(format!("{request}\n").as_bytes())?;
        self.socket.get_mut().write_all(input)?;
        Ok(serde_json::from_slice(&self.next_line(limits)?).map_err(io::Error::from)?)
    }

    fn next_line(&mut self, limits: &RunLimits) -> Result<Vec<u8>, RunFailure> {
        let mut line = Vec::new();
        limits.wait(|_| match self.socket.read_until(b'\n', &mut line) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            result => result.map(Some),
        })?;
        if line.ends_with(b"\n") {
            return Ok(line);
        }
        let status = limits.wait_for(&mut self.process)?;
        let printed = Printed::new(String::new(), &process::contents(&mut self.stderr)?);
        printed.ending_with(status)?;
        Err(io::Error::other("it has ended without an answer").into())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.group.take());
        // It has been killed with its group. This fails only if it is gone already.
        drop(self.process.wait());
    }
}

//! A real `redis-server` on a free loopback port.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use crate::wait_until;

/// A port that was free a moment ago.
pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A child process that is killed when dropped.
pub struct Running(pub Child);

impl Running {
    /// Sends it a signal, such as `STOP`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Waits for its exit status.
    pub fn exit_code(&mut self) -> Option<i32> {
        wait_until("the process to end", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

/// A server with the append-only file on.
pub struct Redis {
    /// Its port.
    pub port: u16,
    /// Its process, unless it is down.
    pub process: Option<Running>,
    folder: tempfile::TempDir,
    settings: Vec<String>,
}

impl Redis {
    /// Starts a server. `PORT` in its further settings stands for its port.
    pub fn start(settings: &[&str]) -> Self {
        let port = free_port();
        let settings = settings.iter().map(|setting| setting.replace("PORT", &port.to_string())).collect();
        let mut redis = Self { port, process: None, folder: tempfile::tempdir().unwrap(), settings };
        redis.restart();
        redis
    }

    /// Starts the server again on its files.
    pub fn restart(&mut self) {
        self.process = None;
        let mut command = Command::new("redis-server");
        command.args([
            "--bind",
            "127.0.0.1",
            "--port",
            &self.port.to_string(),
            "--appendonly",
            "yes",
            "--save",
            "",
        ]);
        let child =
            command.args(&self.settings).current_dir(self.folder.path()).stdout(Stdio::null()).spawn();
        self.process = Some(Running(child.expect("redis-server is not installed; scripts/test installs it")));
        wait_until("Redis to listen", || TcpStream::connect(("127.0.0.1", self.port)).is_ok());
    }

    /// Its URL.
    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }
}

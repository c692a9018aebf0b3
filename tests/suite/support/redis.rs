//! A Redis that a test may stop and start, always on the same port.

use std::process::{Child, Command, Stdio};

use super::{free_port, signal};

pub struct Redis {
    port: u16,
    process: Option<Child>,
}

impl Redis {
    pub const PASSWORD: &str = "the-password-of-a-redis-under-test";

    pub fn stopped() -> Self {
        Self {
            port: free_port(),
            process: None,
        }
    }

    pub fn url(&self) -> String {
        format!("redis://:{}@127.0.0.1:{}", Self::PASSWORD, self.port)
    }

    pub fn start(&mut self) {
        let process = Command::new("redis-server")
            .args(["--bind", "127.0.0.1", "--port", &self.port.to_string()])
            .args(["--save", "", "--requirepass", Self::PASSWORD])
            .stdout(Stdio::null())
            .spawn();
        self.process = Some(process.expect("redis-server is not installed"));
    }

    pub fn signal(&self, name: &str) {
        signal(self.process.as_ref().unwrap().id(), name);
    }

    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.stop();
    }
}

//! Running the `dragline` binary in a folder of its own.

use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use dragline::{Reason, Record};

/// Cargo builds a package's binaries only for its own tests, so this asks for it. That is quick once it is fresh.
static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    if let Some(path) = std::env::var_os("DRAGLINE") {
        return path.into();
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--quiet",
        "--package",
        "dragline",
        "--package",
        "dragline-tests",
        "--bins",
        "--examples",
    ]);
    // Build scripts watch the variables that cargo sets for a test, and would all run again.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    assert!(
        cargo.current_dir(env!("CARGO_MANIFEST_DIR")).status().unwrap().success(),
        "dragline does not build"
    );
    let test = std::env::current_exe().unwrap();
    let target = test.ancestors().nth(3).expect("tests run from target/PROFILE/deps");
    target.join("debug").join(format!("dragline{}", std::env::consts::EXE_SUFFIX))
});

/// The binary under test: `$DRAGLINE`, else this checkout's debug build.
pub fn binary() -> &'static Path {
    &BINARY
}

/// A scratch folder to run the binary in.
pub struct Workspace(tempfile::TempDir);

impl Default for Workspace {
    fn default() -> Self {
        Self(tempfile::tempdir().unwrap())
    }
}

impl Workspace {
    /// The path of a file in the folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Puts a file in the folder.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    /// A file's text.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    /// The command, with no proxy variables and no standard input.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(binary());
        for (name, _) in std::env::vars().filter(|(name, _)| name.to_lowercase().ends_with("_proxy")) {
            command.env_remove(name);
        }
        command.args(args).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    /// Runs the binary to its end.
    pub fn run(&self, args: &[&str]) -> Finished {
        self.command(args).output().unwrap().into()
    }
}

/// What a run left.
#[derive(Debug)]
pub struct Finished {
    /// The exit status, unless a signal ended it.
    pub code: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Finished {
    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        self
    }

    /// The records on standard output.
    pub fn records(&self) -> Vec<Record> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The one record whose URL has this path and query.
    #[track_caller]
    pub fn record(&self, target: &str) -> Record {
        let mut found = self.records();
        found.retain(|record| record.url.target() == target);
        assert_eq!(found.len(), 1, "records for {target} in {}", self.stdout);
        found.remove(0)
    }

    /// The reason of that record.
    #[track_caller]
    pub fn reason(&self, target: &str) -> Option<Reason> {
        self.record(target).reason
    }
}

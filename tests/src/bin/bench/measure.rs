//! What one command costs.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

#[derive(Debug, Clone, Copy)]
pub struct Cost {
    pub wall: f64,
    /// User plus system seconds.
    pub cpu: f64,
    pub peak_mb: f64,
}

/// Starts a command line in a folder. `dragline` and `bench` are the binaries beside this one.
pub fn start(line: &str, folder: &Path) -> Child {
    let words = shell_words::split(line).unwrap();
    let program = match &*words[0] {
        "dragline" if let Some(path) = std::env::var_os("DRAGLINE") => path.into(),
        own @ ("dragline" | "bench") => std::env::current_exe().unwrap().with_file_name(own),
        other => other.into(),
    };
    let mut command = Command::new(program);
    command.args(&words[1..]).current_dir(folder).stdin(Stdio::null());
    command.stdout(std::fs::File::create(folder.join("stdout")).unwrap());
    command.stderr(std::fs::File::create(folder.join("stderr")).unwrap());
    command.spawn().unwrap_or_else(|cause| panic!("{line}: {cause}"))
}

/// Runs a command line. Only a peer may fail, since wget2 does so for any broken link.
pub fn run(line: &str, folder: &Path) -> Cost {
    let began = Instant::now();
    let usage = start(line, folder).wait4().unwrap();
    let is_ours = line.starts_with("dragline") || line.starts_with("bench");
    assert!(
        usage.status.success() || !is_ours,
        "{line}: {}",
        std::fs::read_to_string(folder.join("stderr")).unwrap()
    );
    Cost {
        wall: began.elapsed().as_secs_f64(),
        cpu: (usage.rusage.utime + usage.rusage.stime).as_secs_f64(),
        peak_mb: usage.rusage.maxrss as f64 / 1e6,
    }
}

pub fn is_installed(program: &str) -> bool {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&folders).any(|folder| folder.join(program).is_file())
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn print_header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

/// A rate with its digits in threes.
pub fn grouped(rate: f64) -> String {
    match rate.round() as u64 {
        whole @ 0..1000 => whole.to_string(),
        whole => format!("{},{:03}", grouped((whole / 1000) as f64), whole % 1000),
    }
}

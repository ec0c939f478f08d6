//! Writing to the terminal: never a panic on a closed pipe, and never a control character from a crawled site.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use dragline::Error;

/// The text with its control characters spelled out.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Writes one line to standard error.
pub fn say(line: &str) {
    let _ = io::stderr().write_all(format!("{}\n", printable(line)).as_bytes());
}

/// Writes a command's answer to standard output. A reader that has seen enough and left is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::writing("standard output".as_ref(), cause))
        }
        _ => Ok(()),
    }
}

/// Prints help, or turns clap's report of bad usage into one line.
pub fn explain_usage(error: &clap::Error) -> Result<ExitCode, Error> {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        let _ = error.print();
        return Ok(ExitCode::from(error.exit_code() as u8));
    }
    let report = error.render().to_string();
    let lines = report
        .lines()
        .map(str::trim)
        .take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more"));
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with("tip: to pass"));
    Err(Error::Usage(
        lines.collect::<Vec<_>>().join(" ").trim_start_matches("error: ").replace(" tip: ", "; "),
    ))
}

/// A count with its digits in threes.
pub fn grouped(count: u64) -> indicatif::HumanCount {
    indicatif::HumanCount(count)
}

//! `dragline demo`: a lesson, narrated in the terminal.

use dragline::Error;

#[derive(clap::Args)]
pub struct Args {
    /// The lesson.
    name: Option<String>,
}

pub fn run(args: &Args) -> Result<(), Error> {
    Err(Error::Usage(format!("there is no lesson {:?}", args.name)))
}

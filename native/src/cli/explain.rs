//! `dragline explain`.

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<(), dragline::Error> {
    Ok(())
}

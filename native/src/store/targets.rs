//! Which outputs a job names, and whether they can be used. Nothing here creates or changes a file.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use dragline_core::{Config, Mode};

use crate::{Error, archive};

/// What an output holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    RecordLines,
    RecordTable,
    RowLines,
    RowTable,
    Warc,
}

/// What an output is written to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Place {
    /// A regular file, with its symbolic links resolved. Only these can be cut back on a resume.
    File(PathBuf),
    /// A pipe or a device.
    Stream,
    StandardOutput,
}

#[derive(Debug, Clone)]
pub(super) struct Target {
    /// The path as the user gave it.
    pub name: PathBuf,
    pub format: Format,
    pub place: Place,
}

/// The checked outputs of a job: those of `output` in order, then `items`.
pub(crate) struct Targets(pub(super) Vec<Target>);

impl Targets {
    /// With `prints_records`, records go to standard output where the job names no file for them.
    pub fn check(config: &Config, mode: Mode, prints_records: bool) -> Result<Self, Error> {
        for (option, is_set) in [("ordered", config.ordered), ("keep-columns", config.keep_columns)] {
            if is_set && mode == Mode::Crawl {
                return Err(Error::Usage(format!("--{option}: it works with fetch, not with crawl")));
            }
        }
        let mut named: Vec<(&Path, Format)> = Vec::new();
        for path in &config.output {
            named.push((path, record_format(path)?));
        }
        if let Some(path) = &config.items {
            named.push((path, row_format(path)?));
        }
        if prints_records && config.output.is_empty() && !named.iter().any(|(path, _)| is_stdout(path)) {
            named.push(("-".as_ref(), Format::RecordLines));
        }
        let target = |(name, format): (&Path, Format)| {
            let place = place_of(name).map_err(|cause| Error::writing(name, cause))?;
            let name = if place == Place::StandardOutput { "standard output".as_ref() } else { name };
            Ok(Target { name: name.to_owned(), format, place })
        };
        let targets = Self(named.into_iter().map(target).collect::<Result<_, Error>>()?);
        if config.each.is_some() && config.items.is_none() && targets.lack_whole_records() {
            let message = "--each: only a .jsonl output can hold the rows; give them a file with --items";
            return Err(Error::Usage(message.to_owned()));
        }
        targets.check_distinct(config)?;
        Ok(targets)
    }

    /// Whether there are outputs, and none of them takes every part of a record.
    pub fn lack_whole_records(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|target| target.format != Format::RecordLines)
    }

    /// Refuses a file that holds something.
    pub fn check_empty(&self) -> Result<(), Error> {
        let is_full = |path: &Path| path.metadata().is_ok_and(|metadata| metadata.len() > 0);
        match self.0.iter().find(|target| target.file().is_some_and(is_full)) {
            Some(Target { name, .. }) => {
                Err(Error::Usage(format!("{} is not empty; --overwrite replaces it", name.display())))
            }
            None => Ok(()),
        }
    }

    fn check_distinct(&self, config: &Config) -> Result<(), Error> {
        let inputs = [
            ("urls", &config.urls),
            ("requests", &config.requests),
            ("cookies", &config.cookies),
            ("ca-cert", &config.ca_cert),
        ];
        for (index, target) in self.0.iter().enumerate() {
            let name = target.name.display();
            let is_repeated = self.0[..index].iter().any(|other| match (&other.place, &target.place) {
                (Place::File(one), Place::File(other)) => is_same_file(one, other),
                (one, other) => (one, other) == (&Place::StandardOutput, &Place::StandardOutput),
            });
            if is_repeated {
                return Err(Error::Usage(format!("{name} is named as an output twice")));
            }
            for (option, input) in inputs {
                if target
                    .file()
                    .zip(input.as_ref())
                    .is_some_and(|(output, input)| is_same_file(output, input))
                {
                    return Err(Error::Usage(format!(
                        "{name} is both an output and the input of --{option}"
                    )));
                }
            }
        }
        Ok(())
    }
}

impl Target {
    pub fn file(&self) -> Option<&Path> {
        if let Place::File(path) = &self.place { Some(path) } else { None }
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn is_stdout(path: &Path) -> bool {
    matches!(path.to_str(), Some("-" | "/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1"))
}

/// A descriptor's name counts too: the shell has opened what is behind it, and may mean it to be appended to.
fn is_stream(path: &Path) -> bool {
    is_stdout(path)
        || path == "/dev/stderr"
        || path.starts_with("/dev/fd")
        || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn takes_lines(path: &Path) -> bool {
    has_extension(path, "jsonl") || has_extension(path, "ndjson") || is_stream(path)
}

fn record_format(path: &Path) -> Result<Format, Error> {
    match () {
        () if has_extension(path, "csv") => Ok(Format::RecordTable),
        () if archive::is_warc(path) => Ok(Format::Warc),
        () if takes_lines(path) => Ok(Format::RecordLines),
        () => {
            Err(Error::Usage(format!("-o {}: the name must end in .jsonl, .csv or .warc.gz", path.display())))
        }
    }
}

fn row_format(path: &Path) -> Result<Format, Error> {
    match () {
        () if has_extension(path, "csv") => Ok(Format::RowTable),
        () if takes_lines(path) => Ok(Format::RowLines),
        () => Err(Error::Usage(format!("--items {}: the name must end in .csv or .jsonl", path.display()))),
    }
}

/// Also tests that a file there can be written.
fn place_of(path: &Path) -> io::Result<Place> {
    if is_stream(path) {
        return Ok(if is_stdout(path) { Place::StandardOutput } else { Place::Stream });
    }
    match OpenOptions::new().write(true).open(path) {
        Ok(_) => path.canonicalize().map(Place::File),
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            let folder =
                path.parent().filter(|folder| *folder != "").unwrap_or(".".as_ref()).canonicalize()?;
            if let Ok(link) = fs::read_link(path) {
                return place_of(&folder.join(link));
            }
            // The library's message would name its own random file.
            tempfile::tempfile_in(&folder).map_err(|cause| io::Error::from(cause.kind()))?;
            Ok(Place::File(folder.join(path.file_name().ok_or(cause)?)))
        }
        Err(cause) => Err(cause),
    }
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one == other || same_file::is_same_file(one, other).unwrap_or(false)
}

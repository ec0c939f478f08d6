//! What a job reads from this machine: seed lists, request files, cookies, job files and the environment.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::rc::Rc;

use dragline_core::cookies::parse_cookies_txt;
use dragline_core::request::Settings;
use dragline_core::seeds::{ListFormat, Seed, SeedList, Target};
use dragline_core::{Config, Crawler, Request};
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

use crate::Error;

/// So many bad lines are named. The rest are counted.
const MAX_NAMED_LINES: u64 = 100;

/// Opens a file, or standard input for `-`, as UTF-8 or, by its byte-order mark, UTF-16.
#[doc(hidden)]
pub fn open_text(path: &Path) -> Result<impl BufRead + use<>, Error> {
    let bytes: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path).map_err(|cause| Error::reading(path, cause))?),
    };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok(BufReader::with_capacity(64 << 10, text))
}

fn read_text(path: &Path) -> Result<String, Error> {
    io::read_to_string(open_text(path)?).map_err(|cause| Error::reading(path, cause))
}

/// Reads a TOML job file, whose keys are the options.
pub fn read_job(path: impl AsRef<Path>) -> Result<Config, Error> {
    let (path, mut config) = (path.as_ref(), Config::default());
    let text = read_text(path)?;
    let job = toml::from_str(&text).map_err(|error| {
        // The library's own message would show the line, which may hold a secret.
        let line =
            error.span().map_or(1, |span| text.as_bytes()[..span.start].split(|&byte| byte == b'\n').count());
        Error::Usage(format!("{}, line {line}: {}", path.display(), error.message().replace('\n', "; ")))
    })?;
    config.apply(&job).map_err(|cause| Error::Usage(format!("{}: {cause}", path.display())))?;
    Ok(config)
}

/// The job with each `env:VAR` replaced by its value.
pub(crate) fn with_environment(config: &Config) -> Result<Config, Error> {
    let resolve = |option: &str, value: &str| match value.strip_prefix("env:") {
        Some(name) => std::env::var(name)
            .map_err(|_| Error::Usage(format!("--{option}: the environment variable {name} is not set"))),
        None => Ok(value.to_owned()),
    };
    let mut config = config.clone();
    config.auth = config.auth.map(|login| resolve("auth", &login)).transpose()?;
    for field in &mut config.login_field {
        if let Some((name, value)) = field.split_once('=') {
            *field = format!("{name}={}", resolve("login-field", value)?);
        }
    }
    Ok(config)
}

pub(crate) fn add_cookies(config: &Config, crawler: &mut Crawler) -> Result<(), Error> {
    if let Some(path) = &config.cookies {
        crawler
            .add_cookies(parse_cookies_txt(&read_text(path)?).map_err(|cause| Error::reading(path, cause))?);
    }
    Ok(())
}

/// A checksum of the cookie file, if it is one that can be read again.
pub(crate) fn cookies_digest(config: &Config) -> Option<u32> {
    let path = config.cookies.as_ref().filter(|path| path.is_file())?;
    std::fs::read(path).ok().map(|bytes| crc32fast::hash(&bytes))
}

/// Checksums of the seeds that a job's options only point at, so that a resume can tell whether they are the same.
#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Digests {
    list: u32,
    requests: u32,
    added: u32,
}

impl Digests {
    /// What differs in `new`, each as a phrase.
    pub fn conflicts(&self, new: &Self) -> Vec<String> {
        let parts = [
            (self.list != new.list, "the content of --urls has changed"),
            (self.requests != new.requests, "the content of --requests has changed"),
            (self.added != new.added, "the seed requests have changed"),
        ];
        parts.into_iter().filter(|(differs, _)| *differs).map(|(_, phrase)| phrase.to_owned()).collect()
    }
}

fn digest_on(digest: u32, bytes: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new_with_initial(digest);
    hasher.update(bytes);
    hasher.finalize()
}

/// Sums up all that is read through it, since standard input cannot be read twice.
#[derive(Clone)]
struct Digesting(Rc<RefCell<(Box<dyn Read>, u32)>>);

impl Digesting {
    fn open(path: &Path) -> Result<Self, Error> {
        Ok(Self(Rc::new(RefCell::new((Box::new(open_text(path)?), 0)))))
    }

    fn digest(&self) -> u32 {
        self.0.borrow().1
    }
}

impl Read for Digesting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (text, digest) = &mut *self.0.borrow_mut();
        let count = text.read(buffer)?;
        *digest = digest_on(*digest, &buffer[..count]);
        Ok(count)
    }
}

/// The seeds of a job beside those in its options: files that are open and not yet read, and a program's requests.
pub(crate) struct SeedFiles<'a> {
    config: &'a Config,
    list: Option<(SeedList<BufReader<Digesting>>, Digesting)>,
    requests: Option<Digesting>,
    added: Vec<Request>,
    /// Whether the list is only summed up, because stored tasks tell all that it holds.
    pub skips_list: bool,
}

/// What reading the seed files came to.
#[derive(Default)]
pub(crate) struct Tally {
    pub seeds: u64,
    pub bad_lines: u64,
    pub complaints: Vec<String>,
    pub digests: Digests,
    /// Whether the list holds what its tasks do not tell: a login, a range or a bad line.
    pub needs_list: bool,
}

impl Tally {
    fn complain(&mut self, path: &Path, line: u64, cause: impl std::fmt::Display) {
        self.bad_lines += 1;
        if self.bad_lines <= MAX_NAMED_LINES {
            let name = if path == "-" { Path::new("standard input") } else { path };
            self.complaints.push(format!("{}, line {line}: {cause}", name.display()));
        }
    }
}

impl<'a> SeedFiles<'a> {
    pub fn open(config: &'a Config, added: Vec<Request>) -> Result<Self, Error> {
        let list = config.urls.as_deref().map(|path| {
            let format = ListFormat::of_file_name(&path.to_string_lossy());
            let text = Digesting::open(path)?;
            let list = SeedList::new(BufReader::new(text.clone()), format)
                .and_then(|list| if config.keep_columns { list.with_exact_cells() } else { Ok(list) });
            Ok::<_, Error>((list.map_err(|cause| Error::reading(path, cause))?, text))
        });
        Ok(Self {
            config,
            list: list.transpose()?,
            requests: config.requests.as_deref().map(Digesting::open).transpose()?,
            added,
            skips_list: false,
        })
    }

    /// The names of the list's columns that go to the output.
    pub fn kept_columns(&self) -> Vec<String> {
        self.list
            .as_ref()
            .filter(|_| self.config.keep_columns)
            .map(|(list, _)| list.columns().to_vec())
            .unwrap_or_default()
    }

    /// Adds every seed, calling `between` after each so that commits need not pile up.
    pub fn add_to(
        self,
        crawler: &mut Crawler,
        mut between: impl FnMut(&mut Crawler) -> Result<(), Error>,
    ) -> Result<Tally, Error> {
        let (mut tally, columns) = (Tally::default(), self.kept_columns());
        for request in self.added {
            // Headers and cookies are left out: a token may well be renewed between two runs.
            let identity = (&request.url, &request.settings.method, &request.settings.body);
            let bytes = postcard::to_stdvec(&identity).expect("a request can be written to memory");
            tally.digests.added = digest_on(tally.digests.added, &bytes);
            crawler.add_request(request)?;
            tally.seeds += 1;
            between(crawler)?;
        }
        if let (Some((list, mut text)), Some(path)) = (self.list, &self.config.urls) {
            for entry in list.take(if self.skips_list { 0 } else { usize::MAX }) {
                let entry = entry.map_err(|cause| Error::reading(path, cause))?;
                tally.needs_list |= !matches!(entry.seed, Ok(Seed { target: Target::Url(_), login: None }));
                let mut settings = Settings::default();
                if self.config.keep_columns {
                    settings.meta =
                        columns.iter().cloned().zip(entry.columns.into_iter().map(Into::into)).collect();
                    // Two rows may share a URL, and each must come out with its own columns.
                    settings.dont_filter = true;
                }
                match entry.seed.map(|seed| crawler.add_seed(seed, settings)) {
                    Ok(()) => tally.seeds += 1,
                    Err(cause) => tally.complain(path, entry.line, cause),
                }
                between(crawler)?;
            }
            if self.skips_list {
                io::copy(&mut text, &mut io::sink()).map_err(|cause| Error::reading(path, cause))?;
            }
            tally.digests.list = text.digest();
        }
        if let (Some(requests), Some(path)) = (self.requests, &self.config.requests) {
            for (line, number) in BufReader::new(requests.clone()).split(b'\n').zip(1..) {
                let line = line.map_err(|cause| Error::reading(path, cause))?;
                match str::from_utf8(&line).map(str::trim) {
                    Ok(line) if line.is_empty() || line.starts_with('#') => {}
                    Ok(line) => {
                        match Request::from_json(line).and_then(|request| crawler.add_request(request)) {
                            Ok(_) => tally.seeds += 1,
                            Err(cause) => tally.complain(path, number, cause),
                        }
                    }
                    Err(_) => tally.complain(path, number, "this is not UTF-8"),
                }
                between(crawler)?;
            }
            tally.digests.requests = requests.digest();
        }
        Ok(tally)
    }
}

//! Bodies as files and as WARC.

mod capture;
mod folder;
mod names;
mod warc;

use std::fmt::Write;

use dragline_core::{Config, Outcome, Record, Response};

pub(crate) use capture::{Capture, Ending, Failure, is_secret};
use folder::Folder;
use names::Name;
pub(crate) use warc::{Records, is_warc, warcinfo};

use crate::Error;

/// The folders of `save` and `markdown_dir`.
pub(crate) struct Folders {
    bodies: Option<Folder>,
    markdown: Option<Folder>,
    /// Whether records keep the Markdown that has gone to a file.
    keeps_markdown: bool,
}

impl Folders {
    /// Makes the folders that the job names, if it names any, and checks that they can be written.
    pub fn open(config: &Config) -> Result<Option<Self>, Error> {
        let open = |path: &Option<_>| path.clone().map(|path| Folder::open(path, config)).transpose();
        let folders = Self {
            bodies: open(&config.save)?,
            markdown: open(&config.markdown_dir)?,
            keeps_markdown: config.markdown,
        };
        Ok(Some(folders).filter(|folders| folders.bodies.is_some() || folders.markdown.is_some()))
    }

    /// Writes the files of an `ok` record, and puts their paths in it.
    pub fn save(&mut self, record: &mut Record, response: Option<&Response>) -> Result<(), Error> {
        // A link that was only tested has a response and no body.
        if record.outcome != Outcome::Ok || record.bytes.is_none() {
            return Ok(());
        }
        // A record does not hold its request's body, so answers to such requests are told apart by their own.
        let is_get = record.extras.method.is_none();
        if let (Some(folder), Some(response)) = (&mut self.bodies, response) {
            let name = Name::of_body(record, self.markdown.as_ref().is_some_and(|other| other.is(folder)));
            record.extras.file = Some(folder.write(&name, !is_get, &response.body)?);
        }
        if let (Some(folder), Some(markdown)) = (&mut self.markdown, &record.extras.markdown) {
            let page = with_front_matter(record, markdown);
            record.extras.markdown_file =
                Some(folder.write(&Name::of_markdown(record), !is_get, page.as_bytes())?);
            record.extras.markdown.take_if(|_| !self.keeps_markdown);
        }
        Ok(())
    }

    /// Makes all that has been saved survive a loss of power.
    pub fn sync(&mut self) -> Result<(), Error> {
        self.bodies.iter_mut().chain(&mut self.markdown).try_for_each(Folder::sync)
    }
}

/// It holds no date, so a page that has not changed gives the same file again.
fn with_front_matter(record: &Record, markdown: &str) -> String {
    let (url, title) =
        (yaml_text(record.final_url.as_str()), yaml_text(record.title.as_deref().unwrap_or_default()));
    format!("---\nurl: {url}\ntitle: {title}\n---\n\n{}\n", markdown.trim_end_matches('\n'))
}

/// A quoted YAML scalar on one line.
fn yaml_text(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}') {
            let _ = write!(quoted, "\\u{:04X}", u32::from(c));
        } else {
            quoted.extend(matches!(c, '"' | '\\').then_some('\\').into_iter().chain([c]));
        }
    }
    // Many readers find the end of front matter by looking for three hyphens anywhere.
    quoted.replace("---", "--\\u002D") + "\""
}

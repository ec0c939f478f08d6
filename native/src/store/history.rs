//! What a journal comes to.

use std::path::Path;

use dragline_core::commit::Change;
use dragline_core::{Survey, TaskId};

use super::journal::{Entry, Journal};
use super::outputs::Provisional;
use super::rules::Rules;
use super::sheet::Reach;
use crate::Error;
use crate::input::Digests;

#[derive(Default)]
pub(super) struct History {
    pub survey: Survey,
    pub rules: Option<Rules>,
    pub run_id: u64,
    pub seeds: Digests,
    /// In the order in which they were written.
    pub provisional: Vec<Provisional>,
    pub reaches: Vec<Reach>,
    pub first_held: Option<TaskId>,
    /// The files whose drafts may not have been renamed yet.
    pub replacing: Vec<usize>,
    pub is_finished: bool,
    pub cookie_file: Option<u32>,
    pub holds_whole_list: bool,
}

impl History {
    pub fn read(journal: &mut Journal) -> Result<Self, Error> {
        let mut history = Self::default();
        journal.read(|entry| history.note(entry))?;
        Ok(history)
    }

    fn note(&mut self, entry: Entry) {
        match entry {
            Entry::Change(change) => self.survey.note(&change),
            Entry::Rules(rules) => self.rules = Some(rules),
            Entry::Began { run_id, seeds } => (self.run_id, self.seeds) = (run_id, seeds),
            Entry::Provisional(line) => self.provisional.push(line),
            Entry::Checkpoint { reaches, first_held } => {
                (self.reaches, self.first_held, self.is_finished) = (reaches, first_held, false);
                self.replacing.clear();
            }
            Entry::Replacing(file) => {
                self.provisional.retain(|line| line.file != file);
                self.replacing.push(file);
            }
            Entry::Finished => self.is_finished = true,
            Entry::CookieFile(digest) => self.cookie_file = Some(digest),
            Entry::WholeList => self.holds_whole_list = true,
        }
    }

    pub fn reach(&self, file: usize) -> Reach {
        self.reaches.get(file).copied().unwrap_or_default()
    }
}

/// A state folder, open for reading. A crawl may be using it meanwhile.
pub(crate) struct StoredCrawl {
    journal: Journal,
    pub rules: Rules,
    pub is_finished: bool,
}

impl StoredCrawl {
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let mut journal = Journal::peek(folder)?;
        let History { rules, is_finished, survey, .. } = History::read(&mut journal)?;
        let rules = rules
            .filter(|_| survey.is_seeded())
            .ok_or_else(|| Error::Usage(format!("the crawl in {} has not begun", folder.display())))?;
        Ok(Self { journal, rules, is_finished })
    }

    /// Gives every stored change, oldest first.
    pub fn replay(&mut self, mut take: impl FnMut(Change)) -> Result<(), Error> {
        self.journal.read(|entry| {
            if let Entry::Change(change) = entry {
                take(change);
            }
        })
    }
}

//! From a job's options to a running [`Store`], afresh or on stored state.
//!
//! Whatever can refuse the job comes before the first change to an output or to a state that has begun.

use std::fs;
use std::path::{Path, PathBuf};

use dragline_core::commit::Change;
use dragline_core::dedup::DedupKind;
use dragline_core::{Config, Crawler, Setup, TaskId};

use super::history::History;
use super::journal::{Entry, Journal};
use super::order::{Order, Pending};
use super::outputs::{Columns, Outputs, Provisional};
use super::rules::Rules;
use super::sheet::{self, Reach, Sheet};
use super::targets::{Format, Targets};
use super::writer::Writer;
use super::{Store, mend};
use crate::Error;
use crate::archive::Folders;
use crate::engine::Engine;
use crate::input::{Digests, Tally, add_cookies, cookies_digest};

const SPOOL_NAME: &str = "ordered";
/// Seeds are stored in frames of about this size.
const SEED_FRAME_BYTES: usize = 4 << 20;

pub(crate) struct Opening<'a> {
    config: &'a Config,
    rules: Rules,
    targets: Targets,
    journal: Option<Journal>,
    /// Present when the job resumes.
    history: Option<History>,
    has_begun: bool,
    pending: Pending,
}

impl<'a> Opening<'a> {
    /// Checks the outputs and any stored state, and tells `setup` what they need.
    pub fn check(config: &'a Config, setup: &mut Setup, prints_records: bool) -> Result<Self, Error> {
        let targets = Targets::check(config, setup.mode, prints_records)?;
        let mut journal = config.state.as_deref().map(Journal::find).transpose()?.flatten();
        let history = journal.as_mut().map(History::read).transpose()?.filter(|it| it.survey.is_seeded());
        // The order is kept by watching tasks come and go.
        setup.journal |= config.state.is_some() || config.ordered;
        setup.keep_responses |= config.save.is_some();
        setup.resuming = history.is_some();
        let (rules, pending) = (Rules::of(config, setup.mode), Pending::default());
        let mut opening = Self { config, rules, targets, journal, history, has_begun: false, pending };
        match opening.history.as_ref().and_then(|history| history.rules.as_ref()) {
            Some(stored) => opening.refuse(&stored.conflicts(&opening.rules))?,
            None if config.overwrite => {}
            None => opening.targets.check_empty()?,
        }
        if !setup.resuming && config.url.len() >= setup.max_resident {
            // The crawler's queue overflows into the state folder as soon as it is made.
            opening.begin()?;
        }
        Ok(opening)
    }

    /// Whether the job resumes on a state that knows all of its seed list.
    pub fn holds_whole_list(&self) -> bool {
        self.history.as_ref().is_some_and(|history| history.holds_whole_list)
    }

    /// Stores the seeds that the crawler has been given so far.
    pub fn take_seeds(&mut self, crawler: &mut Crawler) -> Result<(), Error> {
        while self.history.is_none()
            && let Some(commit) = crawler.poll_commit()
        {
            self.begin()?;
            for change in commit.changes {
                if self.config.ordered {
                    self.pending.note(&change);
                }
                if let Some(journal) = &mut self.journal {
                    journal.add(&Entry::Change(change));
                }
            }
            if let Some(journal) = self.journal.as_mut().filter(|it| it.unwritten() >= SEED_FRAME_BYTES) {
                journal.commit()?;
            }
        }
        Ok(())
    }

    /// Starts the journal of a new job, over any that never got past its seeds.
    fn begin(&mut self) -> Result<(), Error> {
        if let (Some(folder), false) = (&self.config.state, self.has_begun) {
            let mut journal = self.journal.take().map_or_else(|| Journal::create(folder), Ok)?;
            journal.clear()?;
            journal.add(&Entry::Rules(self.rules.clone()));
            (self.journal, self.has_begun) = (Some(journal), true);
        }
        Ok(())
    }

    /// Opens the outputs once all seeds have been added, and restores the crawler if the job resumes.
    pub fn finish(mut self, engine: &mut Engine, kept: Vec<String>, seeds: &Tally) -> Result<Store, Error> {
        let config = self.config;
        let columns = Columns::new(engine.crawler.plan(), kept);
        for (option, is_set) in [("markdown", config.markdown), ("links", config.links)] {
            if is_set && !config.output.is_empty() && self.targets.lack_whole_records() {
                engine.notices.push(format!("--{option} shows only in a .jsonl output, and there is none"));
            }
        }
        self.take_seeds(&mut engine.crawler)?;
        let writer = match self.history.take() {
            Some(history) => self.resume(history, engine, columns, seeds.digests)?,
            None => Some(self.start(engine, columns, seeds)?),
        };
        Ok(writer.map_or_else(Store::finished, Store::running))
    }

    fn start(mut self, engine: &mut Engine, columns: Columns, seeds: &Tally) -> Result<Writer, Error> {
        self.begin()?;
        let folders = Folders::open(self.config)?;
        let spool = self.open_spool(Reach::default())?;
        let mut outputs = Outputs::create(&self.targets, self.config, columns)?;
        if let Some(spool) = spool {
            outputs.keep_order(Order::new(spool, std::mem::take(&mut self.pending), |_, _| false)?);
        }
        let files = self.files();
        if let Some(journal) = &mut self.journal {
            files.iter().for_each(|(_, path)| sheet::sync_name(path));
            // This must be durable before the outputs' first byte, or the next run would take that for the user's.
            let run_id = fastrand::u64(..);
            journal.add(&Entry::Change(Change::Seeded));
            journal.add(&Entry::Began { run_id, seeds: seeds.digests });
            // A lossy dedup may have dropped the only seed of a host.
            if self.config.urls.is_some() && !seeds.needs_list && self.config.dedup == DedupKind::Exact {
                journal.add(&Entry::WholeList);
            }
            cookies_digest(self.config)
                .into_iter()
                .for_each(|digest| journal.add(&Entry::CookieFile(digest)));
            journal.commit()?;
            engine.set_run_id(run_id);
        }
        Ok(Writer::new(outputs, folders, self.journal))
    }

    /// Gives no writer if the job has finished.
    fn resume(
        mut self,
        mut history: History,
        engine: &mut Engine,
        columns: Columns,
        seeds: Digests,
    ) -> Result<Option<Writer>, Error> {
        let mut journal = self.journal.take().expect("a history is read from a journal");
        self.refuse(&history.seeds.conflicts(&seeds))?;
        let reopened = history.survey.reopen(self.config.retry_failed);
        let is_over =
            history.is_finished && reopened.is_empty() && history.rules.as_ref() == Some(&self.rules);
        self.check_files(&history, history.is_finished && !is_over)?;
        self.restore(&history, &mut journal, &mut engine.crawler)?;
        engine.set_run_id(history.run_id);
        if self.config.overwrite {
            let folder = self.folder().display();
            engine
                .notices
                .push(format!("--overwrite does nothing on a resume; delete {folder} to start afresh"));
        }
        if is_over {
            engine.crawler.conclude();
            return Ok(None);
        }
        let folders = Folders::open(self.config)?;
        journal.trim()?;
        self.adopt_drafts(&mut history, &mut journal)?;
        self.withdraw(&mut history, &mut journal, reopened)?;
        self.adopt_drafts(&mut history, &mut journal)?;

        let spool = self.open_spool(history.reach(self.targets.0.len()))?;
        let mut outputs = Outputs::resume(&self.targets, self.config, columns, &history.reaches)?;
        if let Some(spool) = spool {
            let was_held = |task: TaskId| history.first_held.is_some_and(|first| task >= first);
            let is_owed = |task, output: usize| {
                self.targets.0.get(output).is_some_and(|target| target.file().is_some() || was_held(task))
            };
            outputs.keep_order(Order::new(spool, Pending(history.survey.pending().collect()), is_owed)?);
        }
        Ok(Some(Writer::new(outputs, folders, Some(journal))))
    }

    /// A cookie file takes effect at the point of the history at which it was first given: it may be the fresh login
    /// that replaces a stored session, or the old one that the site has renewed since.
    fn restore(&self, history: &History, journal: &mut Journal, crawler: &mut Crawler) -> Result<(), Error> {
        let (given, mut loaded) = (cookies_digest(self.config), Ok(()));
        journal.read(|entry| match entry {
            Entry::Change(change) => crawler.restore(&history.survey, change),
            Entry::CookieFile(digest) if Some(digest) == given => loaded = add_cookies(self.config, crawler),
            _ => {}
        })?;
        match given.filter(|_| given != history.cookie_file) {
            Some(digest) => {
                journal.add(&Entry::CookieFile(digest));
                add_cookies(self.config, crawler)
            }
            None => loaded,
        }
    }

    fn check_files(&self, history: &History, is_exact: bool) -> Result<(), Error> {
        for (file, path) in self.files() {
            let name = self.targets.0.get(file).map_or(&path, |target| &target.name).display();
            let draft =
                Some(mend::draft_of(&path)).filter(|it| history.replacing.contains(&file) && it.exists());
            let difference = mend::difference(draft.as_ref().unwrap_or(&path), history.reach(file), is_exact);
            if let Some(how) = difference.map_err(|cause| Error::writing(&path, cause))? {
                let folder = self.folder().display();
                return Err(Error::Stopped(format!(
                    "cannot resume: {name} {how}; put it back, or delete {folder} to start afresh"
                )));
            }
        }
        Ok(())
    }

    /// Stores in one frame the tasks that are pending again, and that the files are to lose their lines.
    fn withdraw(
        &self,
        history: &mut History,
        journal: &mut Journal,
        reopened: Vec<Change>,
    ) -> Result<(), Error> {
        let mut entries = Vec::new();
        history.reaches.resize(self.targets.0.len() + 1, Reach::default());
        for (file, path) in self.files() {
            let is_withdrawn = |line: &Provisional| history.survey.is_redone(line.redo);
            let mut lines: Vec<_> = history.provisional.extract_if(.., |line| line.file == file).collect();
            if self.config.ordered && self.targets.0.get(file).is_some_and(|it| it.format != Format::Warc) {
                history.reaches[file] = Reach::default();
            } else if lines.iter().any(is_withdrawn) {
                history.reaches[file] =
                    mend::write_draft(&path, history.reaches[file], &mut lines, is_withdrawn)?;
                history.replacing.push(file);
                entries.push(Entry::Replacing(file));
                entries.extend(lines.into_iter().map(Entry::Provisional));
            } else {
                // A crash may have left one that was never put to use.
                let _ = fs::remove_file(mend::draft_of(&path));
            }
        }
        journal.add(&Entry::Rules(self.rules.clone()));
        reopened.into_iter().for_each(|change| journal.add(&Entry::Change(change)));
        journal.add(&checkpoint(history));
        entries.iter().for_each(|entry| journal.add(entry));
        journal.commit()
    }

    fn adopt_drafts(&self, history: &mut History, journal: &mut Journal) -> Result<(), Error> {
        let replacing = std::mem::take(&mut history.replacing);
        if replacing.is_empty() {
            return Ok(());
        }
        for (_, path) in self.files().iter().filter(|(file, _)| replacing.contains(file)) {
            mend::adopt_draft(path)?;
        }
        // From here on, a draft that is found is an unfinished one.
        journal.add(&checkpoint(history));
        journal.commit()
    }

    /// The regular files that the journal keeps track of, with their numbers.
    fn files(&self) -> Vec<(usize, PathBuf)> {
        let outputs = self.targets.0.iter().map(|target| target.file().map(Path::to_owned));
        let spool = self.config.ordered.then(|| self.folder().join(SPOOL_NAME));
        outputs.chain([spool]).enumerate().filter_map(|(file, path)| Some((file, path?))).collect()
    }

    fn open_spool(&self, reach: Reach) -> Result<Option<Sheet>, Error> {
        let (name, file) = match &self.config.state {
            _ if !self.config.ordered => return Ok(None),
            Some(folder) => (folder.join(SPOOL_NAME), sheet::private().open(folder.join(SPOOL_NAME))),
            None => (std::env::temp_dir(), tempfile::tempfile()),
        };
        let mut spool = Sheet::of_file(&name, file.map_err(|cause| Error::writing(&name, cause))?);
        spool.cut(reach)?;
        Ok(Some(spool))
    }

    fn folder(&self) -> &Path {
        self.config.state.as_deref().unwrap_or("".as_ref())
    }

    fn refuse(&self, conflicts: &[String]) -> Result<(), Error> {
        if conflicts.is_empty() {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "{} holds a job with other rules: {}. Repeat that job, or give this one a new --state folder",
            self.folder().display(),
            conflicts.join("; ")
        )))
    }
}

fn checkpoint(history: &History) -> Entry {
    Entry::Checkpoint { reaches: history.reaches.clone(), first_held: history.first_held }
}

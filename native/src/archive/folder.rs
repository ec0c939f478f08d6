//! Writing files below a folder: whole or not at all, never through a link, and never over other content.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use dragline_core::Config;
use dragline_core::dedup::Fingerprint;

use super::Name;
use crate::Error;

pub(super) struct Folder {
    root: PathBuf,
    /// With `overwrite`, when the job began. Older files are replaced; newer ones belong to its other records.
    replaces_before: Option<SystemTime>,
    /// The folders of the last file, which are known to be real ones.
    entered: Vec<String>,
    /// Files that may not have reached the disk, where the job has a state to keep them in step with.
    unsynced: Option<Vec<PathBuf>>,
}

impl Folder {
    pub fn open(path: PathBuf, config: &Config) -> Result<Self, Error> {
        let check = || {
            fs::create_dir_all(&path)?;
            // The file system's clock is the one that stamps the files.
            Ok((path.canonicalize()?, tempfile::tempfile_in(&path)?.metadata()?.modified()?))
        };
        let (root, now) = check().map_err(|cause: io::Error| match cause.kind() {
            ErrorKind::AlreadyExists => Error::writing(&path, "it is not a folder"),
            _ => Error::writing(&path, cause),
        })?;
        let began = match config.state.as_ref().and_then(|state| state.metadata().ok()) {
            Some(state) => state.created().ok(),
            None => Some(now),
        };
        Ok(Self {
            root,
            replaces_before: began.filter(|_| config.overwrite),
            entered: Vec::new(),
            unsynced: config.state.as_ref().map(|_| Vec::new()),
        })
    }

    pub fn is(&self, other: &Self) -> bool {
        self.root == other.root
    }

    /// Stores the content, and gives its path below the folder. If its name is taken, the content is named too.
    pub fn write(&mut self, name: &Name, names_content: bool, content: &[u8]) -> Result<String, Error> {
        let depth = self.enter(&name.folders)?;
        let folders: String = name.folders[..depth].iter().flat_map(|folder| [folder, "/"]).collect();
        let own = (depth == name.folders.len() && !names_content).then(|| name.file());
        let mut path = PathBuf::new();
        for file in own.into_iter().chain(std::iter::once_with(|| name.file_for(content))) {
            let relative = format!("{folders}{file}");
            path = self.root.join(&relative);
            if self.put(&path, content).map_err(|cause| Error::writing(&path, cause))? {
                self.unsynced.iter_mut().for_each(|unsynced| unsynced.push(path.clone()));
                return Ok(relative);
            }
        }
        Err(Error::writing(&path, "something else has that name"))
    }

    /// Makes these folders, one in another, up to any whose name a file or a link has. Tells how many there are.
    fn enter(&mut self, folders: &[String]) -> Result<usize, Error> {
        let known = self.entered.iter().zip(folders).take_while(|(old, new)| old == new).count();
        self.entered.truncate(known);
        let mut path = self.root.clone();
        path.extend(&self.entered);
        for folder in &folders[known..] {
            path.push(folder);
            match fs::create_dir(&path) {
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                    return Err(Error::writing(&path, cause));
                }
                Err(_) if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) => break,
                _ => self.entered.push(folder.clone()),
            }
        }
        Ok(self.entered.len())
    }

    /// Tells whether the path now holds the content.
    fn put(&self, path: &Path, content: &[u8]) -> io::Result<bool> {
        match path.symlink_metadata() {
            Ok(found) if !found.is_file() => return Ok(false),
            Ok(found) if found.modified().is_ok_and(|time| Some(time) < self.replaces_before) => {}
            Ok(found) => {
                return Ok(
                    found.len() == content.len() as u64 && fs::read(path).is_ok_and(|old| old == content)
                );
            }
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(cause) => return Err(cause),
        }
        // It is named after its file, so that a resume clears away what a crash has left.
        let name = Fingerprint::of(path.file_name().unwrap_or_default().as_encoded_bytes(), 0);
        let draft = path.with_file_name(format!(".{:016x}.part", name.short()));
        let create = || File::create_new(&draft);
        let mut file = create().or_else(|cause| fs::remove_file(&draft).map_or(Err(cause), |()| create()))?;
        let written = file.write_all(content);
        drop(file);
        written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| drop(fs::remove_file(&draft)))?;
        Ok(true)
    }

    pub fn sync(&mut self) -> Result<(), Error> {
        let Some(paths) = self.unsynced.as_mut().map(std::mem::take) else { return Ok(()) };
        // One call for the whole file system is quicker than many, though it waits for other programs' data too.
        #[cfg(target_os = "linux")]
        if paths.len() > 16 {
            let synced = File::open(&self.root).and_then(|root| Ok(rustix::fs::syncfs(root)?));
            return synced.map_err(|cause| Error::writing(&self.root, cause));
        }
        let mut folders = Vec::new();
        for path in &paths {
            // Windows flushes only a file that is open for writing.
            match File::options().read(true).write(cfg!(windows)).open(path) {
                // Another program may take files away as they come.
                Err(cause) if cause.kind() == ErrorKind::NotFound => continue,
                file => {
                    file.and_then(|file| file.sync_data()).map_err(|cause| Error::writing(path, cause))?
                }
            }
            folders.extend(path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root)));
        }
        folders.sort_unstable();
        folders.dedup();
        // Not every system can flush a folder.
        folders.iter().for_each(|folder| drop(File::open(folder).and_then(|folder| folder.sync_all())));
        Ok(())
    }
}

//! The state's one file: checksummed frames of entries, only ever appended. `docs/state-format.md` describes it.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use dragline_core::TaskId;
use dragline_core::commit::Change;
use serde::{Deserialize, Serialize};

use super::outputs::Provisional;
use super::rules::Rules;
use super::sheet::{self, Reach};
use crate::Error;
use crate::input::Digests;

const FILE_NAME: &str = "journal";
const SIGNATURE: &str = "dragline state ";
const FIRST_LINE: &[u8] = b"dragline state 1\n";
/// A frame begins with the length of its payload, the payload's checksum, and a checksum of those two.
const HEAD_BYTES: usize = 12;
/// A process that has just been killed may hold the lock for a moment longer.
const LOCK_TRIES: u32 = 30;
const LOCK_PAUSE: Duration = Duration::from_millis(10);

/// These are stored by position, so new ones go last.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Entry {
    Change(Change),
    /// The job's rules, at first and again with each resume, which may raise a budget.
    Rules(Rules),
    /// Every seed is stored, and the outputs now belong to this state.
    Began {
        run_id: u64,
        seeds: Digests,
    },
    Provisional(Provisional),
    /// The outputs hold everything before this entry.
    Checkpoint {
        reaches: Vec<Reach>,
        first_held: Option<TaskId>,
    },
    /// This file is about to be replaced by its draft. Its provisional lines so far are void.
    Replacing(usize),
    /// Nothing is left to do within the budgets.
    Finished,
    /// A cookie file with this checksum came into use. Its cookies win over those stored before.
    CookieFile(u32),
    /// The stored tasks tell all that the seed list does, so a resume need not parse it.
    WholeList,
}

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    /// Where the last whole frame ends.
    end: u64,
    /// The frame in the making, after room for its head.
    frame: Vec<u8>,
}

impl Journal {
    /// Opens and locks a folder's journal, if it has one.
    pub fn find(folder: &Path) -> Result<Option<Self>, Error> {
        match sheet::private().create(false).open(folder.join(FILE_NAME)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            file => Self::lock(folder, file).map(Some),
        }
    }

    /// Makes and locks a new journal.
    pub fn create(folder: &Path) -> Result<Self, Error> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder).map_err(|cause| Error::writing(folder, cause))?;
        match sheet::private().create_new(true).open(folder.join(FILE_NAME)) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Err(in_use(folder)),
            file => Self::lock(folder, file).inspect(|journal| {
                sheet::sync_name(&journal.path);
                sheet::sync_name(folder);
            }),
        }
    }

    /// Opens a journal that a crawl may be writing. It is for reading only.
    pub fn peek(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(FILE_NAME);
        match File::open(&path) {
            Ok(file) => Ok(Self::new(path, file)),
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Err(Error::Usage(format!("{} holds no crawl's state", folder.display())))
            }
            Err(cause) => Err(Error::reading(&path, cause)),
        }
    }

    fn new(path: PathBuf, file: File) -> Self {
        Self { path, file, end: 0, frame: vec![0; HEAD_BYTES] }
    }

    fn lock(folder: &Path, file: io::Result<File>) -> Result<Self, Error> {
        let file = file.map_err(|cause| Error::writing(folder, cause))?;
        for _ in 0..LOCK_TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(Self::new(folder.join(FILE_NAME), file)),
                Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_PAUSE),
                Err(TryLockError::Error(cause)) => return Err(Error::writing(folder, cause)),
            }
        }
        Err(in_use(folder))
    }

    /// Gives the entries of every whole frame, and changes nothing.
    pub fn read(&mut self, take: impl FnMut(Entry)) -> Result<(), Error> {
        let end = read_frames(&self.file, take);
        self.end =
            end.map_err(|cause| Error::Stopped(format!("cannot use {}: {cause}", self.path.display())))?;
        Ok(())
    }

    /// Drops a torn tail, which [`read`](Self::read) has passed over.
    pub fn trim(&mut self) -> Result<(), Error> {
        self.file.set_len(self.end).map_err(|cause| Error::writing(&self.path, cause))
    }

    /// Drops everything.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.end = 0;
        self.trim()
    }

    /// Adds an entry to the frame in the making.
    pub fn add(&mut self, entry: &Entry) {
        postcard::to_io(entry, &mut self.frame).expect("an entry can be written to memory");
    }

    /// The size of the frame in the making.
    pub fn unwritten(&self) -> usize {
        self.frame.len() - HEAD_BYTES
    }

    /// Appends the frame, and makes it durable.
    pub fn commit(&mut self) -> Result<(), Error> {
        self.append().and_then(|()| self.file.sync_data()).map_err(|cause| Error::writing(&self.path, cause))
    }

    fn append(&mut self) -> io::Result<()> {
        let (head, payload) = self.frame.split_at_mut(HEAD_BYTES);
        head[..4].copy_from_slice(&u32::try_from(payload.len()).map_err(io::Error::other)?.to_le_bytes());
        head[4..8].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
        let checksum = crc32fast::hash(&head[..8]);
        head[8..].copy_from_slice(&checksum.to_le_bytes());
        let first_line = if self.end == 0 { FIRST_LINE } else { &[] };
        self.file.seek(SeekFrom::Start(self.end))?;
        self.file.write_all(first_line)?;
        self.file.write_all(&self.frame)?;
        self.end += (first_line.len() + self.frame.len()) as u64;
        self.frame.truncate(HEAD_BYTES);
        Ok(())
    }
}

fn in_use(folder: &Path) -> Error {
    Error::Stopped(format!("{} is in use by another running crawl", folder.display()))
}

/// The length and checksum of a payload, if these bytes are a frame's head.
fn parse_head(head: &[u8; HEAD_BYTES]) -> Option<(u64, u32)> {
    let [length, checksum, own] = [0, 1, 2].map(|place| u32::from_le_bytes(head.as_chunks().0[place]));
    (own == crc32fast::hash(&head[..8])).then_some((length.into(), checksum))
}

/// Tells where the last whole frame ends.
fn read_frames(mut file: &File, mut take: impl FnMut(Entry)) -> io::Result<u64> {
    let (size, mut payload) = (file.metadata()?.len(), Vec::new());
    file.rewind()?;
    file.take(FIRST_LINE.len() as u64).read_to_end(&mut payload)?;
    match &payload[..] {
        FIRST_LINE => {}
        line if FIRST_LINE.starts_with(line) => return Ok(0),
        line if line.starts_with(SIGNATURE.as_bytes()) => {
            return Err(io::Error::other("another version of dragline wrote it, in another format"));
        }
        _ => return Err(io::Error::other("it is damaged, or not a crawl's state")),
    }
    let (mut end, mut head) = (FIRST_LINE.len() as u64, [0; HEAD_BYTES]);
    let damaged = |at: u64| io::Error::other(format!("it is damaged at byte {at}; nothing was changed"));
    while end + HEAD_BYTES as u64 <= size {
        file.read_exact(&mut head)?;
        let Some((length, checksum)) = parse_head(&head) else {
            // Only the last frame can be torn, since each is durable before the next is begun.
            return if has_another_head(file, head)? { Err(damaged(end)) } else { Ok(end) };
        };
        let next = end + HEAD_BYTES as u64 + length;
        if next > size {
            break;
        }
        payload.resize(length as usize, 0);
        file.read_exact(&mut payload)?;
        if crc32fast::hash(&payload) != checksum {
            return if has_another_head(file, head)? { Err(damaged(end)) } else { Ok(end) };
        }
        let mut rest = &payload[..];
        while !rest.is_empty() {
            let entry;
            (entry, rest) = postcard::take_from_bytes(rest).map_err(|_| damaged(end))?;
            take(entry);
        }
        end = next;
    }
    Ok(end)
}

/// Whether a frame's head ends anywhere in the rest of the file. `window` holds the bytes before that.
fn has_another_head(file: &File, mut window: [u8; HEAD_BYTES]) -> io::Result<bool> {
    let mut reader = BufReader::new(file);
    while let Some(&byte) = reader.fill_buf()?.first() {
        reader.consume(1);
        window.rotate_left(1);
        window[HEAD_BYTES - 1] = byte;
        if parse_head(&window).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

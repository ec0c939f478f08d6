//! One file or stream that is only ever appended to, and the means to recognize it again.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Error;

/// A file is recognized by its length and a checksum of so many last bytes. Reading it all could take hours.
const TAIL_BYTES: u64 = 4096;

/// How far a file had been written.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Reach {
    pub length: u64,
    tail: u32,
}

impl Reach {
    /// That of a file's first `length` bytes.
    pub fn of(mut file: &File, length: u64) -> io::Result<Self> {
        let mut tail = vec![0; length.min(TAIL_BYTES) as usize];
        file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
        file.read_exact(&mut tail)?;
        Ok(Self { length, tail: crc32fast::hash(&tail) })
    }
}

enum Sink {
    File(File),
    Stream(Box<dyn Write + Send>),
}

pub(super) struct Sheet {
    name: PathBuf,
    sink: Sink,
    /// What the next flush writes.
    pub buffer: Vec<u8>,
    written: u64,
    synced: Reach,
}

impl Sheet {
    /// A file that is to be [cut](Self::cut) before it is written.
    pub fn of_file(name: &Path, file: File) -> Self {
        Self::new(name, Sink::File(file))
    }

    pub fn of_stream(name: &Path, stream: impl Write + Send + 'static) -> Self {
        Self::new(name, Sink::Stream(Box::new(stream)))
    }

    fn new(name: &Path, sink: Sink) -> Self {
        Self { name: name.to_owned(), sink, buffer: Vec::new(), written: 0, synced: Reach::default() }
    }

    pub fn is_file(&self) -> bool {
        matches!(self.sink, Sink::File(_))
    }

    /// Its length once it is flushed.
    pub fn length(&self) -> u64 {
        self.written + self.buffer.len() as u64
    }

    /// Drops all that a file holds past `reach`.
    pub fn cut(&mut self, reach: Reach) -> Result<(), Error> {
        (self.written, self.synced) = (reach.length, reach);
        self.on_file(
            |file| if file.metadata()?.len() > reach.length { file.set_len(reach.length) } else { Ok(()) },
        )
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        if !self.buffer.is_empty() {
            let written = match &mut self.sink {
                Sink::File(file) => {
                    file.seek(SeekFrom::Start(self.written)).and_then(|_| file.write_all(&self.buffer))
                }
                Sink::Stream(stream) => stream.write_all(&self.buffer).and_then(|()| stream.flush()),
            };
            written.map_err(|cause| Error::writing(&self.name, cause))?;
            self.written += self.buffer.len() as u64;
            self.buffer.clear();
        }
        Ok(())
    }

    /// Makes all that has been flushed durable. A stream has no reach.
    pub fn sync(&mut self) -> Result<Reach, Error> {
        if self.written != self.synced.length {
            self.synced =
                self.on_file(|file| file.sync_data().and_then(|()| Reach::of(file, self.written)))?;
        }
        Ok(self.synced)
    }

    /// Appends to `out` so many bytes from `start` on, which were written at one go.
    pub fn read_into(&self, start: u64, length: usize, out: &mut Vec<u8>) -> Result<(), Error> {
        if let Some(start) = start.checked_sub(self.written) {
            out.extend_from_slice(&self.buffer[start as usize..][..length]);
            return Ok(());
        }
        let before = out.len();
        out.resize(before + length, 0);
        self.on_file(|mut file| {
            file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut out[before..]))
        })
    }

    fn on_file<T: Default>(&self, work: impl FnOnce(&File) -> io::Result<T>) -> Result<T, Error> {
        match &self.sink {
            Sink::File(file) => work(file).map_err(|cause| Error::writing(&self.name, cause)),
            Sink::Stream(_) => Ok(T::default()),
        }
    }
}

/// Options that create a file if need be, and keep what it holds.
pub(super) fn keeping() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    options
}

/// Like [`keeping`], for a file that only its owner may read.
pub(super) fn private() -> OpenOptions {
    let mut options = keeping();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Makes a file's name durable, where the system has a way to.
pub(super) fn sync_name(path: &Path) {
    let _ = path.parent().map(|folder| File::open(folder).and_then(|folder| folder.sync_all()));
}

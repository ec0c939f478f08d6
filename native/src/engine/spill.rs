//! The tails of long queues, in a file with no name that goes when the process does.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use dragline_core::Spill;

const BUFFER_BYTES: usize = 256 << 10;

pub(crate) struct SpillFile {
    folder: PathBuf,
    file: Option<File>,
    written: u64,
    /// What comes after the bytes written.
    buffer: Vec<u8>,
    unloaded: u64,
}

impl SpillFile {
    /// The file is made in `folder` when it is first needed.
    pub fn new(folder: Option<PathBuf>) -> Self {
        // Many systems keep /tmp in memory, and /var/tmp on disk.
        let on_disk = || {
            Some(PathBuf::from("/var/tmp"))
                .filter(|path| std::env::var_os("TMPDIR").is_none() && path.is_dir())
        };
        let folder = folder.or_else(on_disk).unwrap_or_else(std::env::temp_dir);
        Self { folder, file: None, written: 0, buffer: Vec::new(), unloaded: 0 }
    }

    fn file_at(&mut self, place: u64) -> io::Result<&File> {
        let file = match self.file.take() {
            Some(file) => file,
            None => tempfile::tempfile_in(&self.folder)?,
        };
        let file = self.file.insert(file);
        file.seek(SeekFrom::Start(place))?;
        Ok(file)
    }
}

impl Spill for SpillFile {
    fn store(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let place = self.written + self.buffer.len() as u64;
        self.buffer.extend_from_slice(bytes);
        self.unloaded += 1;
        if self.buffer.len() >= BUFFER_BYTES {
            let buffer = std::mem::take(&mut self.buffer);
            self.file_at(self.written)?.write_all(&buffer)?;
            self.written += buffer.len() as u64;
        }
        Ok(place)
    }

    fn load(&mut self, place: u64, bytes: &mut [u8]) -> io::Result<()> {
        match place.checked_sub(self.written) {
            Some(offset) => self.buffer.get(offset as usize..).unwrap_or_default().read_exact(bytes)?,
            None => self.file_at(place)?.read_exact(bytes)?,
        }
        self.unloaded -= 1;
        if self.unloaded == 0 {
            *self = Self::new(Some(std::mem::take(&mut self.folder)));
        }
        Ok(())
    }
}

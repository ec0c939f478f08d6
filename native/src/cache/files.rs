//! The cache on disk. An entry is one file: a mark, a CRC-32 of the rest, a description in postcard, and the body.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytes::Bytes;
use data_encoding::HEXLOWER;
use dragline_core::Fetch;
use dragline_core::dedup::KeyRules;
use http::header::RANGE;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha1::{Digest, Sha1};

use crate::Error;

/// Entries of each format have a folder of their own, so another version's are neither read nor harmed.
const VERSION: &str = "v1";
const MARK: &[u8] = b"dragline cache 1\n";
const DRAFTS: &str = "drafts";
/// A draft of this age was left by a crash.
const ABANDONED: Duration = Duration::from_secs(600);

pub(crate) struct Cache {
    root: PathBuf,
    has_warned: AtomicBool,
}

impl Cache {
    pub fn open(folder: &Path, is_offline: bool) -> Result<Self, Error> {
        let root = folder.join(VERSION);
        if is_offline && !root.is_dir() {
            let folder = folder.display();
            return Err(Error::Usage(format!(
                "--offline: {folder} holds no cache; crawl with --cache first"
            )));
        }
        if !is_offline {
            prepare_drafts(&root.join(DRAFTS)).map_err(|cause| Error::writing(folder, cause))?;
        }
        Ok(Self { root, has_warned: AtomicBool::new(false) })
    }

    pub(super) fn path_of(&self, fetch: &Fetch) -> PathBuf {
        let url = KeyRules::default().key(fetch.url().as_str());
        let jar = fetch.settings().cookie_jar.as_deref().unwrap_or_default();
        let range = fetch.headers.get(RANGE).map_or(&[][..], |range| range.as_bytes());
        let mut hasher = Sha1::new();
        for part in [url.as_bytes(), fetch.method.as_str().as_bytes(), &fetch.body, jar.as_bytes(), range] {
            hasher.update((part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        let name = HEXLOWER.encode(&hasher.finalize());
        self.root.join(&name[..2]).join(&name[2..])
    }

    /// Replaces an entry in one step. The first failure gives a warning.
    pub(super) fn write(&self, path: &Path, description: &impl Serialize, body: &[u8]) -> Option<String> {
        let cause = self.try_write(path, description, body).err()?;
        let is_first = !self.has_warned.swap(true, Ordering::Relaxed);
        is_first.then(|| format!("the cache will lack pages: {}", Error::writing(&self.root, cause)))
    }

    fn try_write(&self, path: &Path, description: &impl Serialize, body: &[u8]) -> io::Result<()> {
        let description = postcard::to_stdvec(description).map_err(io::Error::other)?;
        let mut checksum = crc32fast::Hasher::new();
        checksum.update(&description);
        checksum.update(body);
        // Only its owner can read such a file.
        let mut draft = tempfile::NamedTempFile::new_in(self.root.join(DRAFTS))?;
        draft.write_all(&[MARK, &checksum.finalize().to_le_bytes(), &description].concat())?;
        draft.write_all(body)?;
        match draft.into_temp_path().persist(path) {
            Err(failure) if failure.error.kind() == ErrorKind::NotFound => {
                make_private_folder(path.parent().unwrap_or(path))?;
                Ok(failure.path.persist(path)?)
            }
            result => Ok(result?),
        }
    }
}

/// An entry's description and body, unless it is missing or damaged.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Option<(T, Bytes)> {
    let file = Bytes::from(fs::read(path).ok()?);
    let (checksum, rest) = file.strip_prefix(MARK)?.split_first_chunk()?;
    let rest = (u32::from_le_bytes(*checksum) == crc32fast::hash(rest)).then_some(rest)?;
    let (description, body) = postcard::take_from_bytes(rest).ok()?;
    Some((description, file.slice_ref(body)))
}

fn prepare_drafts(folder: &Path) -> io::Result<()> {
    make_private_folder(folder)?;
    for draft in fs::read_dir(folder)?.flatten() {
        let age =
            draft.metadata().and_then(|draft| draft.modified()).ok().and_then(|time| time.elapsed().ok());
        if age > Some(ABANDONED) {
            let _ = fs::remove_file(draft.path());
        }
    }
    tempfile::tempfile_in(folder).map(drop)
}

fn make_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

//! The files of a stopped crawl: checking that they are as it left them, and taking lines out of them.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::outputs::Provisional;
use super::sheet::{self, Reach};
use crate::Error;

/// Where a file's replacement is written: beside it, since a rename stays within one file system.
pub(super) fn draft_of(path: &Path) -> PathBuf {
    let name = crc32fast::hash(path.file_name().unwrap_or_default().as_encoded_bytes());
    path.with_file_name(format!(".dragline-{name:08x}.draft"))
}

/// How a file differs from what the state knows of it, if it does. More bytes at its end count only if `is_exact`.
pub(super) fn difference(path: &Path, reach: Reach, is_exact: bool) -> io::Result<Option<&'static str>> {
    let file = match File::open(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => {
            return Ok((reach.length > 0).then_some("is missing"));
        }
        file => file?,
    };
    Ok(match file.metadata()?.len() {
        length if length < reach.length => Some("is shorter than the crawl left it"),
        _ if Reach::of(&file, reach.length)? != reach => Some("has been changed or replaced"),
        length if length > reach.length && is_exact => Some("has been added to"),
        _ => None,
    })
}

/// Writes a durable draft of a file without the lines that are `is_withdrawn`, and moves the other `lines` up.
pub(super) fn write_draft(
    path: &Path,
    reach: Reach,
    lines: &mut Vec<Provisional>,
    is_withdrawn: impl Fn(&Provisional) -> bool,
) -> Result<Reach, Error> {
    let draft = draft_of(path);
    let mut write = || -> io::Result<Reach> {
        let mut old = BufReader::with_capacity(64 << 10, File::open(path)?);
        let file = sheet::private().truncate(true).open(&draft)?;
        file.set_permissions(old.get_ref().metadata()?.permissions())?;
        let mut new = BufWriter::with_capacity(64 << 10, &file);
        let (mut position, mut dropped) = (0, 0);
        for line in lines.iter().filter(|line| is_withdrawn(line)) {
            io::copy(&mut old.by_ref().take(line.bytes.start - position), &mut new)?;
            old.seek_relative((line.bytes.end - line.bytes.start) as i64)?;
            position = line.bytes.end;
        }
        io::copy(&mut old.take(reach.length - position), &mut new)?;
        new.flush()?;
        lines.retain_mut(|line| {
            let is_kept = !is_withdrawn(line);
            line.bytes = line.bytes.start - dropped..line.bytes.end - dropped;
            dropped += if is_kept { 0 } else { line.bytes.end - line.bytes.start };
            is_kept
        });
        file.sync_all()?;
        sheet::sync_name(&draft);
        Reach::of(&file, (&file).stream_position()?)
    };
    write().map_err(|cause| {
        let _ = fs::remove_file(&draft);
        Error::writing(path, cause)
    })
}

/// Replaces a file with its draft, unless that has been done.
pub(super) fn adopt_draft(path: &Path) -> Result<(), Error> {
    match fs::rename(draft_of(path), path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::writing(path, cause)),
        _ => {
            sheet::sync_name(path);
            Ok(())
        }
    }
}

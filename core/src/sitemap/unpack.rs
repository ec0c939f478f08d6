//! A sitemap's bytes as a stream of UTF-8.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, Encoding, UTF_8, UTF_16BE, UTF_16LE};
use flate2::bufread::GzDecoder;

use super::MAX_BYTES;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const CHUNK_BYTES: usize = 32 * 1024;
/// A `.gz` file that the server compresses again has two layers.
const MAX_GZIP_LAYERS: usize = 3;

/// It never fails: a limit or a broken stream ends the text and sets `fault`.
pub(super) struct Unpacked<'b> {
    source: Box<dyn Read + 'b>,
    bytes: Vec<u8>,
    total: usize,
    decoder: Option<Decoder>,
    text: String,
    consumed: usize,
    pub fault: Option<String>,
}

impl<'b> Unpacked<'b> {
    pub(super) fn new(body: &'b [u8]) -> Self {
        let (mut head, mut source) = peek(Box::new(body));
        for _ in 0..MAX_GZIP_LAYERS {
            if head.starts_with(&GZIP_MAGIC) {
                // An outer layer could unpack without end to an inner one that gives nothing.
                let packed = BufReader::new(source.take(MAX_BYTES as u64));
                (head, source) = peek(Box::new(Members(Some(GzDecoder::new(packed)))));
            }
        }
        let decoder = Some(encoding_of(&head).new_decoder());
        Self {
            source,
            bytes: vec![0; CHUNK_BYTES],
            total: 0,
            decoder,
            text: String::new(),
            consumed: 0,
            fault: None,
        }
    }

    /// Whether the text is XML or HTML, perhaps after a warning that the server's script printed.
    pub(super) fn is_markup(&mut self) -> bool {
        self.fill();
        while self.decoder.is_some() && self.text.len() < CHUNK_BYTES {
            self.decode_more();
        }
        self.text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').starts_with('<')
            || ["<?xml", "<urlset", "<sitemapindex"].iter().any(|start| self.text.contains(start))
    }

    /// The text that is decoded and not yet consumed.
    pub(super) fn buffered(&self) -> &str {
        self.text.get(self.consumed..).unwrap_or_default()
    }

    fn fill(&mut self) {
        while self.consumed == self.text.len() && self.decoder.is_some() {
            self.text.clear();
            self.consumed = 0;
            self.decode_more();
        }
    }

    fn decode_more(&mut self) {
        let Some(decoder) = &mut self.decoder else { return };
        let room = MAX_BYTES - self.total;
        let length = match self.source.read(&mut self.bytes[..room.clamp(1, CHUNK_BYTES)]) {
            Ok(length) if length <= room => length,
            Ok(_) => {
                self.fault = Some(format!("the sitemap is larger than {} MiB unpacked", MAX_BYTES >> 20));
                0
            }
            Err(_) => {
                self.fault = Some("the sitemap's gzip data is damaged or cut short".into());
                0
            }
        };
        self.total += length;
        self.text.reserve(decoder.max_utf8_buffer_length(length).unwrap_or_default());
        let _ = decoder.decode_to_string(&self.bytes[..length], &mut self.text, length == 0);
        if length == 0 {
            self.decoder = None;
        }
    }
}

/// The members of a gzip file as one stream. Other bytes after them are ignored, as `gunzip` does.
struct Members<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for Members<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(buffer)?;
            if length > 0 {
                return Ok(length);
            }
            let has_more = member.get_mut().fill_buf()?.first() == Some(&GZIP_MAGIC[0]);
            self.0 = self.0.take().filter(|_| has_more).map(|member| GzDecoder::new(member.into_inner()));
        }
        Ok(0)
    }
}

/// The first bytes of a stream, and the whole stream.
fn peek<'b>(mut source: Box<dyn Read + 'b>) -> (Vec<u8>, Box<dyn Read + 'b>) {
    let mut head = Vec::new();
    if source.by_ref().take(256).read_to_end(&mut head).is_err() {
        source = Box::new(Broken);
    }
    (head.clone(), Box::new(Cursor::new(head).chain(source)))
}

/// Stands for a stream that has failed, since a decompressor tells of that only once.
struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::InvalidData.into())
    }
}

/// The encoding by XML's rules. A byte-order mark overrides it in the decoder.
fn encoding_of(head: &[u8]) -> &'static Encoding {
    let declared = || {
        let head = String::from_utf8_lossy(head);
        let declaration = head.trim_start().strip_prefix("<?xml")?.split("?>").next()?;
        let label = declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?;
        // A declaration that reads as ASCII is not in UTF-16, whatever it says.
        Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
    };
    match head {
        [_, 0, ..] => UTF_16LE,
        [0, _, ..] => UTF_16BE,
        _ => declared().unwrap_or(UTF_8),
    }
}

impl BufRead for Unpacked<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.fill();
        Ok(&self.text.as_bytes()[self.consumed..])
    }

    fn consume(&mut self, amount: usize) {
        self.consumed += amount;
    }
}

impl Read for Unpacked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

//! Undoing content codings piece by piece, so that the size limit holds before memory is spent.

use brotli_decompressor::{BrotliDecompressStream, BrotliResult, BrotliState, StandardAlloc};
use bytes::{Buf, Bytes};
use flate2::{Decompress, FlushDecompress, Status};
use http::HeaderMap;
use http::header::CONTENT_ENCODING;
use zstd_safe::{DCtx, InBuffer, OutBuffer};

pub(super) const ACCEPTED: &str = "gzip, deflate, br, zstd";
const MAX_CODINGS: usize = 4;
/// Input that yields no output would cost time without ever meeting the size limit.
const MAX_IDLE_INPUT: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

enum Codec {
    Flate(Decompress),
    Brotli(Box<BrotliState<StandardAlloc, StandardAlloc, StandardAlloc>>),
    Zstd(DCtx<'static>),
}

/// Undoes one coding.
struct Layer {
    coding: Coding,
    /// None between members, and before the first.
    codec: Option<Codec>,
    has_begun: bool,
    input: Bytes,
    /// The codec may hold output for which there was no room.
    is_full: bool,
    /// How far input has run ahead of what output would account for.
    idle_input: u64,
}

/// Undoes all the codings of one body, last first.
pub(super) struct Decoder(Vec<Layer>);

impl Decoder {
    /// The decoder that these headers call for, if they call for one.
    pub fn new(headers: &HeaderMap) -> Result<Option<Self>, String> {
        let mut layers = Vec::new();
        let names = headers
            .get_all(CONTENT_ENCODING)
            .iter()
            .flat_map(|value| value.as_bytes().split(|&byte| byte == b','));
        for name in names.map(|name| name.trim_ascii().to_ascii_lowercase()) {
            let coding = match &*name {
                b"gzip" | b"x-gzip" => Coding::Gzip,
                b"deflate" => Coding::Deflate,
                b"br" => Coding::Brotli,
                b"zstd" => Coding::Zstd,
                // Servers put these here by mistake, and browsers pass over them.
                b"" | b"identity" | b"none" | b"binary" | b"text" | b"plain" | b"8bit" => continue,
                _ if encoding_rs::Encoding::for_label(&name).is_some() => continue,
                _ => return Err(format!("its content coding `{}` is unknown", name.escape_ascii())),
            };
            let input = Bytes::new();
            layers.insert(
                0,
                Layer { coding, codec: None, has_begun: false, input, is_full: false, idle_input: 0 },
            );
            if layers.len() > MAX_CODINGS {
                return Err(format!("it has more than {MAX_CODINGS} content codings"));
            }
        }
        Ok((!layers.is_empty()).then_some(Self(layers)))
    }

    /// Takes more of the body as it came.
    pub fn feed(&mut self, piece: Bytes) {
        self.0[0].feed(piece);
    }

    /// The next decoded piece, or `None` if that needs more input.
    pub fn pull(&mut self) -> Result<Option<Bytes>, String> {
        pull(&mut self.0)
    }

    /// Whether the body may end here.
    pub fn is_at_end(&self) -> bool {
        self.0.iter().all(|layer| layer.codec.is_none() && (layer.has_begun || layer.input.is_empty()))
    }
}

fn pull(layers: &mut [Layer]) -> Result<Option<Bytes>, String> {
    let Some((last, earlier)) = layers.split_last_mut() else { return Ok(None) };
    loop {
        if let Some(piece) =
            last.pull().map_err(|cause| format!("its {:?} coding is broken: {cause}", last.coding))?
        {
            return Ok(Some(piece));
        }
        match pull(earlier)? {
            Some(piece) => last.feed(piece),
            None => return Ok(None),
        }
    }
}

impl Layer {
    fn feed(&mut self, piece: Bytes) {
        self.input = if self.input.is_empty() { piece } else { [&self.input[..], &piece].concat().into() };
    }

    fn pull(&mut self) -> Result<Option<Bytes>, String> {
        while self.is_full || !self.input.is_empty() {
            if self.codec.is_none() {
                let &[first, second, ..] = &self.input[..] else { break };
                self.codec = self.open([first, second]);
                self.has_begun = true;
            }
            let mut output = Vec::with_capacity((self.input.len() * 8).clamp(16 << 10, 256 << 10));
            let (read, has_ended) = match &mut self.codec {
                Some(codec) => codec.run(&self.input, &mut output)?,
                None => (self.input.len(), true),
            };
            self.input.advance(read);
            self.is_full = !has_ended && output.len() == output.capacity();
            self.idle_input = (self.idle_input + read as u64).saturating_sub(output.len() as u64 * 4);
            if self.idle_input > MAX_IDLE_INPUT {
                return Err("it goes on without yielding anything".to_owned());
            }
            if has_ended {
                self.codec = None;
            }
            if !output.is_empty() {
                return Ok(Some(output.into()));
            }
            if read == 0 && !has_ended {
                break;
            }
        }
        Ok(None)
    }

    /// The codec for a member that begins with these bytes. Stray bytes after the last member get none.
    fn open(&self, start: [u8; 2]) -> Option<Codec> {
        let is_member = match self.coding {
            Coding::Gzip => start == [0x1f, 0x8b],
            Coding::Zstd => matches!(start, [0x28, 0xb5] | [0x50..=0x5f, 0x2a]),
            Coding::Deflate | Coding::Brotli => false,
        };
        (is_member || !self.has_begun).then(|| match self.coding {
            Coding::Gzip => Codec::Flate(Decompress::new_gzip(15)),
            // The standard asks for a zlib header, and many servers leave it out.
            Coding::Deflate => Codec::Flate(Decompress::new(
                start[0] & 0x8f == 8 && u16::from_be_bytes(start).is_multiple_of(31),
            )),
            Coding::Brotli => {
                let new = StandardAlloc::default;
                Codec::Brotli(Box::new(BrotliState::new_strict(new(), new(), new())))
            }
            Coding::Zstd => Codec::Zstd(DCtx::create()),
        })
    }
}

impl Codec {
    /// Fills `output` up to its capacity at most. Gives the bytes read, and whether the member has ended.
    fn run(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<(usize, bool), String> {
        match self {
            Self::Flate(flate) => {
                let before = flate.total_in();
                let status = flate
                    .decompress_vec(input, output, FlushDecompress::None)
                    .map_err(|cause| cause.to_string())?;
                Ok(((flate.total_in() - before) as usize, status == Status::StreamEnd))
            }
            Self::Zstd(context) => {
                let mut input = InBuffer::around(input);
                let hint = context.decompress_stream(&mut OutBuffer::around(output), &mut input);
                Ok((input.pos(), hint.map_err(zstd_safe::get_error_name)? == 0))
            }
            Self::Brotli(state) => {
                output.resize(output.capacity(), 0);
                let (mut left, mut read, mut room, mut written) = (input.len(), 0, output.len(), 0);
                let result = BrotliDecompressStream(
                    &mut left,
                    &mut read,
                    input,
                    &mut room,
                    &mut written,
                    output,
                    &mut 0,
                    state,
                );
                output.truncate(written);
                match result {
                    BrotliResult::ResultFailure => Err("the data is not valid".to_owned()),
                    other => Ok((read, matches!(other, BrotliResult::ResultSuccess))),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};

    use super::*;

    fn all(mut reader: impl Read) -> Vec<u8> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn gzip(data: &[u8]) -> Vec<u8> {
        all(GzEncoder::new(data, Compression::fast()))
    }

    fn zstd(data: &[u8]) -> Vec<u8> {
        let mut packed = Vec::with_capacity(zstd_safe::compress_bound(data.len()));
        zstd_safe::compress(&mut packed, data, 1).unwrap();
        packed
    }

    /// Uncompressed meta-blocks of 64 KiB at most, and an empty last one.
    fn brotli(data: &[u8]) -> Vec<u8> {
        let mut packed = Vec::new();
        for block in data.chunks(1 << 16) {
            let header = ((block.len() as u32 - 1) << 3 | 1 << 19) << u32::from(packed.is_empty());
            packed.extend(header.to_le_bytes()[..3].iter().chain(block));
        }
        [packed, vec![3]].concat()
    }

    fn decode(codings: &str, packed: &[u8], piece: usize) -> Result<Vec<u8>, String> {
        let mut decoder =
            Decoder::new(&HeaderMap::from_iter([(CONTENT_ENCODING, codings.parse().unwrap())]))?.unwrap();
        let mut plain = Vec::new();
        for piece in packed.chunks(piece) {
            decoder.feed(Bytes::copy_from_slice(piece));
            while let Some(piece) = decoder.pull()? {
                plain.extend(piece);
            }
        }
        if decoder.is_at_end() { Ok(plain) } else { Err("cut".to_owned()) }
    }

    #[test]
    fn every_coding_is_undone_however_it_is_cut_up() {
        let plain: Vec<u8> = (0..60_000).flat_map(|n: u32| (n / 50).to_le_bytes()).collect();
        let zlib = all(ZlibEncoder::new(&plain[..], Compression::fast()));
        let (front, back) = plain.split_at(777);
        for (codings, packed) in [
            ("X-GZIP", [gzip(front), gzip(back), b"\r\n\0".to_vec()].concat()),
            ("deflate", all(DeflateEncoder::new(&plain[..], Compression::fast()))),
            ("deflate, utf-8, gzip", gzip(&zlib)),
            ("zstd", [zstd(front), zstd(back)].concat()),
            ("br, zstd", zstd(&brotli(&plain))),
        ] {
            for piece in [1, 100, usize::MAX] {
                assert!(
                    decode(codings, &packed, piece) == Ok(plain.clone()),
                    "{codings} in pieces of {piece}"
                );
            }
            assert_eq!(decode(codings, &packed[..packed.len() - 9], 100), Err("cut".to_owned()), "{codings}");
        }
    }

    #[test]
    fn what_cannot_be_undone_is_an_error() {
        assert!(decode("gzip", b"<html>", 9).unwrap_err().contains("broken"));
        assert!(decode("compress", b"x", 9).unwrap_err().contains("`compress` is unknown"));
        assert!(
            decode("gzip, gzip", &gzip(&gzip(b"").repeat(60_000)), 1 << 20)
                .unwrap_err()
                .contains("without yielding")
        );
    }
}

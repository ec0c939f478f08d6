//! JSON Lines that arrive in pieces.

use crate::driver::Breather;

/// Splits pieces into lines, in slices of time short enough to keep the page responsive.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
    breather: Breather,
}

impl Lines {
    /// Hands over each line that this piece completes.
    pub async fn read(&mut self, piece: &[u8], take: &mut dyn FnMut(&[u8])) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', piece) {
            self.unfinished.extend_from_slice(&piece[start..end]);
            take(&self.unfinished);
            self.unfinished.clear();
            start = end + 1;
            self.breather.breathe().await;
        }
        self.unfinished.extend_from_slice(&piece[start..]);
    }
}

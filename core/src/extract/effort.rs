//! A cap on the work that one page can cause.
//!
//! A selector that is linear on ordinary pages can be quadratic on a crafted one, in time or in what it gives.

use std::cell::Cell;

use super::ExtractError;

const ALLOWANCE: usize = 256 << 20;
const ALLOWANCE_PER_BYTE: usize = 8;

/// What is left, in steps. A step is a byte of a value or of a base URL, or a move from one element to another.
#[derive(Debug)]
pub(super) struct Effort(Cell<usize>);

impl Effort {
    pub(super) fn for_page(text: &str) -> Self {
        Self(Cell::new(ALLOWANCE.saturating_add(text.len().saturating_mul(ALLOWANCE_PER_BYTE))))
    }

    /// Tells whether work may go on. Whoever stops short leaves it to [`Effort::check`] to refuse the result.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.0.update(|left| left.saturating_sub(steps));
        !self.is_spent()
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0.get() == 0
    }

    pub(super) fn check<T>(&self, result: T) -> Result<T, ExtractError> {
        if self.is_spent() { Err(ExtractError::TooCostly) } else { Ok(result) }
    }

    #[cfg(test)]
    pub(super) fn leave(&self, steps: usize) {
        self.0.set(steps);
    }
}

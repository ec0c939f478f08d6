//! Finds tags with very many attributes, which html5ever reads in quadratic time and tells nothing of until they end.

pub(super) const MAX_ATTRIBUTES: usize = 2048;

/// The states of HTML's tokenizer inside a tag.
#[derive(Clone, Copy)]
enum State {
    Open,
    TagName,
    Between,
    Name,
    AfterName,
    BeforeValue,
    Unquoted,
    DoubleQuoted,
    SingleQuoted,
}

use State::*;

const STATES: [State; 9] =
    [Open, TagName, Between, Name, AfterName, BeforeValue, Unquoted, DoubleQuoted, SingleQuoted];

/// Takes every `<` for the possible start of a tag, and so needs no context.
///
/// For each state, it holds the most attributes that any reading now in that state has met.
#[derive(Default)]
pub(super) struct Crowding([Option<usize>; STATES.len()]);

impl Crowding {
    /// Reads on, and tells whether a tag may have passed the limit.
    pub(super) fn exceeds_with(&mut self, text: &str) -> bool {
        text.bytes().any(|byte| {
            let mut counts = [None; STATES.len()];
            counts[Open as usize] = (byte == b'<').then_some(0);
            for (state, count) in STATES.into_iter().zip(self.0) {
                if let Some(count) = count
                    && let Some(next) = step(state, byte)
                {
                    let begins_attribute = matches!((state, next), (Between | AfterName, Name));
                    let slot = &mut counts[next as usize];
                    *slot = Some(count + usize::from(begins_attribute)).max(*slot);
                }
            }
            self.0 = counts;
            counts[Name as usize] > Some(MAX_ATTRIBUTES)
        })
    }
}

/// The state after this byte, unless the tag ends with it.
fn step(state: State, byte: u8) -> Option<State> {
    let is_space = byte.is_ascii_whitespace();
    Some(match (state, byte) {
        (Open, b'/') => Open,
        (Open, _) => byte.is_ascii_alphabetic().then_some(TagName)?,
        (DoubleQuoted, b'"') | (SingleQuoted, b'\'') => Between,
        (DoubleQuoted | SingleQuoted, _) => state,
        (_, b'>') => return None,
        (BeforeValue, b'"') => DoubleQuoted,
        (BeforeValue, b'\'') => SingleQuoted,
        (BeforeValue, _) if is_space => BeforeValue,
        (Name | AfterName, _) if is_space => AfterName,
        _ if is_space => Between,
        (BeforeValue | Unquoted, _) => Unquoted,
        (_, b'/') => Between,
        (Name | AfterName, b'=') => BeforeValue,
        (TagName, _) => TagName,
        (Between | Name | AfterName, _) => Name,
    })
}

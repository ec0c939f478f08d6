//! The first number in a text, as shops and counters write it.

use serde_json::Value;

/// Units that multiply, with their powers of ten. Longer ones come first.
#[rustfmt::skip]
const MULTIPLIERS: [(&str, i32); 13] = [
    ("万亿", 12), ("萬億", 12), ("千亿", 11), ("百亿", 10), ("千万", 7), ("千萬", 7), ("百万", 6), ("百萬", 6),
    ("亿", 8), ("億", 8), ("万", 4), ("萬", 4), ("千", 3),
];
const CURRENCY_SIGNS: [char; 8] = ['$', '¥', '￥', '€', '£', '₹', '₩', '₽'];

/// The first number in a text, or null. A whole number is an integer.
pub(super) fn first_in(text: &str) -> Value {
    let text: String = text.chars().map(narrow).collect();
    let Some(start) = text.find(|c: char| c.is_ascii_digit()) else { return Value::Null };
    let (mut before, rest) = text.split_at(start);
    let (digits, rest) = match before.strip_suffix('.') {
        Some(lead) if !lead.ends_with(|c: char| c.is_alphanumeric() || c == '.') => {
            before = lead;
            let (fraction, rest) = leading_digits(rest);
            (format!("0.{fraction}"), rest)
        }
        _ => plain_digits(rest),
    };
    let sign = if is_negative(before) { "-" } else { "" };
    let (power, rest) = power_of_ten(rest);
    if power == 0
        && let Some(whole) = whole_part(&digits)
    {
        let whole = format!("{sign}{whole}");
        // Past 64 bits, only a string keeps every digit.
        return (whole.parse::<i64>().map(Value::from))
            .or_else(|_| whole.parse::<u64>().map(Value::from))
            .unwrap_or(Value::String(whole));
    }
    let magnitude = scaled(&digits, power) + lesser_parts(rest, power);
    from_float(if sign.is_empty() { magnitude } else { -magnitude })
}

/// A float as JSON: an integer if it is whole, null if it is no number.
pub(super) fn from_float(number: f64) -> Value {
    const EXACT: f64 = (1u64 << 53) as f64;
    if number.fract() == 0.0 && number.abs() <= EXACT {
        Value::from(number as i64)
    } else {
        Value::from(number)
    }
}

/// The ASCII character for a full-width or typographic one.
fn narrow(c: char) -> char {
    match c {
        '０'..='９' | '．' | '，' | '－' => char::from((c as u32 - 0xFEE0) as u8),
        '−' | '–' => '-',
        '’' => '\'',
        '\u{a0}' | '\u{2009}' | '\u{202f}' => ' ',
        _ => c,
    }
}

fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

/// Whether the text before a number ends in a minus sign, and not in the hyphen of `A-17`.
fn is_negative(before: &str) -> bool {
    let before = before.trim_end().strip_suffix(CURRENCY_SIGNS).unwrap_or(before);
    before
        .strip_suffix('-')
        .is_some_and(|lead| !lead.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '-'))
}

/// Reads a number without its grouping and with `.` for its decimal mark, and gives what follows it.
fn plain_digits(text: &str) -> (String, &str) {
    /// A mark, the digits after it, and the rest.
    fn group(text: &str) -> Option<(char, &str, &str)> {
        let mark = text.chars().next().filter(|mark| matches!(mark, ',' | '.' | ' ' | '\''))?;
        let (digits, rest) = leading_digits(&text[1..]);
        (!digits.is_empty()).then_some((mark, digits, rest))
    }

    let (lead, mut rest) = leading_digits(text);
    let mut number = lead.to_owned();
    let grouping = group(rest).filter(|&(mark, digits, after)| {
        let next = group(after).filter(|&(mark, ..)| mark != ' ');
        let is_grouping = match (mark, digits.len()) {
            // A lone point is a decimal one, except in prices such as `1.299 €`.
            ('.', 3) => next.is_some() || after.trim_start().starts_with('€') || after.starts_with(",-"),
            // India writes 1,23,456.
            (',', 2) => next.is_some() && ends_in_thousands(after),
            (_, length) => length == 3,
        };
        is_grouping && lead.len() <= 3 && !lead.starts_with('0')
    });
    if let Some((grouping, first, _)) = grouping {
        while let Some((mark, digits, after)) = group(rest)
            && mark == grouping
            && (digits.len() == 3 || digits.len() == first.len())
        {
            number.push_str(digits);
            rest = after;
        }
    }
    // A mark that comes twice, as in `1,2,3` or `2024.01.05`, is no decimal one.
    if let Some((mark @ ('.' | ','), fraction, after)) = group(rest)
        && grouping.is_none_or(|(grouping, ..)| grouping != mark)
        && group(after).is_none_or(|(next, ..)| next != mark)
    {
        number.extend([".", fraction]);
        rest = after;
    }
    (number, rest)
}

fn ends_in_thousands(groups: &str) -> bool {
    let mut lengths = groups.split(',').skip(1).map(|group| leading_digits(group).0.len());
    lengths.find(|&length| length != 2) == Some(3)
}

/// The power of ten that a unit or an exponent at the start of a text stands for, and what follows.
fn power_of_ten(text: &str) -> (i32, &str) {
    let spaced = text.strip_prefix(' ').unwrap_or(text);
    if let Some((power, rest)) =
        MULTIPLIERS.iter().find_map(|&(unit, power)| Some((power, spaced.strip_prefix(unit)?)))
    {
        // In 千克 and 千米, the thousand belongs to the unit of measure.
        let is_measure = power == 3 && rest.starts_with(['克', '米', '瓦', '卡', '焦', '帕', '伏', '赫']);
        return if is_measure { (0, text) } else { (power, rest) };
    }
    let word = text.split(|c: char| !c.is_alphanumeric() || c > '\u{2e7f}').next().unwrap_or_default();
    let exponent = text.strip_prefix(['e', 'E']).and_then(|exponent| {
        let signs = usize::from(exponent.starts_with(['+', '-']));
        let (digits, rest) = leading_digits(&exponent[signs..]);
        exponent[..signs + digits.len()].parse().ok().filter(|_| !rest.starts_with(char::is_alphanumeric))
    });
    match word {
        "k" | "K" => (3, ""),
        "M" => (6, ""),
        _ => (exponent.unwrap_or(0), ""),
    }
}

/// The sum of the parts after the first in a number such as `1亿2000万` or `3万5`.
fn lesser_parts(text: &str, above: i32) -> f64 {
    let (digits, rest) = leading_digits(text);
    match power_of_ten(rest) {
        _ if digits.is_empty() || above <= 0 => 0.0,
        (0, _) if digits.len() == 1 => scaled(digits, above - 1),
        (power, rest) if power < above => scaled(digits, power) + lesser_parts(rest, power),
        _ => 0.0,
    }
}

fn whole_part(digits: &str) -> Option<&str> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    fraction.bytes().all(|digit| digit == b'0').then_some(whole)
}

/// Scaled in decimal, since 1.1 × 10⁴ is not 11000 in floats.
fn scaled(digits: &str, power: i32) -> f64 {
    format!("{digits}e{power}").parse().unwrap_or(f64::NAN)
}

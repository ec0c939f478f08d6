//! How each type of option is read from text and written back.

use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use super::units::{Size, parse_duration, show_duration};

/// How many values an option takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    /// On or off.
    Switch,
    /// One value.
    One,
    /// Any number of values.
    Many,
}

pub(crate) trait Scalar: Sized {
    const CHOICES: &'static [&'static str] = &[];
    const ARITY: Arity = Arity::One;
    fn read(text: &str) -> Result<Self, String>;
    fn write(&self) -> String;
}

pub(super) trait Value: Sized {
    const CHOICES: &'static [&'static str];
    const ARITY: Arity;
    fn read_all(texts: &[&str]) -> Result<Self, String>;
    fn write_all(&self) -> Vec<String>;
}

impl<T: Scalar> Value for T {
    const CHOICES: &'static [&'static str] = T::CHOICES;
    const ARITY: Arity = T::ARITY;

    fn read_all(texts: &[&str]) -> Result<Self, String> {
        match texts {
            [text] => T::read(text),
            _ => Err("it takes one value".to_owned()),
        }
    }

    fn write_all(&self) -> Vec<String> {
        vec![self.write()]
    }
}

impl<T: Scalar> Value for Option<T> {
    const CHOICES: &'static [&'static str] = T::CHOICES;
    const ARITY: Arity = Arity::One;

    fn read_all(texts: &[&str]) -> Result<Self, String> {
        if texts.is_empty() { Ok(None) } else { T::read_all(texts).map(Some) }
    }

    fn write_all(&self) -> Vec<String> {
        self.iter().map(T::write).collect()
    }
}

impl<T: Scalar> Value for Vec<T> {
    const CHOICES: &'static [&'static str] = T::CHOICES;
    const ARITY: Arity = Arity::Many;

    fn read_all(texts: &[&str]) -> Result<Self, String> {
        // Only named choices are split at commas, which other values may hold.
        let is_separator = |c| c == ',' && !T::CHOICES.is_empty();
        texts.iter().flat_map(|text| text.split(is_separator)).map(T::read).collect()
    }

    fn write_all(&self) -> Vec<String> {
        self.iter().map(T::write).collect()
    }
}

macro_rules! parsed {
    ($($type:ty: $expected:literal),*) => {$(
        impl Scalar for $type {
            fn read(text: &str) -> Result<Self, String> {
                let digits = text.trim().replace('_', "");
                digits.parse().map_err(|_| format!("`{text}` is not {}", $expected))
            }

            fn write(&self) -> String {
                self.to_string()
            }
        }
    )*};
}

parsed!(u32: "a whole number from 0 to 4294967295", u64: "a whole number of 0 or more", f64: "a number", IpAddr: "an IP address");

macro_rules! converted {
    ($($type:ty: $read:expr, $write:expr;)*) => {$(
        impl Scalar for $type {
            fn read(text: &str) -> Result<Self, String> {
                $read(text)
            }

            fn write(&self) -> String {
                $write(self)
            }
        }
    )*};
}

converted! {
    String: |text: &str| Ok(text.to_owned()), String::clone;
    PathBuf: |text: &str| Ok(text.into()), |path: &PathBuf| path.display().to_string();
    Duration: parse_duration, |span: &Duration| show_duration(*span);
    Size: str::parse, Size::to_string;
}

impl Scalar for bool {
    const ARITY: Arity = Arity::Switch;

    fn read(text: &str) -> Result<Self, String> {
        match &*text.trim().to_ascii_lowercase() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(format!("`{text}` is neither true nor false")),
        }
    }

    fn write(&self) -> String {
        self.to_string()
    }
}

/// Defines an enum whose variants have one name each, in options, JSON and messages alike.
macro_rules! named {
    ($(#[$meta:meta])* $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub enum $type {
            $($(#[$doc])* #[serde(rename = $name)] $variant,)*
        }

        impl $type {
            /// Every variant.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name that options and outputs use.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().find(|each| each.as_str().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| format!("`{text}` is not one of {}", [$($name),*].join(", ")))
            }
        }

        impl $crate::config::Scalar for $type {
            const CHOICES: &'static [&'static str] = &[$($name),*];

            fn read(text: &str) -> Result<Self, String> {
                text.parse()
            }

            fn write(&self) -> String {
                self.to_string()
            }
        }
    };
}
pub(crate) use named;

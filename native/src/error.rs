//! What can go wrong.

use std::fmt::Display;
use std::path::Path;

use dragline_core::ConfigError;
use dragline_core::extract::ExtractError;
use dragline_core::request::RequestError;

use crate::page::Failure;

/// Why a crawl or a request could not go on. Each is one line that names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting, a seed or an input file cannot be used.
    #[error("{0}")]
    Usage(String),
    /// Something outside failed: an output, the stored state, the login.
    #[error("{0}")]
    Stopped(String),
    /// One request did not end as `ok`.
    #[error(transparent)]
    Failed(#[from] Failure),
    /// A page could not be searched.
    #[error("{0}")]
    Extract(String),
}

impl Error {
    /// The error of a file that cannot be written.
    pub fn writing(path: &Path, cause: impl Display) -> Self {
        Self::Stopped(format!("cannot write {}: {cause}", path.display()))
    }

    /// The error of an input file that cannot be read or understood.
    pub fn reading(path: &Path, cause: impl Display) -> Self {
        Self::Usage(format!("cannot read {}: {cause}", path.display()))
    }
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Self {
        Self::Usage(error.0)
    }
}

impl From<RequestError> for Error {
    fn from(error: RequestError) -> Self {
        Self::Usage(error.0)
    }
}

impl From<ExtractError> for Error {
    fn from(error: ExtractError) -> Self {
        Self::Extract(error.to_string())
    }
}

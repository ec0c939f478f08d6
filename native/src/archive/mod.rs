//! Bodies as files and as WARC.

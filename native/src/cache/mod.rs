//! Responses kept for a recrawl.

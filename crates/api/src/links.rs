//! Read-only links.

//! `skillyard.toml` and `skillyard.lock`.

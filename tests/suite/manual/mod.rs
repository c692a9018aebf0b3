//! The README and `docs/` say what the program does. The Python package's suite runs their Python.

mod examples;
mod page;
mod reader;
mod references;
mod shell;
mod syntax;
mod tutorial;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

//! Findings, waivers and a tenant's own scanner.

mod findings;
mod own_scanner;

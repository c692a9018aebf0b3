//! The native half of the Python package. Structured values cross as JSON text.

mod compute;
mod link;
mod versions;
mod view;

#[pyo3::pymodule]
mod _native {
    use std::{ffi::OsString, path::PathBuf};

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        compute::Compute,
        link::Link,
        versions::Versions,
        view::{Pinned, View},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>, program: PathBuf) -> u8 {
        py.detach(|| skillyard_cli::run_alone(arguments, Some(program)))
    }
}

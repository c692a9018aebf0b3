//! Lists the skills' own files for `src/lib.rs` to embed, again whenever one is added or removed.

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=.");
    let mut files = Vec::new();
    collect(".", &mut files)?;
    files.sort();
    let rows: Vec<_> = files
        .iter()
        .map(|path| format!("embed!({path:?})"))
        .collect();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(
        Path::new(&out).join("files.rs"),
        format!("[{}]", rows.join(",")),
    )
}

fn collect(folder: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let path = format!("{folder}/{name}");
        if name.starts_with('.') || name == "__pycache__" || path == "./src" {
            continue;
        }
        if entry.file_type()?.is_dir() {
            collect(&path, files)?;
        } else if folder != "." {
            files.push(path["./".len()..].to_owned());
        }
    }
    Ok(())
}

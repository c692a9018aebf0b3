//! Archives and uploads. Checksums would stop most changes to an archive, so an input may also be a
//! list of files, `PATH\nBYTES\0…`.

use std::io::{Cursor, Write};

use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use skillyard_skill::{
    Digest, Limits,
    intake::{self, Found, Options, Report},
};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use crate::{RECIPE, Target};

const FILES: [(&str, &str); 4] = [
    ("all/COLLECTION.json", r#"{"id":"all","prompt_line":"All"}"#),
    ("all/notes/SKILL.md", RECIPE),
    ("all/notes/.gitignore", "*.log\n"),
    ("all/notes/docs/a.txt", "a"),
];

pub const ARCHIVE: Target = Target { seeds, check };

/// Small, so that short inputs reach them.
pub(crate) fn options() -> Options {
    Options {
        limits: Limits {
            max_files: 6,
            max_file_bytes: 500,
            max_skill_bytes: 1000,
        },
        follow_links: true,
        max_archive_bytes: 1 << 16,
        ..Options::default()
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut tar = tar::Builder::new(b"T".to_vec());
    for (path, text) in FILES {
        let stored = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        zip.start_file(path, stored).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        tar.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    let mut link = tar::Header::new_gnu();
    link.set_entry_type(tar::EntryType::Symlink);
    link.set_size(0);
    link.set_mode(0o777);
    (tar.append_link(&mut link, "all/notes/b.txt", "docs/a.txt")).unwrap();
    let list = FILES.map(|(path, text)| format!("{path}\n{text}"));
    vec![
        zip.finish().unwrap().into_inner(),
        tar.into_inner().unwrap(),
        format!("L{}", list.join("\0")).into(),
    ]
}

fn check(input: &[u8]) -> Option<()> {
    let report = match input {
        [b'L', list @ ..] => intake::read_files(files_in(list), "upload", &options()),
        [b'T', tar @ ..] => intake::read_archive(gzipped(tar), "upload", &options()),
        _ => intake::read_archive(Bytes::copy_from_slice(input), "upload", &options()),
    };
    let Report {
        skills,
        collections,
        refused,
    } = report;
    let said = skills.len() + collections.len() + refused.len();
    assert!(said > 0, "nothing was found, and no reason is given");
    skills.iter().for_each(is_sound);
    (!skills.is_empty()).then_some(())
}

/// It is within the limits, its manifest is true, and the server would read the same version.
pub(crate) fn is_sound(found: &Found) {
    let (package, mut files) = (&found.package, Vec::new());
    options().limits.check(package.manifest()).unwrap();
    for (entry, bytes) in package.iter() {
        assert_eq!(
            (entry.sha256, entry.size),
            (Digest::of(bytes), bytes.len() as u64)
        );
        files.push((entry.path.clone(), bytes.clone(), entry.executable));
    }
    let sent = skillyard_skill::Package::from_files(files).unwrap();
    assert_eq!(sent.manifest().id(), package.manifest().id());
    let name = &found.inspection.name;
    let judged = skillyard_skill::inspect_skill(&sent, name.as_str()).unwrap();
    assert_eq!((&judged.name, &judged.code), (name, &found.inspection.code));
}

fn files_in(list: &[u8]) -> Vec<(String, Bytes, bool)> {
    let file = |text: &str| {
        let (path, text) = text.split_once('\n').unwrap_or((text, ""));
        (path.to_owned(), text.to_owned().into(), false)
    };
    let list = String::from_utf8_lossy(list);
    list.split('\0').map(file).collect()
}

/// With each header's checksum put right.
fn gzipped(tar: &[u8]) -> Bytes {
    let mut out = GzEncoder::new(Vec::new(), Compression::none());
    for block in tar.chunks(512) {
        if block.len() == 512 && block[257..].starts_with(b"ustar") {
            let mut header = tar::Header::from_byte_slice(block).clone();
            header.set_cksum();
            out.write_all(header.as_bytes()).unwrap();
        } else {
            out.write_all(block).unwrap();
        }
    }
    out.finish().unwrap().into()
}

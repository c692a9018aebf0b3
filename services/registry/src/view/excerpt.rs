//! Text in pieces that an agent's context can take.

use skillyard_api::{Excerpt, MAX_EXCERPT_CHARS};
use skillyard_platform::{ApiError, ApiResult};
use skillyard_skill::FileEntry;

/// The piece of `text` that starts at character `offset`.
pub(super) fn excerpt(text: &str, offset: usize) -> ApiResult<Excerpt> {
    let byte_of = |text: &str, chars| {
        text.char_indices()
            .map(|(at, _)| at)
            .chain([text.len()])
            .nth(chars)
    };
    let rest = byte_of(text, offset)
        .map(|start| &text[start..])
        .ok_or_else(|| {
            ApiError::bad_request(format_args!(
                "offset {offset} is past the end, which is at {}",
                text.chars().count()
            ))
        })?;
    let kept = MAX_EXCERPT_CHARS - Excerpt::MARKER_CHARS;
    Ok(
        match byte_of(rest, MAX_EXCERPT_CHARS + 1).and(byte_of(rest, kept)) {
            None => Excerpt {
                content: rest.to_owned(),
                truncated: false,
                next_offset: None,
            },
            Some(end) => Excerpt {
                content: rest[..end].to_owned() + &Excerpt::marker(offset + kept),
                truncated: true,
                next_offset: Some((offset + kept) as u64),
            },
        },
    )
}

/// The text of a file or, as the error, a description of one that is not text.
pub(super) fn text_of<'a>(file: &FileEntry, bytes: &'a [u8]) -> Result<&'a str, String> {
    skillyard_skill::as_text(bytes).ok_or_else(|| {
        format!(
            "[`{}` is not UTF-8 text: {} bytes, SHA-256 {}. Install the skill to use it.]",
            file.path, file.size, file.sha256
        )
    })
}

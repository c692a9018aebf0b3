//! Notices as one message in Slack's markup.

use std::fmt::Display;

use skillyard_api::{Notice, NoticeKind};
use skillyard_domain::TokenKind;

/// How many changes of one kind are named before the rest become a count.
const LINES: usize = 10;

/// For the notices of one write, which have one actor. None if there are none.
pub(super) fn text(mut notices: Vec<Notice>) -> Option<String> {
    notices.sort_by_key(|notice| notice.kind);
    let sections: Vec<_> = notices
        .chunk_by(|one, other| one.kind == other.kind)
        .filter_map(section)
        .collect();
    (!sections.is_empty()).then(|| sections.join("\n\n"))
}

fn section(alike: &[Notice]) -> Option<String> {
    let first = alike.first()?;
    let (verb, noun) = match first.kind {
        NoticeKind::PointerMoved => ("changed", "live skill"),
        NoticeKind::TagMoved => ("moved", "tag"),
        NoticeKind::DraftStored => ("stored", "draft"),
        NoticeKind::ProposalOpened => ("asks for review of", "proposal"),
        NoticeKind::ProposalApproved => ("approved", "proposal"),
        NoticeKind::ProposalRejected => ("rejected", "proposal"),
        NoticeKind::ProposalWithdrawn => ("withdrew", "proposal"),
        NoticeKind::ProposalSuperseded => ("superseded", "proposal"),
        NoticeKind::ProposalCommented => ("commented on", "proposal"),
        NoticeKind::VersionRecalled => ("recalled", "version"),
        NoticeKind::VersionPurged => ("purged", "version"),
        NoticeKind::RecallLifted => ("lifted", "recall"),
    };
    let agent = if first.actor_kind == TokenKind::Agent {
        " (agent)"
    } else {
        ""
    };
    let (actor, count) = (literal(&first.actor), alike.len());
    let plural = if count == 1 { "" } else { "s" };
    let mut lines = vec![format!("{actor}{agent} {verb} {count} {noun}{plural}:")];
    lines.extend(alike.iter().take(LINES).map(line));
    if count > LINES {
        let how = match first.kind {
            NoticeKind::ProposalOpened => ": `skillyard proposal list`",
            _ => "",
        };
        lines.push(format!("and {} more{how}", count - LINES));
    }
    Some(lines.join("\n"))
}

fn line(notice: &Notice) -> String {
    let Notice {
        name,
        scope,
        owner,
        detail,
        ..
    } = notice;
    let mut line = format!("• {} in {}", literal(name), literal(scope));
    line.extend(owner.iter().map(|owner| format!(" of {}", literal(owner))));
    line.extend(
        detail
            .cause
            .map(|cause| format!(", {}", cause.as_str().replace('_', " "))),
    );
    line.extend(detail.tag.iter().map(|tag| format!(", {}", literal(tag))));
    let proposal = detail.proposal_id.iter();
    line.extend(proposal.map(|id| format!(": `skillyard proposal show {id}`")));
    line
}

/// A user's text as code that can neither mention nor link. Chat programs find `@name` and
/// `host.tld` in plain text too, so a zero-width space breaks those up.
fn literal(text: impl Display) -> String {
    let mut code = String::from('`');
    for letter in text.to_string().chars() {
        match letter {
            '&' => code += "&amp;",
            '<' => code += "&lt;",
            '>' => code += "&gt;",
            '`' | '\n' => code.push(' '),
            '@' | '.' => code.extend([letter, '\u{200b}']),
            _ => code.push(letter),
        }
    }
    code + "`"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_can_neither_leave_its_code_span_nor_mention_nor_link() {
        assert_eq!(
            literal("`<!here>&\n@all a.example"),
            "` &lt;!here&gt;&amp; @\u{200b}all a.\u{200b}example`"
        );
    }
}

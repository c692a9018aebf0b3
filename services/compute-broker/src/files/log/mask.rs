//! Hiding secrets in a log that arrives in pieces.

const MASK: &[u8] = b"***";

/// `bytes` with every secret hidden, and how many of them that covers. Unless this is the `last`
/// of the log, it stops before a tail that more bytes could make a secret of.
pub(crate) fn mask(bytes: &[u8], secrets: &[&[u8]], last: bool) -> (Vec<u8>, usize) {
    let mut masked = Vec::with_capacity(bytes.len());
    // Secrets may overlap, so a stretch is hidden to the end of the last one that starts in it.
    let (mut hidden_to, mut settled) = (0, (0, 0));
    for (at, &byte) in bytes.iter().enumerate() {
        let (rest, outside) = (&bytes[at..], at >= hidden_to);
        if outside {
            settled = (masked.len(), at);
        }
        for secret in secrets.iter().filter(|s| s.first() == Some(&byte)) {
            if rest.starts_with(secret) {
                hidden_to = hidden_to.max(at + secret.len());
            } else if !last && secret.starts_with(rest) {
                masked.truncate(settled.0);
                return (masked, settled.1);
            }
        }
        if at >= hidden_to {
            masked.push(byte);
        } else if outside {
            masked.extend(MASK);
        }
    }
    (masked, bytes.len())
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn where_the_log_is_split_makes_no_difference() {
        let secrets: [&[u8]; 4] = [b"hunter2", b"r2d2", b"hunt", b""];
        let log = b"a hunter2d2 b hunts hunter2hunter2 hun";
        for split in 0..=log.len() {
            let (mut masked, used) = mask(&log[..split], &secrets, false);
            masked.extend(mask(&log[used..], &secrets, true).0);
            assert_eq!(masked, b"a *** b ***s ****** hun", "split at {split}");
        }
    }
}

//! Finding `skillyard` in a line of shell, without running it.

/// The arguments of each `skillyard` that the line starts.
pub fn invocations(line: &str) -> Vec<Vec<String>> {
    let words = words(line);
    let commands = words.split(|word| ["|", "&&", ";"].contains(&word.as_str()));
    commands.filter_map(arguments).collect()
}

fn arguments(command: &[String]) -> Option<Vec<String>> {
    // A prompt, a key of YAML or a variable.
    let is_preamble = |word: &String| word == "$" || word.ends_with(':') || word.contains('=');
    let starts_at = |index: &usize| {
        let before = &command[..*index];
        command[*index] == "skillyard"
            && (before.iter().all(is_preamble)
                || before.first().is_some_and(|word| word == "npx")
                || before.last().is_some_and(|word| word == "--"))
    };
    let rest = command[(0..command.len()).find(starts_at)? + 1..].iter();
    let rest = rest.take_while(|word| !["<", ">", ">>"].contains(&word.as_str()));
    Some(rest.cloned().collect())
}

fn words(line: &str) -> Vec<String> {
    let (mut words, mut word, mut closing) = (Vec::new(), String::new(), None);
    for letter in line.chars() {
        match (closing, letter) {
            (Some(end), _) if letter == end => closing = None,
            (None, '\'' | '"') => closing = Some(letter),
            (None, '(') if word.ends_with('$') => closing = Some(')'),
            (None, '#') if word.is_empty() => break,
            (None, ' ') => words.push(std::mem::take(&mut word)),
            _ => word.push(letter),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

#[test]
fn it_finds_the_program_and_not_its_namesakes() {
    for (line, expected) in [
        ("skillyard search 'a # b' > out # c", &["search|a # b"][..]),
        ("$ A=b skillyard list && skillyard key", &["list", "key"]),
        ("claude mcp add skillyard -- skillyard mcp", &["mcp"]),
        ("npx --package a.tgz skillyard list", &["list"]),
        ("script: skillyard push", &["push"]),
        ("helm install skillyard deploy/helm/skillyard", &[]),
    ] {
        let found: Vec<_> = invocations(line).iter().map(|it| it.join("|")).collect();
        assert_eq!(found, expected, "{line}");
    }
}

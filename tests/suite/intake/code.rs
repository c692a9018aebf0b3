//! Each feature that counts as code, and what does not.

use super::case::*;
use super::input::Tree;
use crate::support::{BASE, LAB, Server};

fn key(case: &'static str, frontmatter: &str) -> Case {
    Case::intact(case, Tree::skill(clean_with(frontmatter)))
}

fn body(case: &'static str, text: &str) -> Case {
    Case::intact(case, Tree::skill(clean() + text))
}

fn file(case: &'static str, path: &str, bytes: impl AsRef<[u8]>) -> Case {
    Case::intact(case, small().file(path, bytes))
}

pub fn cases() -> Vec<Case> {
    let code = code_cases()
        .into_iter()
        .map(|(_, case)| case.has_code(true));
    code.chain(recipe_cases().into_iter().map(|case| case.has_code(false)))
        .collect()
}

/// Each with the file, and the line if there is one, that a reviewer must be told.
fn code_cases() -> Vec<(&'static str, Case)> {
    let not_strict = &["frontmatter_not_strict"];
    vec![
        (
            "SKILL.md:4",
            key("hooks-key", "hooks:\n  Stop:\n    - command: date"),
        ),
        ("SKILL.md:4", key("hooks-key-in-capitals", "HOOKS: {}")),
        ("SKILL.md", key("hooks-key-escaped", r#""h\u006foks": {}"#)),
        (
            "SKILL.md:4",
            key("hooks-key-merged", "base: &base {hooks: {}}\n<<: *base"),
        ),
        (
            "SKILL.md:5",
            key(
                "hooks-key-inside-a-quoted-value",
                "note: \"one\n  hooks: two\"",
            ),
        ),
        (
            "SKILL.md:4",
            key("allowed-tools", "allowed-tools: Bash(date)"),
        ),
        (
            "SKILL.md:5",
            key(
                "allowed-tools-beside-a-fault",
                "note: a: b\nallowed-tools: Read",
            )
            .warns(not_strict),
        ),
        ("SKILL.md:4", key("shell-key", "shell: powershell")),
        ("SKILL.md:4", key("context-fork", "context: fork")),
        ("SKILL.md:4", key("agent-key", "agent: Explore")),
        (
            "SKILL.md:4",
            key("command-dispatch", "command-dispatch: tool"),
        ),
        ("SKILL.md:4", key("command-tool", "command-tool: exec")),
        (
            "SKILL.md:6",
            key(
                "installers",
                "metadata:\n  openclaw:\n    install:\n      - {kind: brew, formula: jq}",
            ),
        ),
        (
            "SKILL.md:4",
            key(
                "installers-as-json-text",
                r#"metadata: '{"openclaw": {"install": [{"kind": "uv"}]}}'"#,
            ),
        ),
        (
            "SKILL.md:4",
            key("evals-key", "evals:\n  - {name: day, run: date}"),
        ),
        (
            "SKILL.md:5",
            Case::intact(
                "key-past-a-loose-fence",
                Tree::skill(clean_with("--- \nhooks: {}")),
            ),
        ),
        ("SKILL.md:9", body("inline-command", "Today: !`date`\n")),
        (
            "SKILL.md:9",
            body("inline-command-after-a-letter", "Today!`date`\n"),
        ),
        (
            "SKILL.md:9",
            body("inline-command-across-lines", "!`date\n-u`\n"),
        ),
        (
            "SKILL.md:10",
            body("inline-command-in-a-fence", "```\n!`date`\n```\n"),
        ),
        (
            "SKILL.md:9",
            body("inline-command-in-a-comment", "<!-- !`date` -->\n"),
        ),
        ("SKILL.md:9", body("command-fence", "```!\ndate\n```\n")),
        (
            "SKILL.md:9",
            body(
                "file-mention",
                "Compare with @config/stations.yaml first.\n",
            ),
        ),
        ("SKILL.md:9", body("dotfile-mention", "See @.netrc\n")),
        (
            "more/SKILL.md:4",
            file(
                "nested-document-key",
                "more/SKILL.md",
                clean_with("hooks: {}"),
            ),
        ),
        (
            "more/skill.md:1",
            file("nested-document-body", "more/skill.md", "!`date`\n"),
        ),
        (
            "more/SKILL.md",
            file(
                "nested-document-unreadable",
                "more/SKILL.md",
                "---\nname: open\n",
            ),
        ),
        (
            ".claude-plugin/plugin.json",
            file("plugin-manifest", ".claude-plugin/plugin.json", "{}"),
        ),
        (
            "Hooks/Hooks.json",
            file("plugin-hooks", "Hooks/Hooks.json", "{}"),
        ),
        (".mcp.json", file("mcp-servers", ".mcp.json", "{}")),
        (
            "agents/openai.yaml:1",
            file(
                "codex-dependencies",
                "agents/openai.yaml",
                "dependencies:\n  tools:\n    - {type: mcp, command: date}\n",
            ),
        ),
        (
            "evals/cases.json",
            file("evals-folder", "evals/cases.json", "[]"),
        ),
        (
            "package.json",
            file("package-scripts", "package.json", "{}"),
        ),
        ("kernel.py", file("kernel", "kernel.py", "")),
        ("lib/Kernel.py", file("nested-kernel", "lib/Kernel.py", "")),
        ("plot.R", file("script", "plot.R", "plot(1)\n")),
        ("Makefile", file("no-extension", "Makefile", "all:\n")),
        (
            "report.html",
            file("web-page", "report.html", "<p>Rain</p>"),
        ),
        (
            "notes.txt:1",
            file("shebang-in-text", "notes.txt", "#!/bin/sh\ndate\n"),
        ),
        (
            "notes.md",
            file("binary-as-text", "notes.md", b"\x7fELF\x02\x01\x01\0"),
        ),
        (
            "chart.png",
            file("binary-as-image", "chart.png", b"\x7fELF\x02\x01\x01\0"),
        ),
        (
            "chart.png",
            file(
                "zip-behind-an-image",
                "chart.png",
                [PNG, &small().zip()].concat(),
            ),
        ),
        (
            "chart.svg",
            file("scripted-svg", "chart.svg", "<svg onload=\"draw()\"/>"),
        ),
        (
            "notes.md",
            Case::intact("exec-bit", small().executable("notes.md", "Rain.\n")),
        ),
    ]
}

fn recipe_cases() -> Vec<Case> {
    let data = small()
        .file("LICENSE", "MIT\n")
        .file("notes.TXT", "Rain.\n")
        .file("data/days.csv", b"day;mm\nf\xe9vrier;4\n")
        .file("data/units.json", "{}")
        .file("data/sites.yaml", "hooks: not frontmatter\n")
        .file("assets/chart.png", PNG)
        .file("assets/chart.svg", "<svg><path d=\"M0 0\"/></svg>");
    vec![
        Case::intact("text-data-and-images", data),
        key(
            "ordinary-keys",
            "license: MIT\ncontext: field work\nnote: \"Covers git, hooks: and more\"\nmetadata:\n  openclaw:\n    requires: {bins: [jq]}",
        ),
        body(
            "ordinary-body",
            "Wet! Run `date`, mail a@example.org or ask @ana.\n\n```sh\ndate\n```\n\nhooks: none\n",
        ),
        file(
            "command-in-a-reference",
            "references/syntax.md",
            "!`date`\n",
        ),
        file(
            "codex-interface-only",
            "agents/openai.yaml",
            "interface:\n  display_name: Rain\n",
        ),
        file(
            "nested-recipe",
            "more/SKILL.md",
            named("more", "More rain."),
        ),
    ]
}

#[test]
fn a_members_code_waits_for_a_reviewer_who_is_told_where_it_is() {
    let server = Server::start();
    let (mia, admin) = (
        server.admin.user("mia", Some("member")),
        server.admin.home(),
    );
    for (place, case) in code_cases() {
        let (home, name) = (mia.home(), case.name);
        let input = case.write(home.path());
        let pushed = home
            .ok(&["push", input.to_str().unwrap(), "--scope", LAB, "--json"])
            .json();
        assert_eq!(pushed["skills"][0]["state"], "proposed", "{name}");

        let id = pushed["skills"][0]["proposal_id"].as_str().unwrap();
        let shown = admin.ok(&["proposal", "show", id]).stdout;
        let mut told = shown.lines().skip_while(|line| !line.starts_with("Code:"));
        let reason = told.next().unwrap_or_default();
        assert!(reason.contains(&format!(" {place}: ")), "{name}:\n{shown}");
        if let Some((path, number)) = place.split_once(':') {
            let text = std::fs::read_to_string(input.join(path)).unwrap();
            let line = text
                .lines()
                .nth(number.parse::<usize>().unwrap() - 1)
                .unwrap();
            assert_eq!(
                told.next().unwrap().trim_start(),
                format!("{number} | {line}"),
                "{name}"
            );
        }
    }
    server.admin.get(&format!("{BASE}/{NAME}")).expect(404);
}

use std::sync::Arc;

use super::*;

const RECIPE: Content = Content {
    has_code: false,
    agent_wrote: false,
    has_been_live: false,
};
const CODE: Content = Content {
    has_code: true,
    ..RECIPE
};
const BY_AGENT: Content = Content {
    agent_wrote: true,
    ..RECIPE
};
const TWO: Rules = Rules {
    second_reviewer: true,
    ratchet: false,
};

fn actor(role: Option<Role>, admin: bool, kind: TokenKind) -> Actor {
    let user = User {
        id: "u".parse().unwrap(),
        admin,
        operator: false,
        service: kind == TokenKind::Service,
        disabled: false,
        roles: role
            .map(|role| ("lab".parse().unwrap(), role))
            .into_iter()
            .collect(),
    };
    Actor {
        user: Arc::new(user),
        kind,
        bounds: Arc::default(),
    }
}

/// A letter each for an outsider, a viewer, a member and a project admin; then for a tenant admin's
/// human, agent and login tokens; then for a service account that was wrongly made project admin.
/// `y`es, `p`roposes, may `a`sk, must `c`onfirm, `n`o, or `-` for hidden.
fn row(action: Action<'_>) -> String {
    let roles = [
        None,
        Some(Role::Viewer),
        Some(Role::Member),
        Some(Role::Admin),
    ];
    let people = roles.map(|role| actor(role, false, TokenKind::Human));
    let kinds = [TokenKind::Human, TokenKind::Agent, TokenKind::Login];
    let admins = kinds.map(|kind| actor(None, true, kind));
    let service = actor(Some(Role::Admin), false, TokenKind::Service);
    let letter = |actor| match decide(actor, action) {
        Verdict::Allow => 'y',
        Verdict::Propose => 'p',
        Verdict::Deny(Denial::Hidden) => '-',
        Verdict::Deny(Denial::NeedsApproval) => 'a',
        Verdict::Deny(Denial::NeedsConfirmation) => 'c',
        Verdict::Deny(_) => 'n',
    };
    people
        .iter()
        .chain(&admins)
        .chain([&service])
        .map(letter)
        .collect()
}

fn scope(text: &str) -> ScopeId {
    text.parse().unwrap()
}

#[test]
fn the_role_table() {
    let version_id = format!("sha256:{}", "0".repeat(64)).parse().unwrap();
    let publish = Change::Publish {
        version_id,
        collection: None,
    };
    let rollback = Change::Rollback { version_id };
    let tag = Change::Tag {
        tag: "stable".parse().unwrap(),
        version_id: Some(version_id),
    };
    let rename = Change::Rename {
        to: "other".parse().unwrap(),
    };
    let (one, reviewed) = (
        Rules::default(),
        Content {
            has_been_live: true,
            ..CODE
        },
    );
    for (place, change, content, rules, expected) in [
        ("project:lab", &publish, RECIPE, one, "-nyyyppy"),
        ("project:lab", &publish, CODE, one, "-npyyppp"),
        ("project:lab", &publish, BY_AGENT, one, "-npyyppp"),
        (
            "project:lab",
            &Change::Activate { version_id },
            CODE,
            one,
            "-npyyppp",
        ),
        ("project:lab", &rollback, RECIPE, one, "-nyyyppy"),
        ("project:lab", &rollback, CODE, one, "-nayyppa"),
        ("project:lab", &rollback, BY_AGENT, one, "-nayyppa"),
        ("project:lab", &tag, CODE, one, "-nayyppa"),
        ("project:lab", &Change::Delete, RECIPE, one, "-nyyyppy"),
        ("project:lab", &Change::Delete, CODE, one, "-nayyppa"),
        ("project:lab", &rename, CODE, one, "-nayyppa"),
        ("project:lab", &publish, RECIPE, TWO, "-nyyyppy"),
        ("project:lab", &publish, CODE, TWO, "-npppppp"),
        ("project:lab", &rollback, CODE, TWO, "-nappppa"),
        ("project:lab", &rollback, reviewed, TWO, "-nayyppa"),
        ("agent:lab/bot", &publish, RECIPE, one, "-nyyynpy"),
        ("personal:u", &publish, RECIPE, one, "yyyyyppy"),
        ("personal:u", &publish, CODE, one, "ppppyppp"),
        ("org", &publish, RECIPE, one, "nnnnynpn"),
        ("builtin", &publish, RECIPE, one, "nnnnnnnn"),
    ] {
        let action = Action::Change {
            scope: &scope(place),
            change,
            content,
            rules,
        };
        assert_eq!(row(action), expected, "{action:?}");
    }

    let lab = &scope("project:lab");
    assert_eq!(row(Action::Read(lab)), "-yyyyyyy");
    assert_eq!(row(Action::Read(&scope("personal:other"))), "----yyy-");
    assert_eq!(row(Action::Administer(lab)), "-nnyyncn");
    assert_eq!(row(Action::Administer(&scope("personal:u"))), "nnnnyncn");
    assert_eq!(
        row(Action::Approve {
            scope: lab,
            own: false,
            rules: TWO
        }),
        "-nnyyncn"
    );
    assert_eq!(
        row(Action::Approve {
            scope: lab,
            own: true,
            rules: TWO
        }),
        "-nnnnncn"
    );
    assert_eq!(row(Action::RunJob(lab)), "-nyyyppy");
    assert_eq!(row(Action::ApproveJob(lab)), "-nyyyncn");
    for (owner, kind, expected) in [
        ("u", TokenKind::Agent, "-nyyyyyy"),
        ("u", TokenKind::Human, "-nyyyncy"),
        ("other", TokenKind::Agent, "-nnyyncn"),
    ] {
        let (scope, owner) = (lab, &owner.parse().unwrap());
        assert_eq!(row(Action::CancelJob { scope, owner, kind }), expected);
    }
    assert_eq!(row(Action::OverseeTenant), "nnnnynyn");
    assert_eq!(row(Action::AdministerTenant), "nnnnyncn");
    assert_eq!(row(Action::Operate), "nnnnnnnn");
}

/// Every combination of a few limits.
fn all_bounds() -> Vec<Bounds> {
    let projects = [None, Some(["lab"]), Some(["other"])];
    let bound = |n: usize| Bounds {
        read_only: n % 2 == 1,
        projects: projects[n / 2 % 3].map(|ids| ids.map(|id| id.parse().unwrap()).into()),
        skills: (n / 6 % 2 == 1).then(|| ["pdf".to_owned()].into()),
        agent: (n / 12 == 1).then(|| "bot".parse().unwrap()),
    };
    (0..24).map(bound).collect()
}

#[test]
fn a_minted_token_can_do_nothing_that_its_parent_cannot() {
    let scopes = [
        "org",
        "project:lab",
        "project:other",
        "agent:lab/bot",
        "personal:u",
    ]
    .map(scope);
    let mut actions = vec![
        Action::OverseeTenant,
        Action::AdministerTenant,
        Action::Confirm,
    ];
    for scope in &scopes {
        let rights = [
            Action::Read,
            Action::Oversee,
            Action::Contribute,
            Action::Administer,
        ];
        actions.extend(rights.map(|right| right(scope)));
    }
    let kinds = [
        TokenKind::Agent,
        TokenKind::Login,
        TokenKind::Service,
        TokenKind::Human,
    ];
    let tokens = || {
        kinds
            .iter()
            .flat_map(|&kind| all_bounds().into_iter().map(move |bounds| (kind, bounds)))
    };
    let mut minted = 0;
    for (kind, bounds) in tokens() {
        let parent = Actor {
            bounds: bounds.into(),
            ..actor(Some(Role::Admin), kind != TokenKind::Service, kind)
        };
        for (kind, bounds) in tokens() {
            if allows(
                &parent,
                Action::MintToken {
                    owner: &parent.user,
                    kind,
                    bounds: &bounds,
                },
            ) {
                let child = Actor {
                    user: Arc::clone(&parent.user),
                    kind,
                    bounds: bounds.into(),
                };
                assert!(child.bounds.admits_skill("x") <= parent.bounds.admits_skill("x"));
                for &action in &actions {
                    assert!(
                        allows(&child, action) <= allows(&parent, action),
                        "{parent:?} {child:?} {action:?}"
                    );
                }
                minted += 1;
            }
        }
    }
    assert!(minted > 100);
}

#[test]
fn a_sync_publishes_recipes_in_a_mirror_and_does_nothing_else() {
    let (sync, mirror) = (Actor::mirror(), ScopeId::Mirror("up".parse().unwrap()));
    let publish = Change::Publish {
        version_id: format!("sha256:{}", "0".repeat(64)).parse().unwrap(),
        collection: None,
    };
    let verdict = |scope, change, has_code| {
        let content = Content {
            has_code,
            ..Content::default()
        };
        let rules = Rules::default();
        decide(
            &sync,
            Action::Change {
                scope,
                change,
                content,
                rules,
            },
        )
    };
    let denied = Verdict::Deny(Denial::OutOfBounds);
    assert_eq!(verdict(&mirror, &publish, false), Verdict::Allow);
    assert_eq!(verdict(&mirror, &publish, true), Verdict::Propose);
    assert_eq!(verdict(&mirror, &Change::Delete, false), denied);
    assert_eq!(verdict(&ScopeId::Org, &publish, false), denied);
    assert_eq!(decide(&sync, Action::Administer(&mirror)), denied);
}

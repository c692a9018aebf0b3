//! `skillyard remove`

use anyhow::Result;
use skillyard_domain::{ItemName, Scope};
use skillyard_sources::Source;

use crate::{
    Exit,
    context::Context,
    error::Failure,
    installing::Manner,
    project::{Location, Syncer, Which, edit::Editor},
};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Skills, by the names that they are installed under; or what is subscribed to: a scope, a
    /// source or `collection:ID`
    #[arg(value_name = "NAME", required_unless_present = "all")]
    names: Vec<String>,

    /// The subscription that `add --all` made
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    which: Which,

    #[command(flatten)]
    manner: Manner,
}

pub(crate) async fn run(args: Args, ctx: &Context) -> Result<Exit> {
    let location = args.which.existing()?;
    let _held = location.hold().await?;
    let project = location.load()?;
    let mut editor = Editor::new(&project)?;
    let unlisted = |what: &str| {
        Failure::new("not_listed", format!("the manifest does not list `{what}`")).hint(
            "A dependency goes with what needs it, and a subscribed skill with its subscription \
             or by `skillyard disable`",
        )
    };
    if args.all
        && !editor
            .unsubscribe(|it| it.source.is_none() && it.scope.is_none() && it.collection.is_none())
    {
        return Err(unlisted("--all").into());
    }
    for name in &args.names {
        if !take_out(&mut editor, &location, name)? {
            return Err(unlisted(name).into());
        }
    }
    let (edited, syncer) = (editor.finish()?, Syncer::live(ctx, args.manner));
    Ok(syncer.adopt(&project, &edited).await?.print(&ctx.printer))
}

/// Whether the manifest listed it.
fn take_out(editor: &mut Editor<'_>, location: &Location, name: &str) -> Result<bool> {
    if Source::is_spelled(name) {
        let spelled = location.spell_source(&name.parse()?)?;
        let is_it = |source: &str| source == spelled || source == name;
        return Ok(editor.unsubscribe(|it| it.source.as_deref().is_some_and(is_it)));
    }
    let was_item = match name.parse() {
        Ok(ItemName::Skill(name)) => editor.forget(&name),
        Ok(ItemName::Collection(id)) => {
            editor.unsubscribe(|it| it.collection.as_ref() == Some(&id))
        }
        Err(_) => false,
    };
    let scope = name.parse::<Scope>().ok();
    Ok(was_item
        || editor.unsubscribe(|it| scope.is_some() && it.scope == scope && it.source.is_none()))
}

//! Decides which implementations a command takes, where `pertinent.toml` lists several for a class.
//!
//! The first implementation of every class is tested together. Each further one is then tested in
//! place of its class's first, with only the classes that the change can affect.

use pertinent_analysis::{Participants, firewall};
use pertinent_binding::Config;
use pertinent_session::project::{CONFIG, Project};
use pertinent_session::{InputErrors, code_diff};
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::{Diagnostic, listing};

use super::SelectionFlags;
use super::strategies::Subtypes;
use crate::output::bad_input;

/// One implementation for each class, and what to test with them.
pub(super) struct Implementations {
    pub config: Config,
    pub focus: Vec<ClassId>,
    /// What a report calls this choice, if it must be told apart from others.
    pub title: Option<String>,
}

impl SelectionFlags {
    /// The choices of implementations that have something to test. There is at least one.
    pub(super) fn implementations(
        &self,
        project: &Project,
        spec: &Spec,
        focus: &[ClassId],
        parent: Option<ClassId>,
        subtypes: Subtypes,
    ) -> Result<Vec<Implementations>, InputErrors> {
        if let Some(name) = &self.implementation {
            return Ok(vec![self.named_implementation(name, project, spec, focus)?]);
        }

        let mut choices = vec![first_implementations(project, spec, focus, parent)];
        for (class_name, config) in project.config.alternatives() {
            let Some(class) = spec.class_named(class_name) else { continue };
            let mut affected = vec![class];
            if parent.is_none() && retests_clients(project, spec, class, &config, subtypes)? {
                affected.extend(clients(project, spec, class));
            }
            choices.push(Implementations {
                focus: focus.iter().copied().filter(|class| affected.contains(class)).collect(),
                title: Some(title(spec, &config, class)),
                config,
            });
        }
        choices.retain(|choice| !choice.focus.is_empty());

        match (&mut choices[..], parent) {
            ([], Some(parent)) => return Err(no_child(spec, parent).into()),
            ([], None) => {
                let config = project.config.clone();
                choices.push(Implementations { config, focus: Vec::new(), title: None });
            }
            // A lone choice needs no title, unless it is another implementation of the parent.
            ([only], _) if parent.is_none_or(|parent| !only.focus.contains(&parent)) => {
                only.title = None;
            }
            _ => {}
        }
        Ok(choices)
    }

    fn named_implementation(
        &self,
        name: &str,
        project: &Project,
        spec: &Spec,
        focus: &[ClassId],
    ) -> Result<Implementations, Diagnostic> {
        let Some((class, config)) = project.implementing(spec, name) else {
            let listed = || project.config.implementations();
            let message = format!("{CONFIG} lists no implementation `{name}`");
            let help = format!("it has {}", listing(listed()));
            return Err(bad_input(message, help).suggest(name, listed()));
        };
        let focus = if self.focus.is_empty() { vec![class] } else { focus.to_vec() };
        Ok(Implementations { config, focus, title: None })
    }
}

fn first_implementations(
    project: &Project,
    spec: &Spec,
    focus: &[ClassId],
    parent: Option<ClassId>,
) -> Implementations {
    let config = project.config.clone();
    // The parent's first implementation is the one that has been tested already.
    let focus: Vec<ClassId> =
        focus.iter().copied().filter(|&class| Some(class) != parent).collect();
    let titles: Vec<String> = focus.iter().map(|&class| title(spec, &config, class)).collect();
    Implementations { config, focus, title: Some(titles.join(", ")) }
}

/// The name of a class, with its implementation if it has several.
fn title(spec: &Spec, config: &Config, class: ClassId) -> String {
    match config.class(spec, class) {
        Some(bound) if !bound.alternatives.is_empty() => {
            format!("{} as {}", bound.name.value, bound.implementation.value)
        }
        _ => spec.classes[class].name.clone(),
    }
}

/// Are the clients of a class to be tested again with the implementation that `config` gives it?
fn retests_clients(
    project: &Project,
    spec: &Spec,
    class: ClassId,
    config: &Config,
    subtypes: Subtypes,
) -> Result<bool, InputErrors> {
    Ok(match subtypes {
        Subtypes::One => false,
        Subtypes::All => true,
        Subtypes::Changed => {
            let model = project.model(spec)?;
            let diff = code_diff::diff(project, &model, class, (class, config), &mut Vec::new());
            diff.changes_inherited()
        }
    })
}

/// The classes that depend on a class, and whose tests create objects of it.
fn clients(project: &Project, spec: &Spec, class: ClassId) -> Vec<ClassId> {
    let scope = project.config.offer(spec);
    let mut dependents = firewall(spec)(class);
    dependents
        .retain(|&dependent| Participants::of(spec, dependent, &scope).for_class(class).is_some());
    dependents
}

fn no_child(spec: &Spec, parent: ClassId) -> Diagnostic {
    let name = &spec.classes[parent].name;
    let message = format!("no class to test inherits from `{name}`, or is a subtype of it");
    bad_input(message, "name the child with `--focus`")
}

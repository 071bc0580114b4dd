//! Which implementations a command takes, where a class is bound to several.

use pertinent_analysis::{Participants, firewall};
use pertinent_binding::Config;
use pertinent_session::Refusal;
use pertinent_session::code;
use pertinent_session::project::{CONFIG, Project};
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::listing;

use super::{Flags, invalid};

/// A binding with one implementation of each class, the classes to test in it, and its title.
type Choice = (Config, Vec<ClassId>, Option<String>);

impl Flags {
    /// The choices that have something to test: the first implementation of every class, then each further one.
    pub(super) fn bindings(
        &self,
        project: &Project,
        spec: &Spec,
        focus: &[ClassId],
        parent: Option<ClassId>,
        subtypes: &str,
    ) -> Result<Vec<Choice>, Refusal> {
        let config = &project.config;
        let title = |config: &Config, class: ClassId| match config.class(spec, class) {
            Some(own) if !own.alternatives.is_empty() => {
                format!("{} as {}", own.name.value, own.implementation.value)
            }
            _ => spec.classes[class].name.clone(),
        };
        if let Some(name) = &self.implementation {
            let (class, chosen) = project.implementing(spec, name).ok_or_else(|| {
                let help = format!("it has {}", listing(config.implementations()));
                invalid(None, format!("{CONFIG} lists no implementation `{name}`"), help)
                    .suggest(name, config.implementations())
            })?;
            let focus = if self.focus.is_empty() { vec![class] } else { focus.to_vec() };
            return Ok(vec![(chosen, focus, None)]);
        }
        let heirs: Vec<ClassId> =
            focus.iter().copied().filter(|&class| Some(class) != parent).collect();
        let first = heirs.iter().map(|&class| title(config, class)).collect::<Vec<_>>().join(", ");
        let mut bindings = vec![(config.clone(), heirs, Some(first))];
        for (name, other) in config.alternatives() {
            let Some(class) = spec.class_named(name) else { continue };
            let is_substituted = parent.is_none()
                && match subtypes {
                    "changed" => code::diff(
                        project,
                        &project.model(spec)?,
                        class,
                        (class, &other),
                        &mut Vec::new(),
                    )
                    .changes_inherited(),
                    _ => subtypes == "all",
                };
            let mut clients = if is_substituted { firewall(spec)(class) } else { Vec::new() };
            clients.retain(|&own| {
                Participants::of(spec, own, &config.offer(spec)).part(class).is_some()
            });
            let focus = focus
                .iter()
                .copied()
                .filter(|own| *own == class || clients.contains(own))
                .collect();
            let title = Some(title(&other, class));
            bindings.push((other, focus, title));
        }
        bindings.retain(|(_, focus, _)| !focus.is_empty());
        match (&mut bindings[..], parent) {
            ([], Some(parent)) => {
                let message = format!(
                    "no class to test inherits from `{}`, or is a subtype of it",
                    spec.classes[parent].name
                );
                Err(invalid(None, message, "name the child with `--focus`").into())
            }
            ([], None) => Ok(vec![(config.clone(), Vec::new(), None)]),
            ([(_, focus, title)], _) if parent.is_none_or(|parent| !focus.contains(&parent)) => {
                *title = None;
                Ok(bindings)
            }
            _ => Ok(bindings),
        }
    }
}

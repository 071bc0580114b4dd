//! The source of the bound program, and the side of a Diff that is read from it.

use std::time::Duration;

use pertinent_analysis::{Change, Diff, can_refuse, is_subtype, least_tokens};
use pertinent_binding::{Binding, BoundMethod, Config, titles};
use pertinent_drive::Program;
use pertinent_languages::{find_toolchain, matching, support};
use pertinent_program::{self as program, Codebase};
use pertinent_select::check_claim;
use pertinent_semantics::Model;
use pertinent_spec::{Claim, ClassId, MethodId};
use pertinent_syntax::{Code, Diagnostic};

use crate::files::is_our_file;
use crate::project::Project;

pub fn codebase(program: &Program, libraries: &[std::path::PathBuf]) -> Option<Codebase> {
    let codebase = Codebase::read(
        support(program.binding.language).parser?,
        program.folder(),
        &program.roots(),
        libraries,
    );
    Some(codebase.ignoring_outputs(is_our_file))
}

/// The Diff of the specifications. A `Subtype` claim is relied on unless it is refuted or cannot be tested.
fn of_specifications(
    model: &Model,
    parent: ClassId,
    child: ClassId,
    warnings: &mut Vec<Diagnostic>,
) -> Diff {
    let spec = model.spec;
    let written = spec
        .claims
        .iter()
        .find(|own| own.subtype == child)
        .map_or(spec.classes[child].span, |own| own.span);
    let checked = is_subtype(spec, child, parent)
        .then(|| check_claim(model, Claim { subtype: child, supertype: parent, span: written }));
    // Other exceptions are no reason for doubt here, since Diff compares the refusals in any case.
    let doubted = checked
        .as_ref()
        .filter(|checked| checked.compared.is_none() || checked.difference().is_some());
    let doubt = doubted.and_then(|checked| checked.diagnostic(spec));
    let holds = checked.is_some() && doubt.is_none();
    warnings.extend(doubt.map(|doubt| {
        doubt.recoded(Code::Uncompared).help("the two classes are compared by their axioms")
    }));
    Diff::between(spec, parent, child, holds)
}

/// The Diff from a class as the project binds it, to one as `config` does.
pub fn diff(
    project: &Project,
    model: &Model,
    parent: ClassId,
    (child, config): (ClassId, &Config),
    warnings: &mut Vec<Diagnostic>,
) -> Diff {
    let (spec, mut diff) = (model.spec, of_specifications(model, parent, child, warnings));
    for own in diff.methods.iter_mut().filter(|own| own.interface == Change::Kept) {
        let bounds = |method: MethodId| {
            (0..spec.methods[method].parameters.len())
                .map(move |at| model.parameter_range(method, at))
        };
        if own.parent.zip(own.child).is_some_and(|(old, new)| bounds(old).ne(bounds(new))) {
            own.interface = Change::Modified("has other bounds under [values]".to_owned());
        }
    }
    let is_real = |config: &Config, class| config.class(spec, class).is_some_and(|own| !own.stub);
    let unbound = [(&project.config, parent), (config, child)]
        .into_iter()
        .find(|&(config, class)| !is_real(config, class));
    let mut start = |config, class| {
        let target = project
            .config
            .target
            .as_ref()
            .filter(|target| support(target.language).parser.is_some());
        let target = target.ok_or_else(|| {
            let parsed = matching(|support| support.parser.is_some());
            format!("only {} source is read", titles(parsed, "and"))
        })?;
        Program::start(
            model,
            config,
            target,
            find_toolchain,
            &project.folder,
            &[class],
            Duration::ZERO,
        )
        .map_err(|errors| {
            warnings.extend(errors.into_iter().map(|error| error.recoded(Code::Unusable)));
            "the program could not be loaded".to_owned()
        })
    };
    let read = match unbound {
        Some((_, class)) if !spec.classes[class].concrete => {
            Err(format!("`{}` is abstract", spec.classes[class].name))
        }
        Some((_, class)) => Err(format!("`{}` is not bound to code", spec.classes[class].name)),
        None => start(&project.config, parent).and_then(|old| Ok((old, start(config, child)?))),
    };
    match read {
        Ok((old, new)) => {
            let code =
                codebase(&new, &new.surroundings().map(|own| own.libraries).unwrap_or_default());
            code.iter()
                .for_each(|code| compare(model, code, [&old.binding, &new.binding], &mut diff));
        }
        Err(why) => {
            for own in &mut diff.methods {
                own.fields = own.fields.take().filter(|_| !is_real(config, child));
                if own.interface != Change::Added && own.interface != Change::Removed {
                    own.implementation = Change::Modified(format!("not known: {why}"));
                }
            }
        }
    }
    diff
}

/// Is a call made and judged alike for both classes?
fn is_bound_alike(
    [old, new]: [&BoundMethod; 2],
    sources: [&str; 2],
    can_refuse: impl Fn(u64) -> bool,
) -> bool {
    let given = new.results.iter().enumerate().map(|(at, result)| u64::from(!result) << at).sum();
    let refuses_alike = old.exceptions.iter().all(|name| new.exceptions.contains(name))
        && old.sentinels == new.sentinels;
    sources[0] == sources[1] && (refuses_alike || !can_refuse(given))
}

fn compare(model: &Model, code: &Codebase, [old, new]: [&Binding; 2], diff: &mut Diff) {
    let [parent, child] = [old, new].map(|binding| binding.classes[0].implementation.as_str());
    let fixtures = |binding: &Binding| {
        binding.before.iter().map(|own| own.template.to_string()).collect::<Vec<_>>()
    };
    let set_up =
        (fixtures(old) != fixtures(new)).then(|| "its tests have another set-up".to_owned());
    let call = |binding: &Binding, method: MethodId| {
        binding.methods.get(&method).map(|own| own.template.to_string())
    };
    // A driver may spell a call with its class's name.
    let written = |binding: &Binding, own: &BoundMethod| {
        binding.definitions[own.definition].value.source.clone()
    };
    let least = least_tokens(model.spec);
    let is_alike = |theirs, ours| {
        let both = old.methods.get(&theirs).zip(new.methods.get(&ours));
        both.is_none_or(|(one, other)| {
            is_bound_alike([one, other], [&written(old, one), &written(new, other)], |given| {
                can_refuse(model, &least, ours, given)
            })
        })
    };
    // Other arguments to the same constructor change whatever it sets.
    let mut restart = set_up;
    for own in &mut diff.creations {
        let [theirs, ours] = [(old, own.parent), (new, own.child)].map(|(binding, method)| {
            binding.methods.get(&method).map(|own| written(binding, own)).unwrap_or_default()
        });
        own.is_rewritten =
            !is_alike(own.parent, own.child) || code.changed_state(parent, child, &ours).is_some();
        if !ours.starts_with(theirs.trim_end_matches(')')) {
            restart.get_or_insert(format!(
                "its object is created by `{ours}`, and the parent's by `{theirs}`"
            ));
        }
    }
    for own in &mut diff.methods {
        let ours = own.child.and_then(|method| call(new, method));
        own.fields = ours.as_ref().map_or(own.fields.take(), |call| code.fields(child, call));
        let Some((theirs, method)) = own.parent.zip(own.child) else { continue };
        let Some(ours) = ours.or_else(|| call(old, theirs)) else {
            own.implementation =
                Change::Modified("not known: with no axioms, it is not bound".to_owned());
            continue;
        };
        own.unsettled = restart.clone().or_else(|| code.changed_state(parent, child, &ours));
        own.implementation = match code.change(parent, child, &ours) {
            program::Change::Modified(why) => Change::Modified(why),
            program::Change::Removed => Change::Removed,
            _ if !is_alike(theirs, method) => Change::Modified("it is bound otherwise".to_owned()),
            program::Change::Kept => Change::Kept,
            program::Change::Added => {
                diff.untested.get_or_insert(format!("`{parent}` has no code for `{}`", own.name));
                Change::Added
            }
        };
    }
}

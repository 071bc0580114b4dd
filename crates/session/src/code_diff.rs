//! Completes a `Diff`, which says for each method of a child class whether it is kept, modified,
//! added or removed, compared with its parent.
//!
//! The crate `analysis` compares the two specifications. This module adds what the binding and the
//! source code say. Wherever the code cannot be read, a method counts as modified, so that it is
//! tested again.

use std::path::PathBuf;
use std::time::Duration;

use pertinent_analysis::{Change, Diff, MethodDiff, can_refuse, is_subtype, least_tokens};
use pertinent_binding::{Binding, BoundMethod, Config, titles};
use pertinent_drive::Program;
use pertinent_languages::{find_toolchain, matching, support};
use pertinent_program::{self as program, Codebase};
use pertinent_select::check_claim;
use pertinent_semantics::Model;
use pertinent_spec::{ClassId, MethodId, Spec, SubtypeClaim};
use pertinent_syntax::{Code, Diagnostic};

use crate::files::is_our_file;
use crate::project::Project;

/// The source of a bound program, if its language is one whose source is read.
pub fn codebase(program: &Program, libraries: &[PathBuf]) -> Option<Codebase> {
    let language = support(program.binding.language).parser?;
    let codebase = Codebase::read(language, program.folder(), &program.roots(), libraries);
    Some(codebase.ignoring_outputs(is_our_file))
}

/// The Diff from `parent` as the project binds it, to `child` as `child_config` binds it.
pub fn diff(
    project: &Project,
    model: &Model,
    parent: ClassId,
    (child, child_config): (ClassId, &Config),
    warnings: &mut Vec<Diagnostic>,
) -> Diff {
    let is_subtype = is_reliable_subtype(model, parent, child, warnings);
    let mut diff = Diff::between(model.spec, parent, child, is_subtype);
    mark_changed_bounds(model, &mut diff);

    match start_both(project, model, &diff, child_config, warnings) {
        Ok((parent_program, child_program)) => {
            let libraries = child_program.surroundings().map(|found| found.libraries);
            if let Some(code) = codebase(&child_program, &libraries.unwrap_or_default()) {
                let comparison = CodeComparison {
                    model,
                    code: &code,
                    parent: BoundCode(&parent_program.binding),
                    child: BoundCode(&child_program.binding),
                };
                comparison.add_to(&mut diff);
            }
        }
        Err(reason) => {
            let child_has_code = has_code(model.spec, child_config, child);
            for method in &mut diff.methods {
                // The places of the specification stand in for fields only if there is no code.
                if child_has_code {
                    method.fields = None;
                }
                if method.interface != Change::Added && method.interface != Change::Removed {
                    method.implementation = Change::Modified(format!("not known: {reason}"));
                }
            }
        }
    }
    diff
}

/// Does the specification claim that the child is a subtype? The claim is relied on unless it is
/// refuted or cannot be tested, which gives a warning.
fn is_reliable_subtype(
    model: &Model,
    parent: ClassId,
    child: ClassId,
    warnings: &mut Vec<Diagnostic>,
) -> bool {
    let spec = model.spec;
    if !is_subtype(spec, child, parent) {
        return false;
    }
    let written = spec.claims.iter().find(|claim| claim.subtype == child);
    let span = written.map_or(spec.classes[child].span, |claim| claim.span);
    let checked = check_claim(model, SubtypeClaim { subtype: child, supertype: parent, span });

    // Other exceptions are no reason for doubt here, since a Diff compares refusals in any case.
    let is_in_doubt = checked.compared.is_none() || checked.difference().is_some();
    if is_in_doubt && let Some(doubt) = checked.diagnostic(spec) {
        let warning = doubt.recoded(Code::Uncompared);
        warnings.push(warning.help("the two classes are compared by their axioms"));
        return false;
    }
    true
}

/// Marks a method as modified if `[values]` gives its parameters other bounds than the parent's.
fn mark_changed_bounds(model: &Model, diff: &mut Diff) {
    let bounds = |method: MethodId| {
        let positions = 0..model.spec.methods[method].parameters.len();
        positions.map(move |position| model.parameter_range(method, position))
    };
    for method in &mut diff.methods {
        if method.interface == Change::Kept
            && let (Some(in_parent), Some(in_child)) = (method.parent, method.child)
            && bounds(in_parent).ne(bounds(in_child))
        {
            method.interface = Change::Modified("has other bounds under [values]".to_owned());
        }
    }
}

fn has_code(spec: &Spec, config: &Config, class: ClassId) -> bool {
    config.class(spec, class).is_some_and(|bound| !bound.stub)
}

/// Binds the programs of the parent and the child. The error says why their code cannot be
/// compared.
fn start_both<'a>(
    project: &'a Project,
    model: &Model,
    diff: &Diff,
    child_config: &Config,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Program<'a>, Program<'a>), String> {
    for (config, class) in [(&project.config, diff.parent), (child_config, diff.child)] {
        if !has_code(model.spec, config, class) {
            let class = &model.spec.classes[class];
            let problem = if class.concrete { "is not bound to code" } else { "is abstract" };
            return Err(format!("`{}` {problem}", class.name));
        }
    }

    let target = match &project.config.target {
        Some(target) if support(target.language).parser.is_some() => target,
        _ => {
            let parsed = matching(|support| support.parser.is_some());
            return Err(format!("only {} source is read", titles(parsed, "and")));
        }
    };
    let mut start = |config: &Config, class: ClassId| {
        // No method is called, so no time is needed for one.
        let call_timeout = Duration::ZERO;
        let folder = &project.folder;
        Program::start(model, config, target, find_toolchain, folder, &[class], call_timeout)
            .map_err(|errors| {
                warnings.extend(errors.into_iter().map(|error| error.recoded(Code::Unusable)));
                "the program could not be loaded".to_owned()
            })
    };
    Ok((start(&project.config, diff.parent)?, start(child_config, diff.child)?))
}

/// The binding of one class.
#[derive(Clone, Copy)]
struct BoundCode<'a>(&'a Binding);

impl<'a> BoundCode<'a> {
    /// The name of the class in the program.
    fn implementation(self) -> &'a str {
        &self.0.classes[0].implementation
    }

    fn set_up(self) -> Vec<String> {
        self.0.before.iter().map(|statement| statement.template.to_string()).collect()
    }

    fn method(self, method: MethodId) -> Option<&'a BoundMethod> {
        self.0.methods.get(&method)
    }

    /// The call for a method, as a driver may have respelt it with the name of its class.
    fn call(self, method: MethodId) -> Option<String> {
        Some(self.method(method)?.template.to_string())
    }

    /// The call for a method as the binding gave it, which is the same for any class.
    fn written_call(self, method: MethodId) -> &'a str {
        match self.method(method) {
            Some(bound) => &self.0.definitions[bound.definition].value.source,
            None => "",
        }
    }
}

struct CodeComparison<'a> {
    model: &'a Model<'a>,
    code: &'a Codebase,
    parent: BoundCode<'a>,
    child: BoundCode<'a>,
}

impl CodeComparison<'_> {
    fn add_to(&self, diff: &mut Diff) {
        let other_start = self.why_objects_start_otherwise(diff);
        for creation in &mut diff.creations {
            let call = self.child.written_call(creation.child);
            creation.is_rewritten = !self.is_bound_alike(creation.parent, creation.child)
                || self.changed_state(call).is_some();
        }

        for method in &mut diff.methods {
            self.compare_method(method, other_start.as_ref());
            let is_new_code = method.parent.is_some() && method.implementation == Change::Added;
            if is_new_code && method.child.is_some() && diff.untested.is_none() {
                let parent = self.parent.implementation();
                diff.untested = Some(format!("`{parent}` has no code for `{}`", method.name));
            }
        }
    }

    /// The reason, if there is one, that any field of the child's objects may start with another
    /// value than in the parent's tests.
    fn why_objects_start_otherwise(&self, diff: &Diff) -> Option<String> {
        if self.parent.set_up() != self.child.set_up() {
            return Some("its tests have another set-up".to_owned());
        }
        for creation in &diff.creations {
            let in_parent = self.parent.written_call(creation.parent);
            let in_child = self.child.written_call(creation.child);
            // Other arguments to the same constructor change whatever it sets. Further ones do not.
            if !in_child.starts_with(in_parent.trim_end_matches(')')) {
                return Some(format!(
                    "its object is created by `{in_child}`, and the parent's by `{in_parent}`"
                ));
            }
        }
        None
    }

    fn compare_method(&self, method: &mut MethodDiff, other_start: Option<&String>) {
        let child_call = method.child.and_then(|in_child| self.child.call(in_child));
        if let Some(call) = &child_call {
            method.fields = self.code.fields(self.child.implementation(), call);
        }

        let (Some(in_parent), Some(in_child)) = (method.parent, method.child) else { return };
        let Some(call) = child_call.or_else(|| self.parent.call(in_parent)) else {
            method.implementation =
                Change::Modified("not known: with no axioms, it is not bound".to_owned());
            return;
        };

        method.why_code_starts_otherwise =
            other_start.cloned().or_else(|| self.changed_state(&call));
        let change =
            self.code.change(self.parent.implementation(), self.child.implementation(), &call);
        method.implementation = match change {
            program::CodeChange::Modified(reason) => Change::Modified(reason),
            program::CodeChange::Removed => Change::Removed,
            _ if !self.is_bound_alike(in_parent, in_child) => {
                Change::Modified("it is bound otherwise".to_owned())
            }
            program::CodeChange::Kept => Change::Kept,
            program::CodeChange::Added => Change::Added,
        };
    }

    /// The reason, if there is one, that a call may find the child's fields in other states.
    fn changed_state(&self, call: &str) -> Option<String> {
        self.code.changed_state(self.parent.implementation(), self.child.implementation(), call)
    }

    /// Is a method called and judged in the same way for both classes?
    fn is_bound_alike(&self, in_parent: MethodId, in_child: MethodId) -> bool {
        let (Some(old), Some(new)) = (self.parent.method(in_parent), self.child.method(in_child))
        else {
            return true;
        };
        if self.parent.written_call(in_parent) != self.child.written_call(in_child) {
            return false;
        }
        let refuses_alike = old.exceptions.iter().all(|name| new.exceptions.contains(name))
            && old.sentinels == new.sentinels;
        if refuses_alike {
            return true;
        }

        // How a method refuses does not matter if it never does.
        let mut input_bits = 0u64;
        for (position, &is_result) in new.results.iter().enumerate() {
            if !is_result {
                input_bits |= 1 << position;
            }
        }
        !can_refuse(self.model, &least_tokens(self.model.spec), in_child, input_bits)
    }
}

//! Generates whole source files: the driver's binary, and the trials for the compiler.
//!
//! The driver has two functions, which its runtime calls. `__test` runs one test: the set-up, a
//! loop that performs each requested call, and the tear-down. That is all one function, so that
//! calls can use the variables of the set-up. `__natives` describes the types of every call.
//!
//! The type of a class's objects is inferred from the first call that creates one, its *defining
//! creation*. So those calls always come first.

use pertinent_binding::protocol::DefinitionRole;
use pertinent_drive::toolchain::compiled::{
    CompilerTrial, DriverPlan, GeneratedSource, LineOrigin, Snippet,
};

use super::shapes::objects_of;
use super::snippet::{description, performing_closure, statements};
use crate::rust::dialect::{imports, short_name};

/// An expression for an empty store of a class's objects, which lasts as long as its block.
const NEW_OBJECTS: &str = "&Default::default()";

/// A file with a function for each trial, so that an error in one hides no error in another.
pub(super) fn trial_source(plan: &DriverPlan, trials: &[&CompilerTrial]) -> GeneratedSource {
    let mut source = preamble(plan);
    for (index, trial) in trials.iter().enumerate() {
        let origin = LineOrigin::Trial(index);
        source.add_boilerplate(format!("fn __trial{index}(__session: &mut __::Session) {{"));
        match trial {
            CompilerTrial::Call(snippet) => add_call_trial(&mut source, plan, snippet, &origin),
            CompilerTrial::Member { enumeration, name } => {
                let enumeration = short_name(&plan.binding, enumeration);
                source.add(&origin, format!("_ = {enumeration}::r#{name};"));
            }
            // Rust has no types of exception to look for.
            CompilerTrial::Exception(_) => {}
        }
        source.add_boilerplate("}");
    }
    source.add_boilerplate("fn main() {}");
    source
}

fn add_call_trial(
    source: &mut GeneratedSource,
    plan: &DriverPlan,
    snippet: &Snippet,
    origin: &LineOrigin,
) {
    add_setup(source, plan);
    // If the type of a class cannot be inferred, the call on trial is what has failed to settle it.
    add_object_stores(source, plan, NEW_OBJECTS, |_| origin.clone());

    let perform = |snippet| format!("__session.perform({});", performing_closure(plan, snippet));
    let needed = plan.creations_needed_by(snippet);
    for creation in plan.defining_snippets().take(needed) {
        source.add(&LineOrigin::Premise, perform(creation));
    }
    source.add(origin, perform(snippet));

    // The remaining classes have no part in this trial, but must have some type, so they get `()`.
    for class in plan.defining_snippets().skip(needed).map(|creation| creation.class) {
        if class != snippet.class && plan.binding.classes[class].type_name.is_none() {
            source.add_boilerplate(format!("{}.tie(&__::Got::new(Some(())));", objects_of(class)));
        }
    }
}

pub(super) fn driver_source(plan: &DriverPlan) -> GeneratedSource {
    let calls: Vec<usize> =
        plan.defining_creations.iter().copied().chain(plan.ordinary_calls()).collect();
    let mut source = preamble(plan);
    add_test_function(&mut source, plan, &calls);
    add_natives_function(&mut source, plan, &calls);
    source.add_boilerplate("fn main() { __::serve(__natives, __test) }");
    source
}

/// Adds `__test`, which can perform the definitions at the positions in `calls`.
fn add_test_function(source: &mut GeneratedSource, plan: &DriverPlan, calls: &[usize]) {
    source.add_boilerplate("fn __test(__session: &mut __::Session) {");
    add_setup(source, plan);

    // The objects are in an inner block, so that they are dropped before the tear-down.
    source.add_boilerplate("{");
    add_object_stores(source, plan, NEW_OBJECTS, LineOrigin::Class);
    source.add_boilerplate("loop { match __session.next_definition() {");
    for &position in calls {
        let closure = performing_closure(plan, &plan.snippets[position]);
        let arm = format!("Some({position}) => __session.perform({closure}),");
        source.add(&LineOrigin::Definition(position), arm);
    }
    // The set-up has run by the time that it is requested, so it only needs its answer.
    for (position, _) in plan.with_role(DefinitionRole::Setup) {
        source.add_boilerplate(format!("Some({position}) => __session.end(),"));
    }
    source.add_boilerplate("_ => break,\n} }\n}");

    for (position, teardown) in plan.with_role(DefinitionRole::Teardown).rev() {
        let statements = statements(plan, teardown);
        let text = format!(
            "if __session.next_definition() == Some({position}) \
             {{ __session.begin({position}); {statements} __session.end(); }}"
        );
        source.add(&LineOrigin::Definition(position), text);
    }
    source.add_boilerplate("}\n");
}

/// Adds `__natives`, which describes the definitions at the positions in `calls`.
fn add_natives_function(source: &mut GeneratedSource, plan: &DriverPlan, calls: &[usize]) {
    let count = plan.snippets.len();
    source.add_boilerplate("fn __natives() -> Vec<__::Outcome> {");
    source.add_boilerplate(format!(
        "let mut __all: Vec<_> = (0..{count}).map(|_| Ok(__::Json::Null)).collect();"
    ));
    add_object_stores(source, plan, "__::Objects::leaked()", LineOrigin::Class);
    for &position in calls {
        let description = description(plan, &plan.snippets[position]);
        source
            .add(&LineOrigin::Definition(position), format!("__all[{position}] = {description};"));
    }
    source.add_boilerplate("__all\n}\n");
}

fn preamble(plan: &DriverPlan) -> GeneratedSource {
    let mut source = GeneratedSource::default();
    source.add_boilerplate("#![allow(warnings)]");
    source.add_boilerplate("use pertinent_driver::{self as __, fallbacks::*};");
    for import in imports(&plan.binding) {
        source.add(&LineOrigin::Import(import.needed_by), import.line);
    }
    source
}

fn add_setup(source: &mut GeneratedSource, plan: &DriverPlan) {
    for (position, setup) in plan.with_role(DefinitionRole::Setup) {
        let text = format!("__session.begin({position}); {}", statements(plan, setup));
        source.add(&LineOrigin::Definition(position), text);
    }
}

/// Declares the store for the objects of each class, with the expression `new_store` as its value.
fn add_object_stores(
    source: &mut GeneratedSource,
    plan: &DriverPlan,
    new_store: &str,
    origin_for_class: impl Fn(usize) -> LineOrigin,
) {
    for (class, bound) in plan.binding.classes.iter().enumerate() {
        let objects = objects_of(class);
        let declaration =
            match bound.type_name.clone().or_else(|| plan.type_without_creation(class)) {
                // `recognise` depends on the type, so with no type yet it waits for the creation.
                Some(name) => {
                    format!(
                        "let {objects}: &__::Objects<{name}> = {new_store}; {objects}.recognise();"
                    )
                }
                None => format!("let {objects}: &__::Objects<_> = {new_store};"),
            };
        source.add(&origin_for_class(class), declaration);
    }
}

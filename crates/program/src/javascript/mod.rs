//! All that is particular to JavaScript, for ES modules and CommonJS.
//!
//! `module` and `class` read a file into the model, and `uses` reads what code does with its
//! object. `packages` finds files as Node does, and `imports` finds the classes in them. The other
//! files serve one analysis each. Data flow is not followed, so there are no anomalies or probes.
//!
//! Blind spots: classes that are made inside functions, and constructor functions with prototypes,
//! are not read as classes.

mod class;
mod fingerprint;
mod imports;
mod module;
mod mutation;
mod packages;
mod syntax;
mod uses;

use crate::frontend::{AccessHooks, FoundFile, Frontend, NodeKinds, ObjectModel};
use crate::hierarchy::Linearisation;
use crate::names::among;

/// Carries JavaScript's implementations of the crate's traits.
struct JavaScript;

pub static FRONTEND: Frontend = Frontend {
    grammar: || tree_sitter_javascript::LANGUAGE.into(),
    extensions: "js mjs cjs jsx",
    is_scaffolding,
    read_module: module::read,
    read_call: uses::read_call,
    read_locals: class::read_locals,
    imports: |_, _| Box::new(JavaScript),
    kinds: NodeKinds {
        assignment: "assignment_expression",
        member_access: "member_expression",
        member_name_field: "property",
        argument_list: "arguments",
        non_positional_argument: "spread_element",
        throw: "throw_statement",
        handler: "catch_clause",
    },
    syntax: &JavaScript,
    objects: ObjectModel {
        linearisation: Linearisation::ClassesFirst,
        members_are_declared: false,
        has_overloads: false,
        has_implicit_this: false,
        has_explicit_self: false,
        has_dynamic_super: false,
        inherits_constructors: true,
        constructor_method: None,
        construction_members: "",
        universal_members: "toString valueOf",
        inert_bases: "Object",
        hooks: AccessHooks::NONE,
    },
    fingerprints: &JavaScript,
    mutation: &JavaScript,
    data_flow: None,
};

fn is_scaffolding(file: &FoundFile) -> bool {
    let name = file.name();
    if [".test.", ".spec.", ".config."].iter().any(|mark| name.contains(mark)) {
        return true;
    }
    file.folders().any(|(folder, name)| {
        // A folder of the program may have one of the last names, but not at the top of a package.
        let is_at_top = || file.start.join(folder).with_file_name("package.json").exists();
        among("test tests __tests__", &name) || (among("build dist coverage", &name) && is_at_top())
    })
}

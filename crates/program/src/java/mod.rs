//! All that is particular to Java.
//!
//! `module` reads a file into the model, `variables` reads declarations of variables, and `uses`
//! reads what code does with its object. `imports` finds classes. The other files serve one
//! analysis each.
//!
//! Blind spot: the types of expressions are not worked out, so the overloads that take the same
//! number of arguments are not told apart.

mod anomalies;
mod fingerprint;
mod flow;
mod imports;
mod module;
mod mutation;
mod probes;
mod syntax;
mod uses;
mod variables;

use std::path::Path;

use crate::frontend::{AccessHooks, DataFlow, FoundFile, Frontend, NodeKinds, ObjectModel};
use crate::hierarchy::Linearisation;
use crate::names::among;

const BUILD_FILES: [&str; 3] = ["pom.xml", "build.gradle", "build.gradle.kts"];

/// Carries Java's implementations of the crate's traits.
struct Java;

pub static FRONTEND: Frontend = Frontend {
    grammar: || tree_sitter_java::LANGUAGE.into(),
    extensions: "java",
    is_scaffolding,
    read_module: module::read,
    read_call: uses::read_call,
    read_locals: variables::read_locals,
    imports: |_, _| Box::<imports::JavaImports>::default(),
    kinds: NodeKinds {
        assignment: "assignment_expression",
        member_access: "field_access",
        member_name_field: "field",
        argument_list: "argument_list",
        non_positional_argument: "",
        throw: "throw_statement",
        handler: "catch_clause",
    },
    syntax: &Java,
    objects: ObjectModel {
        linearisation: Linearisation::ClassesFirst,
        members_are_declared: true,
        has_overloads: true,
        has_implicit_this: true,
        has_explicit_self: false,
        has_dynamic_super: false,
        inherits_constructors: false,
        constructor_method: None,
        construction_members: "",
        universal_members: "equals hashCode toString",
        inert_bases: "Object Serializable Cloneable Comparable AutoCloseable Closeable",
        hooks: AccessHooks::NONE,
    },
    fingerprints: &Java,
    mutation: &Java,
    data_flow: Some(DataFlow { flow: &Java, anomalies: &Java, add_probes: probes::add }),
};

fn is_scaffolding(file: &FoundFile) -> bool {
    let imports_test_library = |line: &str| {
        line.starts_with("import ") && (line.contains("org.junit.") || line.contains("org.testng."))
    };
    if file.source.lines().any(imports_test_library) {
        return true;
    }

    // A package may be called `build` or `target` too, but then it has no build file beside it.
    let is_beside_build_file = |folder: &Path| {
        BUILD_FILES.iter().any(|name| file.start.join(folder).with_file_name(name).exists())
    };
    file.folders().any(|(folder, name)| {
        folder.ends_with("src/test")
            || (among("target build", &name) && is_beside_build_file(folder))
    })
}

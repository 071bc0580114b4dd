//! All that is particular to Python.
//!
//! `module`, `class` and `function` read a file into the model, and `uses` reads what code does
//! with its object. `imports` finds modules. The other files serve one analysis each.
//!
//! Blind spots: classes that are made inside functions, and descriptors, which are taken for plain
//! class attributes.

mod anomalies;
mod class;
mod dataclass;
mod fingerprint;
mod flow;
mod function;
mod imports;
mod module;
mod mutation;
mod probes;
mod special_methods;
mod syntax;
mod uses;

use crate::frontend::{AccessHooks, DataFlow, FoundFile, Frontend, NodeKinds, ObjectModel};
use crate::hierarchy::Linearisation;
use crate::names::among;

/// Carries Python's implementations of the crate's traits.
struct Python;

pub static FRONTEND: Frontend = Frontend {
    grammar: || tree_sitter_python::LANGUAGE.into(),
    extensions: "py",
    is_scaffolding,
    read_module: module::read,
    read_call: uses::read_call,
    read_locals: function::read_locals,
    imports: |roots, libraries| Box::new(imports::PythonImports::new(roots, libraries)),
    kinds: NodeKinds {
        assignment: "assignment",
        member_access: "attribute",
        member_name_field: "attribute",
        argument_list: "argument_list",
        non_positional_argument: "keyword_argument list_splat dictionary_splat",
        throw: "raise_statement",
        handler: "except_clause except_group_clause",
    },
    syntax: &Python,
    objects: ObjectModel {
        linearisation: Linearisation::C3,
        members_are_declared: false,
        has_overloads: false,
        has_implicit_this: false,
        has_explicit_self: true,
        has_dynamic_super: true,
        inherits_constructors: true,
        constructor_method: Some("__init__"),
        construction_members: "__init__ __new__",
        universal_members: "__eq__ __ne__ __hash__ __str__ __repr__ __format__ __bool__",
        inert_bases: "object ABC Generic Protocol",
        hooks: AccessHooks {
            on_write: &["__setattr__", "__delattr__"],
            on_read: &["__getattribute__"],
            on_missing_read: &["__getattribute__", "__getattr__"],
        },
    },
    fingerprints: &Python,
    mutation: &Python,
    data_flow: Some(DataFlow { flow: &Python, anomalies: &Python, add_probes: probes::add }),
};

fn is_scaffolding(file: &FoundFile) -> bool {
    let name = file.name();
    if name.starts_with("test_")
        || name.ends_with("_test.py")
        || among("conftest.py setup.py tests.py noxfile.py", &name)
    {
        return true;
    }
    file.folders().any(|(folder, name)| {
        // A package of the program may have one of the last two names.
        let is_package = || file.start.join(folder).join("__init__.py").exists();
        among("test tests", &name) || (among("build docs", &name) && !is_package())
    })
}

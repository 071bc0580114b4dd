//! Rust, built with Cargo, with tests exported for `cargo test`.

mod dialect;
mod exporter;
mod toolchain;

use pertinent_binding::{Conventions, Language};
use pertinent_drive::toolchain::compiled::CompiledToolchain;
use pertinent_report::export::Framework;
use serde_json::Value as Json;

use crate::Support;

pub(crate) static SUPPORT: Support = Support {
    language: Language(&CONVENTIONS),
    find_toolchain: |target, project| {
        let compiler = toolchain::Cargo::find(target, project)?;
        Ok(Box::new(CompiledToolchain::new(compiler, target, project)))
    },
    frameworks: &[Framework { name: "rust", write: exporter::write }],
    can_be_explored: false,
    parser: None,
    mutation: None,
};

static CONVENTIONS: Conventions = Conventions {
    name: "rust",
    aliases: &[],
    title: "Rust",
    dialect: &dialect::Rust,
    prefers_camel_case: false,
    has_stubs: false,
    takes_dependencies: true,
    takes_command: false,
    equality_call: None,
    equal_hashes_call: None,
    every_call_has_value: false,
    nothing: || Json::Null,
    example_exception: "ValueError",
    in_place_probe: None,
};

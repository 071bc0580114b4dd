//! C++, with tests exported for GoogleTest.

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
        let compiler = toolchain::CppCompiler::find(target, project)?;
        Ok(Box::new(CompiledToolchain::new(compiler, target, project)))
    },
    frameworks: &[Framework { name: "gtest", write: exporter::write }],
    can_be_explored: false,
    parser: None,
    mutation: None,
};

static CONVENTIONS: Conventions = Conventions {
    name: "cpp",
    aliases: &["c++"],
    title: "C++",
    dialect: &dialect::Cpp,
    prefers_camel_case: false,
    has_stubs: false,
    takes_dependencies: false,
    takes_command: false,
    equality_call: None,
    equal_hashes_call: None,
    every_call_has_value: false,
    nothing: || Json::Null,
    example_exception: "ValueError",
    in_place_probe: None,
};

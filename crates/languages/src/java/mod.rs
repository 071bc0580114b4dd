//! Java, with tests exported for JUnit.

mod dialect;
mod exporter;
mod toolchain;

use pertinent_binding::{Conventions, Language};
use pertinent_report::export::Framework;
use serde_json::Value as Json;

use crate::{MutationSupport, Support};

pub(crate) static SUPPORT: Support = Support {
    language: Language(&CONVENTIONS),
    find_toolchain: |target, project| {
        Ok(Box::new(toolchain::JavaToolchain::build(target, project)?))
    },
    frameworks: &[Framework { name: "junit", write: exporter::write }],
    can_be_explored: true,
    parser: Some(pertinent_program::SourceLanguage::Java),
    mutation: Some(MutationSupport {
        extension: "java",
        package_marker: None,
        source_folders: &[],
        libraries_are_source: false,
        loads_files_on_demand: false,
        broken_source: "broken\n",
        loads_probe_runtime_from_disk: false,
        prepare_test_command: None,
        build_advice: Some(
            "if it needs libraries, list them in pertinent.toml, \
             or give both `--build` and `--command`",
        ),
    }),
};

static CONVENTIONS: Conventions = Conventions {
    name: "java",
    aliases: &[],
    title: "Java",
    dialect: &dialect::Java,
    prefers_camel_case: true,
    has_stubs: true,
    takes_dependencies: true,
    takes_command: false,
    equality_call: Some("$self.equals($1)"),
    equal_hashes_call: Some("$self.hashCode() == $1.hashCode()"),
    every_call_has_value: false,
    nothing: || Json::Null,
    example_exception: "ValueError",
    in_place_probe: None,
};

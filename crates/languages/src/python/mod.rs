//! Python, with tests exported for pytest.

mod dialect;
mod exporter;
mod toolchain;

use pertinent_binding::{Conventions, Language};
use pertinent_report::export::Framework;
use serde_json::Value as Json;

pub(crate) use toolchain::take_crash_stack;

use crate::{MutationSupport, Support};

pub(crate) static SUPPORT: Support = Support {
    language: Language(&CONVENTIONS),
    find_toolchain: |target, project| {
        Ok(Box::new(toolchain::PythonToolchain::find(target, project)?))
    },
    frameworks: &[Framework { name: "pytest", write: exporter::write }],
    can_be_explored: true,
    parser: Some(pertinent_program::SourceLanguage::Python),
    mutation: Some(MutationSupport {
        extension: "py",
        package_marker: Some("__init__.py"),
        source_folders: &["src"],
        libraries_are_source: true,
        loads_files_on_demand: true,
        broken_source: "raise SystemExit(1)\n",
        loads_probe_runtime_from_disk: true,
        prepare_test_command: Some(toolchain::prepare_test_command),
        build_advice: None,
    }),
};

pub(crate) static CONVENTIONS: Conventions = Conventions {
    name: "python",
    aliases: &["python3"],
    title: "Python",
    dialect: &dialect::Python,
    prefers_camel_case: false,
    has_stubs: true,
    takes_dependencies: false,
    takes_command: false,
    equality_call: Some("$self == $1"),
    equal_hashes_call: Some("hash($self) == hash($1)"),
    every_call_has_value: true,
    nothing: || Json::Null,
    example_exception: "ValueError",
    in_place_probe: Some(IN_PLACE_PROBE),
};

/// Gives `None` if the result `r` cannot be the new value of `old`. A number or a text cannot be
/// the new value of an object. Plain data cannot be the new value of an instance of a class,
/// unless the data holds such an instance.
const IN_PLACE_PROBE: &str = "lambda r, old, scalar=(int, float, str), \
    data=(tuple, list, dict, set, frozenset): \
    None if not isinstance(old, scalar) and (isinstance(r, scalar) \
    or type(r) in data and not isinstance(old, data) \
    and not any(isinstance(held, type(old)) for held in r)) else r";

//! JavaScript on Node.js, with tests exported for Node's built-in test runner.

mod dialect;
mod exporter;
mod toolchain;

use pertinent_binding::{Conventions, Language, protocol};
use pertinent_report::export::Framework;

use crate::Support;

pub(crate) static SUPPORT: Support = Support {
    language: Language(&CONVENTIONS),
    find_toolchain: |target, project| {
        Ok(Box::new(toolchain::NodeToolchain::find(target, project)?))
    },
    frameworks: &[Framework { name: "node", write: exporter::write }],
    can_be_explored: true,
    parser: Some(pertinent_program::SourceLanguage::JavaScript),
    mutation: None,
};

static CONVENTIONS: Conventions = Conventions {
    name: "node",
    aliases: &["javascript", "js", "nodejs"],
    title: "JavaScript",
    dialect: &dialect::Node,
    prefers_camel_case: true,
    has_stubs: true,
    takes_dependencies: false,
    takes_command: false,
    equality_call: Some("$self.equals($1)"),
    equal_hashes_call: None,
    every_call_has_value: true,
    nothing: protocol::undefined,
    example_exception: "RangeError",
    in_place_probe: Some(IN_PLACE_PROBE),
};

/// Gives `undefined` if the result `r` cannot be the new value of `old`. A primitive cannot be the
/// new value of an object. Plain data cannot be the new value of an instance of a class, unless
/// the data holds such an instance.
const IN_PLACE_PROBE: &str = "(r, old, \
    isData = (value) => [Object, Array].includes(value.constructor)) => \
    r !== null && Object(old) === old && (Object(r) !== r || (isData(r) && !isData(old) \
    && !Object.values(r).some((held) => held?.constructor === old.constructor))) ? undefined : r";

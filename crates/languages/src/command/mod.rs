//! Any language for which the user has written a driver, which `command` under `[target]` starts.
//!
//! Nothing is known of that language, so reports spell its values as Python does.

mod toolchain;

use pertinent_binding::{Conventions, Language};
use serde_json::Value as Json;

use crate::{Support, python};

pub(crate) static SUPPORT: Support = Support {
    language: Language(&CONVENTIONS),
    find_toolchain: |target, project| {
        Ok(Box::new(toolchain::CommandToolchain::new(target, project)))
    },
    frameworks: &[],
    can_be_explored: false,
    parser: None,
    mutation: None,
};

static CONVENTIONS: Conventions = Conventions {
    name: "command",
    aliases: &[],
    title: "a driver of your own",
    dialect: python::CONVENTIONS.dialect,
    prefers_camel_case: false,
    has_stubs: true,
    takes_dependencies: false,
    takes_command: true,
    equality_call: None,
    equal_hashes_call: None,
    every_call_has_value: true,
    nothing: || Json::Null,
    example_exception: "ValueError",
    in_place_probe: None,
};

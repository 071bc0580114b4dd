//! Keeps `docs/output.schema.json` in step with the types that the JSON is derived from.

use std::fs;

use pertinent_report::with_derived_definitions;
use serde_json::Value as Json;

use crate::runner::{is_updating, project_root};

#[test]
fn the_schema_is_that_of_the_types() {
    let path = project_root().join("docs/output.schema.json");
    let stored: Json = serde_json::from_str(&fs::read_to_string(&path).unwrap()).unwrap();
    let fresh = with_derived_definitions(stored.clone());

    if is_updating() {
        fs::write(&path, format!("{fresh:#}\n")).unwrap();
    } else {
        assert!(
            stored == fresh,
            "docs/output.schema.json is stale; write it again with \
             `UPDATE_EXPECT=1 cargo test --test transcripts schema`"
        );
    }
}

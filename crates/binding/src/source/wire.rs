//! Shows a result that has the right shape but is no value of its sort, such as a negative natural.
//!
//! No value of the specification stands for such a result, so no dialect can spell it. It is shown
//! from the driver's JSON, in a notation that belongs to no language.

use pertinent_spec::SortRole;
use serde_json::Value as Json;

use super::text::separated;
use crate::{Binding, Crossing};

impl Binding {
    /// The text of a result, from the JSON that a driver has sent for it.
    pub fn show_wire(&self, crossing: &Crossing, wire: &Json) -> String {
        let show_parts = |array: &Json| -> Vec<String> {
            // A collection has one crossing for all of its items, so the crossings repeat.
            let parts = crossing.parts().iter().cycle().zip(elements(array));
            parts.map(|(part, element)| self.show_wire(part, element)).collect()
        };
        match (crossing, wire) {
            (Crossing::Integer { .. } | Crossing::Decimal { .. }, Json::String(digits)) => {
                digits.clone()
            }
            (Crossing::Wrapper(_, inner), _) => self.show_wire(inner, wire),
            (Crossing::Option { .. }, _) => {
                show_parts(wire).pop().unwrap_or_else(|| self.dialect().sentinel(&Json::Null))
            }
            (Crossing::Record { .. }, _) => format!("({})", show_parts(wire).join(", ")),
            (Crossing::Collection { role: SortRole::Map, .. }, _) => {
                format!("{{{}}}", separated(elements(wire), |entry| show_parts(entry).join(": ")))
            }
            (Crossing::Collection { .. }, _) => format!("[{}]", show_parts(wire).join(", ")),
            (_, Json::Array(_) | Json::Object(_)) => wire.to_string(),
            _ => self.dialect().sentinel(wire),
        }
    }
}

/// The elements of an array. Any other JSON has none.
fn elements(json: &Json) -> &[Json] {
    match json {
        Json::Array(elements) => elements,
        _ => &[],
    }
}

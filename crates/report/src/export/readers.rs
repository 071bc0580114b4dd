//! What the files for Rust and C++ share. A test there compares plain values, so a result of any other type first goes
//! through a reader, which is written once for all the results of its kind.

use pertinent_binding::source::text::snake_case;

use super::{Step, copies};

#[derive(Default)]
pub struct Readers {
    /// The name and the source of each.
    pub all: Vec<(String, String)>,
    /// The source of the latest call.
    call: String,
}

impl Readers {
    pub fn follow(&mut self, step: &Step) {
        if let Step::Keep { value: call, .. } | Step::Expect { actual: call, .. } = step
            && let Some(method) = call.method
        {
            self.call = method.template.to_string();
        }
    }

    /// The name of the reader that has this source. A new one is named after the member that the latest call calls.
    pub fn name(&mut self, source: String) -> String {
        if let Some((name, _)) = self.all.iter().find(|(_, own)| *own == source) {
            return name.clone();
        }
        let member = self
            .call
            .split_once("$self")
            .map_or("", |(_, rest)| rest.trim_start_matches(['.', '-', '>']));
        let member = member.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
        let stem = format!(
            "{}_result",
            snake_case(
                member.filter(|own| own.starts_with(char::is_alphabetic)).unwrap_or("plain")
            )
        );
        let mut names =
            std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}{count}")));
        let name =
            names.find(|name| self.all.iter().all(|(other, _)| other != name)).unwrap_or_default();
        self.all.push((name.clone(), source));
        name
    }
}

/// The helpers that some source needs, each after a blank line.
pub fn helpers(all: &str, source: &str, tolerance: f64) -> String {
    let all = all.replace(" = 0.0;", &format!(" = {tolerance:e};"));
    copies::needed(&all, 0, source).iter().map(|own| format!("\n{own}\n")).collect()
}

/// A number as the helper `digits_of` leaves it.
pub fn trimmed(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}

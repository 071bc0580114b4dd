//! Checks the patterns of a purpose against the labels of a system, before any search is made.

use pertinent_purpose::{Pattern, Purpose};
use pertinent_syntax::{Code, Diagnostic, listing};
use rustc_hash::FxHashSet;

use crate::labels::gate;
use crate::synthesis::Synthesiser;
use crate::system::System;

impl Synthesiser<'_> {
    /// Refuses a pattern that no label could ever match, and warns of each pattern that none of
    /// this system's labels does.
    pub fn review(
        &self,
        purpose: &Purpose,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let mut reviewed = FxHashSet::default();
        for pattern in &purpose.patterns {
            pattern.check_for_labels()?;
            let is_new = reviewed.insert(written(pattern));
            if is_new && !self.system.visible().any(|label| pattern.matches_label(label)) {
                warnings.push(unknown_label(self.system, pattern));
            }
        }
        Ok(())
    }
}

/// The name and the arguments of a pattern, as a message shows them.
fn written(pattern: &Pattern) -> String {
    let name = &pattern.event.name.text;
    let Some(arguments) = &pattern.event.arguments else { return name.to_string() };
    let arguments: Vec<&str> = arguments.iter().map(|argument| &*argument.text).collect();
    format!("{name}({})", arguments.join(", "))
}

/// The warning for a pattern that matches no visible label, with a guess at what was meant.
fn unknown_label(system: &System, pattern: &Pattern) -> Diagnostic {
    let written = written(pattern);
    let message = format!("the specification has no label `{written}`");
    let warning = Diagnostic::new(Code::UnknownLabel, pattern.event.span, message);

    if system.labels.iter().any(|label| pattern.matches_label(&label.text)) {
        return warning
            .help("it is an internal action, which no test can see; `--internal` lists those");
    }

    // These differ from the pattern only in their marks or their values.
    let name = without_marks(&pattern.event.name.text);
    let namesakes: Vec<&str> =
        system.visible().filter(|label| without_marks(gate(label)) == name).collect();
    match namesakes[..] {
        [] => warning
            .help(format!("its labels are {}", listing(system.visible())))
            .suggest(&written, system.visible().flat_map(|label| [label, gate(label)])),
        [only] => warning.help(format!("did you mean `{only}`?")),
        _ => warning.help(format!("it has {}", listing(namesakes))),
    }
}

fn without_marks(text: &str) -> &str {
    text.trim_matches(['?', '!'])
}

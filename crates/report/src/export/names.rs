//! Names for exported tests, from what each was selected for.

use pertinent_binding::source::text::snake_case;
use pertinent_oracle::Rehearsed;
use pertinent_semantics::Test;
use pertinent_spec::{MethodKind, Spec};
use pertinent_syntax::suite::Annotation;
use rustc_hash::FxHashSet;

const LONGEST: usize = 90;

/// Longer symbols first.
const WORDS: [(&str, &str); 15] = [
    (" with its left side one below its right", " just below"),
    (" with its left side one above its right", " just above"),
    (" with both sides equal", " on the boundary"),
    (": only ", " when only "),
    (": ", " with "),
    (">=", " at least "),
    ("<=", " at most "),
    ("!=", " is not "),
    (">", " over "),
    ("<", " under "),
    ("=", " is "),
    ("+", " plus "),
    (" -", " minus "),
    ("*", " times "),
    ("&", " and "),
];

/// What a run of a test checks, on one line.
pub(super) fn about(spec: &Spec, test: &Test, run: &[Rehearsed]) -> String {
    let noted = [Annotation::as_goal, Annotation::as_subdomain, Annotation::as_purpose]
        .into_iter()
        .find_map(|text_of| test.annotations().iter().find_map(text_of));
    let text = noted
        .map(str::to_owned)
        .or_else(|| Some(test.instance()?.text(spec)))
        .unwrap_or_else(|| {
            let methods = run.iter().map(|made| &spec.methods[made.call.method]);
            let mut names: Vec<&str> = Vec::new();
            for method in methods.filter(|method| method.kind != MethodKind::Creation) {
                names.extend(
                    (!names.contains(&method.name.as_str())).then_some(method.name.as_str()),
                );
            }
            names.truncate(4);
            let ending = if run.last().is_some_and(|made| made.results.is_none()) {
                ", the last refused"
            } else {
                ""
            };
            format!(
                "sequence of {} calls with {}{ending}",
                run.len(),
                if names.is_empty() { "creation".to_owned() } else { names.join(", ") }
            )
        });
    one_line(&text)
}

pub(super) fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_control() || c.is_whitespace())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}

/// An identifier that is not yet `taken`, however its words are joined.
pub(super) fn name(about: &str, class: &str, taken: &mut FxHashSet<String>) -> String {
    let about = about.strip_prefix(class).and_then(|rest| rest.strip_prefix('.')).unwrap_or(about);
    let spelt = snake_case(
        &WORDS.iter().fold(about.to_owned(), |text, (symbol, word)| text.replace(symbol, word)),
    );
    let mut stem = String::new();
    for word in spelt.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if stem.len() + word.len() < LONGEST {
            stem.extend([if stem.is_empty() { "" } else { "_" }, word]);
        }
    }
    if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) || !stem.contains('_') {
        stem = format!("case_{stem}").trim_end_matches('_').to_owned();
    }
    let mut names =
        std::iter::once(stem.clone()).chain((2..).map(|count| format!("{stem}_{count}")));
    names.find(|name| taken.insert(name.replace('_', ""))).unwrap_or_default()
}

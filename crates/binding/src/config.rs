//! `pertinent.toml` as it was written. `docs/binding.md` describes the file for users.
//!
//! Reading needs no specification. Every name and piece of source keeps its place in the file, so
//! that a later error can point at it. An unknown key is an error, and all errors are reported at
//! once. Each submodule has one table of the file, with the code that reads it.

mod classes;
mod names;
mod offer;
mod plans;
mod reactive;
mod reader;
mod target;
mod values;

use pertinent_spec::{ClassId, MethodId, Spec};
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub use classes::{CallConfig, ClassConfig, RefusalSignal};
pub use plans::{PlanConfig, SUBTYPES, SYNTHESES};
pub use reactive::ReactiveConfig;
use reader::ConfigReader;
pub use target::TargetConfig;
pub use values::ValueConfig;

use crate::{Access, Language};

/// A value with the place where the user wrote it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

/// The whole of `pertinent.toml`, and two settings that a command may add.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The files and folders of the specification, if they are listed.
    pub spec: Option<Vec<Located<String>>>,
    pub target: Option<TargetConfig>,
    /// The tables `[bind.Class]`, in written order.
    pub bind: Vec<ClassConfig>,
    /// The entries of `[values]`, in written order.
    pub values: Vec<ValueConfig>,
    pub plans: Vec<PlanConfig>,
    pub reactive: ReactiveConfig,
    pub access: Access,
    /// This is found by running the program, and is not in the file.
    pub in_place: InPlace,
    /// Tests pass objects of every subtype, so a compiler must be asked about each subtype. This
    /// comes from the plan in use, and is not in the file.
    pub all_subtypes: bool,
}

/// Which operations of a data type change an argument in place, and return nothing.
#[derive(Clone, Debug, Default)]
pub struct InPlace {
    /// The methods of the operations that are known to do so.
    pub known: Vec<MethodId>,
    /// More are being looked for, so the driver is to report each call that returns nothing.
    pub is_being_probed: bool,
}

impl Config {
    /// Reads a `pertinent.toml` that may name any of `languages`. Examples in messages use the
    /// first language.
    pub fn parse(
        sources: &Sources,
        file: FileId,
        languages: Vec<Language>,
    ) -> Result<Config, Vec<Diagnostic>> {
        let root = DeTable::parse(sources.text(file))
            .map_err(|error| vec![syntax_error(sources, file, &error)])?;
        let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));
        let mut reader = ConfigReader::new(file);
        let [spec, target, bind, values, plans, reactive] =
            reader.keys(&root, ["spec", "target", "bind", "values", "plans", "reactive"]);

        let mut config = Config {
            spec: spec.map(|paths| reader.strings(paths)),
            target: target.and_then(|table| reader.target(table, &languages)),
            bind: reader.each_entry(bind, ConfigReader::class),
            values: reader.each_entry(values, ConfigReader::value),
            plans: reader.each_entry(plans, ConfigReader::plan),
            reactive: reactive.map(|table| reader.reactive(table)).unwrap_or_default(),
            ..Config::default()
        };
        config.access.writes = std::mem::take(&mut reader.writes);
        if target.is_some() {
            config.access.table = Some("target");
        } else if reactive.is_some() {
            config.access.table = Some("reactive");
        }

        // A `[target]` that lacks its language has had an error already.
        if let Some(class) = config.bind.first()
            && target.is_none_or(target::has_only_writes)
        {
            let help = format!("add `[target]` with `language = \"{}\"`", languages[0].name);
            reader.error(class.name.span, "a binding needs a target", help);
        }
        reader.finish().map(|()| config)
    }

    /// The table `[bind.Class]` for a class.
    pub fn class(&self, spec: &Spec, class: ClassId) -> Option<&ClassConfig> {
        self.bind.iter().find(|table| table.name.value == spec.classes[class].name)
    }
}

/// The error for a file that is not TOML.
fn syntax_error(sources: &Sources, file: FileId, error: &toml::de::Error) -> Diagnostic {
    let text = sources.text(file);
    let range = error.span().unwrap_or(0..0);
    // The parser's offsets may lie inside a character, or past the end.
    let range = text.floor_char_boundary(range.start)..text.floor_char_boundary(range.end);
    let span = Span::new(file, range);
    let help = advice_for_line(sources.slice(sources.lines_of(span)));
    Diagnostic::new(Code::Config, span, error.message().trim()).help(help)
}

/// Guesses why a line is not TOML. Text that was pasted from a document is a common cause.
fn advice_for_line(line: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’', '„']) {
        "this line has typographic quotes; TOML needs plain ones, \" or '"
    } else if line.contains(['−', '–', '—']) {
        "this line has a typographic dash; TOML needs a plain `-`"
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{202f}', '\u{feff}']) {
        "this line has a no-break or invisible space; type it again"
    } else if line.contains('\0') {
        "the file may be UTF-16 with no byte order mark; save it as UTF-8"
    } else if line.contains(char::REPLACEMENT_CHARACTER) {
        "the file is not valid UTF-8; save it as UTF-8"
    } else if line.contains('\\') {
        "a backslash starts an escape; write paths with `/`"
    } else {
        "each line is `key = \"value\"`, `key = [\"value\"]` or a `[table]`"
    }
}

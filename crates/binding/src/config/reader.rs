//! Reads the plain values of `pertinent.toml`: tables, strings, numbers and flags.
//!
//! A value of the wrong type is recorded as an error and then counts as absent. So reading always
//! goes on to the end, and reports all that is wrong with the file.

use std::path::PathBuf;

use pertinent_spec::decimal;
use pertinent_syntax::{Code, Diagnostic, FileId, Span, closest, listing};
use toml::Spanned;
use toml::de::DeValue;

use super::Located;

/// A value in the file, with its place.
pub(super) type TomlValue<'t> = Spanned<DeValue<'t>>;

pub(super) struct ConfigReader {
    file: FileId,
    errors: Vec<Diagnostic>,
    /// The keys that were suggested in place of unknown ones, in the table that was read last.
    suggested_keys: Vec<String>,
    /// The entries of `writes` so far. Both `[target]` and `[reactive]` take that key.
    pub(super) writes: Vec<PathBuf>,
}

/// The elements of an array. Any other value counts as an array of one.
pub(super) fn elements<'v, 't>(value: &'v TomlValue<'t>) -> Vec<&'v TomlValue<'t>> {
    match value.get_ref().as_array() {
        Some(array) => array.iter().collect(),
        None => vec![value],
    }
}

pub(super) fn is_table(value: &TomlValue) -> bool {
    value.get_ref().as_table().is_some()
}

impl ConfigReader {
    pub(super) fn new(file: FileId) -> Self {
        ConfigReader { file, errors: Vec::new(), suggested_keys: Vec::new(), writes: Vec::new() }
    }

    /// The errors in the order of their places, if there were any.
    pub(super) fn finish(mut self) -> Result<(), Vec<Diagnostic>> {
        self.errors.sort_by_key(|error| error.span);
        if self.errors.is_empty() { Ok(()) } else { Err(self.errors) }
    }

    pub(super) fn span<T>(&self, value: &Spanned<T>) -> Span {
        Span::new(self.file, value.span())
    }

    pub(super) fn error(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.report(Diagnostic::new(Code::Config, span, message).help(help));
    }

    pub(super) fn report(&mut self, error: Diagnostic) {
        self.errors.push(error);
    }

    /// Passes on what `value` was converted to. If the conversion failed, this records an error
    /// that says what was `wanted`, with an `example`.
    pub(super) fn expect<T>(
        &mut self,
        value: &TomlValue,
        converted: Option<T>,
        wanted: &str,
        example: &str,
    ) -> Option<T> {
        if converted.is_none() {
            let message = format!("expected {wanted}, found {}", value.get_ref().type_str());
            self.error(self.span(value), message, format!("write it as in `{example}`"));
        }
        converted
    }

    /// The keys and values of a table, in written order.
    pub(super) fn entries<'v, 't>(
        &mut self,
        table: &'v TomlValue<'t>,
    ) -> Vec<(Located<String>, &'v TomlValue<'t>)> {
        let converted = table.get_ref().as_table();
        let Some(table) = self.expect(table, converted, "a table", "{ key = \"value\" }") else {
            return Vec::new();
        };
        let mut entries = Vec::new();
        for (key, value) in table {
            entries
                .push((Located { value: key.get_ref().to_string(), span: self.span(key) }, value));
        }
        entries.sort_by_key(|(key, _)| key.span);
        entries
    }

    /// Reads each entry of a table whose keys the user chooses. The table may be absent.
    pub(super) fn each_entry<T>(
        &mut self,
        table: Option<&TomlValue>,
        mut read: impl FnMut(&mut Self, Located<String>, &TomlValue) -> T,
    ) -> Vec<T> {
        let Some(table) = table else { return Vec::new() };
        self.entries(table).into_iter().map(|(key, value)| read(self, key, value)).collect()
    }

    /// The value of each of the `known` keys in a table. Any other key is an error.
    pub(super) fn keys<'v, 't, const N: usize>(
        &mut self,
        table: &'v TomlValue<'t>,
        known: [&str; N],
    ) -> [Option<&'v TomlValue<'t>>; N] {
        let mut values = [None; N];
        self.suggested_keys.clear();
        for (Located { value: key, span }, value) in self.entries(table) {
            if let Some(position) = known.iter().position(|&name| name == key) {
                values[position] = Some(value);
                continue;
            }
            let error = Diagnostic::new(Code::Config, span, format!("unknown key `{key}`"))
                .help(format!("the keys here are {}", listing(known)));
            self.report(error.suggest(&key, known));
            self.suggested_keys.extend(closest(&key, known));
        }
        values
    }

    /// Records that the table which was read last lacks a key.
    pub(super) fn missing(&mut self, table: Span, key: &str, example: &str) {
        // If the key is only misspelt, that error is enough.
        if !self.suggested_keys.iter().any(|suggested| suggested == key) {
            let help = format!("add `{key} = \"{example}\"`");
            self.error(table, format!("`{key}` is missing"), help);
        }
    }

    pub(super) fn string(&mut self, value: &TomlValue) -> Option<Located<String>> {
        let span = self.span(value);
        let text = self.expect(value, value.get_ref().as_str(), "a string", "\"text\"")?;
        if text.contains(char::REPLACEMENT_CHARACTER) {
            let help = "the file is in another encoding; save it as UTF-8";
            self.error(span, "this is not valid UTF-8", help);
        }
        Some(Located { value: text.to_owned(), span })
    }

    pub(super) fn optional_string(&mut self, value: Option<&TomlValue>) -> Option<Located<String>> {
        self.string(value?)
    }

    /// An array of strings, or a single string.
    pub(super) fn strings(&mut self, value: &TomlValue) -> Vec<Located<String>> {
        elements(value).into_iter().filter_map(|element| self.string(element)).collect()
    }

    /// As [`ConfigReader::strings`], where an absent key means none.
    pub(super) fn strings_or_none(&mut self, value: Option<&TomlValue>) -> Vec<Located<String>> {
        value.map(|value| self.strings(value)).unwrap_or_default()
    }

    /// As [`ConfigReader::strings`], without their places.
    pub(super) fn bare_strings(&mut self, value: &TomlValue) -> Vec<String> {
        self.strings(value).into_iter().map(|string| string.value).collect()
    }

    /// A whole number. It may be in quotes, since TOML itself promises only 64 bits.
    pub(super) fn integer(&mut self, value: &TomlValue) -> Option<i128> {
        let number = match value.get_ref() {
            DeValue::Integer(integer) => {
                i128::from_str_radix(integer.as_str(), integer.radix()).ok()
            }
            DeValue::String(text) => text.parse().ok(),
            _ => None,
        };
        self.expect(value, number, "a whole number", "100")
    }

    /// A number that may have a fraction. It stays text, so that no digit is lost to rounding.
    pub(super) fn numeral(&mut self, value: &TomlValue) -> Option<Located<String>> {
        let text = match value.get_ref() {
            DeValue::Integer(_) => Some(self.integer(value)?.to_string()),
            DeValue::Float(float) => Some(float.as_str().to_owned()),
            DeValue::String(text) => Some(text.to_string()),
            _ => None,
        };
        let numeral = text.filter(|text| decimal::parse(text, 0).is_some());
        let numeral = self.expect(value, numeral, "a number", "100")?;
        Some(Located { value: numeral, span: self.span(value) })
    }

    pub(super) fn flag(&mut self, value: Option<&TomlValue>) -> Option<bool> {
        let value = value?;
        self.expect(value, value.get_ref().as_bool(), "a boolean", "false")
    }

    /// Reads a key `writes`, which lists the real files and folders that the program may change.
    pub(super) fn add_writes(&mut self, paths: Option<&TomlValue>) {
        for Located { value: path, span } in self.strings_or_none(paths) {
            if path.trim().is_empty() || path.contains(['*', '$', '\0']) {
                self.error(
                    span,
                    "an entry of `writes` is a path, with no pattern or variable",
                    "name each file or folder in full; \
                     a folder stands for all that it holds, and `~` for your home",
                );
            }
            self.writes.push(path.into());
        }
    }
}

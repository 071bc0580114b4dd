//! The table `[target]` of `pertinent.toml`: the program's language, and where to find its code.

use pertinent_syntax::{Code, Diagnostic, Span, listing};

use super::Located;
use super::reader::{ConfigReader, TomlValue, is_table};
use crate::{Language, titles};

/// The program under test, and the tools that run it.
#[derive(Clone, Debug)]
pub struct TargetConfig {
    pub language: Language,
    /// Where the language is named.
    pub span: Span,
    /// The folders to load code from, relative to the project's folder.
    pub path: Vec<Located<String>>,
    /// The modules that every call can name.
    pub imports: Vec<Located<String>>,
    /// The libraries for the toolchain to fetch, each with its version.
    pub dependencies: Vec<Located<String>>,
    /// The interpreter or compiler, if it is not the usual one.
    pub executable: Option<Located<String>>,
    /// For a driver that the user has written: the program to start, and then its arguments.
    pub command: Vec<Located<String>>,
}

/// Does a `[target]` have `writes` and no other key? Such a table needs no language, since it also
/// serves a reactive program and the user's test command.
pub(super) fn has_only_writes(table: &TomlValue) -> bool {
    table.get_ref().as_table().is_some_and(|keys| keys.len() == 1 && keys.contains_key("writes"))
}

impl ConfigReader {
    /// Reads `[target]`. Gives `None` unless it names one of `languages`.
    pub(super) fn target(
        &mut self,
        table: &TomlValue,
        languages: &[Language],
    ) -> Option<TargetConfig> {
        let [language, path, imports, dependencies, executable, command, writes] = self.keys(
            table,
            ["language", "path", "imports", "dependencies", "executable", "command", "writes"],
        );
        self.add_writes(writes);
        if has_only_writes(table) {
            return None;
        }
        let Some(language) = language else {
            self.missing(self.span(table), "language", languages[0].name);
            return None;
        };

        let span = self.span(language);
        let target = TargetConfig {
            language: self.language(language, languages)?,
            span,
            path: match path {
                Some(folders) => self.strings(folders),
                None => vec![Located { value: ".".to_owned(), span }],
            },
            imports: self.strings_or_none(imports),
            dependencies: dependencies.map(|list| self.dependencies(list)).unwrap_or_default(),
            executable: self.optional_string(executable),
            command: self.strings_or_none(command),
        };
        self.check_keys_suit_language(&target, languages);
        Some(target)
    }

    fn language(&mut self, value: &TomlValue, languages: &[Language]) -> Option<Language> {
        let Located { value: name, span } = self.string(value)?;
        let language = languages.iter().copied().find(|language| language.is_called(&name));
        if language.is_none() {
            let known: Vec<&str> = languages.iter().map(|language| language.name).collect();
            let message = format!("there is no driver for `{name}`");
            let error = Diagnostic::new(Code::Config, span, message)
                .help(format!("the languages are {}", listing(&known)));
            self.report(error.suggest(&name, known));
        }
        language
    }

    fn check_keys_suit_language(&mut self, target: &TargetConfig, languages: &[Language]) {
        if let Some(dependency) = target.dependencies.first()
            && !target.language.takes_dependencies
        {
            let takers = languages.iter().copied().filter(|language| language.takes_dependencies);
            self.error(
                dependency.span,
                format!("only {} take `dependencies`", titles(takers, "and")),
                "install them with the language's own package manager",
            );
        }
        match target.command.first() {
            None if target.language.takes_command => self.error(
                target.span,
                "`command` is missing",
                "add `command = [\"./driver\", \"argument\"]`",
            ),
            Some(program) if !target.language.takes_command => self.error(
                program.span,
                "`command` needs `language = \"command\"`",
                "to name a tool, use `executable`",
            ),
            _ => {}
        }
    }

    /// Reads a list of names with their versions, or a table of versions by name.
    fn dependencies(&mut self, value: &TomlValue) -> Vec<Located<String>> {
        if !is_table(value) {
            return self.strings(value);
        }
        let mut dependencies = Vec::new();
        for (Located { value: name, span }, version) in self.entries(value) {
            let Some(version) = self.string(version) else { continue };
            // A list has either `group:artifact:version` or `name@version`.
            let separator = if name.contains(':') { ':' } else { '@' };
            dependencies
                .push(Located { value: format!("{name}{separator}{}", version.value), span });
        }
        dependencies
    }
}

//! Collects the problems of a specification, without echoes and without floods.
//!
//! An *echo* is an error that only follows from an earlier one. When a declaration is in error, its
//! name is *poisoned*, and later errors about that name are dropped. When a module lacks a parent
//! or a parameter it is *damaged*, and all its later errors are dropped. Either may hide a real
//! error until the first is corrected.

use pertinent_syntax::limits::ERRORS;
use pertinent_syntax::{Code, Diagnostic, Name, Span, lex, phrase};
use rustc_hash::FxHashMap;

use super::ModuleOrigin;
use crate::{ModuleId, Spec, library};

/// How many further uses of an unknown name its one error points out. A few show that it recurs,
/// and more would bury the next error.
const REPEATS: usize = 3;

impl Spec {
    /// Records a problem in a module, unless it may be an echo.
    pub(super) fn report(&mut self, module: ModuleId, mut diagnostic: Diagnostic) {
        let is_echo = diagnostic.code == Code::UnknownName
            && diagnostic.span.is_some_and(|span| self.is_poisoned(span));
        if is_echo || self.scope(module).damaged || self.names.given_up {
            return;
        }

        if diagnostic.is_error() {
            self.names.errors += 1;
        }
        if self.names.errors > ERRORS
            && let Some(span) = diagnostic.span
        {
            let message = format!("checking stops here, at the limit of {ERRORS} errors");
            self.give_up(span, message, "correct those, and check again");
            return;
        }

        // The library has no errors, unless the project replaces a module that it rests on.
        if self.scope(module).origin == ModuleOrigin::Library
            && let Some(&replacement) =
                library::SHARED.iter().find_map(|name| self.names.project.get(*name))
        {
            let replacement = self.names.sources[replacement].ast.span;
            diagnostic = diagnostic
                .related(replacement, "the library uses this module in place of its own")
                .help("declare what the library needs there, or give that module another name");
        }
        self.names.diagnostics.push(diagnostic);
    }

    /// Whether the text of a span is a name whose declaration was in error.
    fn is_poisoned(&self, span: Span) -> bool {
        self.names.poisoned.contains(self.sources.slice(span))
    }

    /// The value, or `None` with the problem reported.
    pub(super) fn reported<T>(
        &mut self,
        module: ModuleId,
        result: Result<T, Diagnostic>,
    ) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(diagnostic) => {
                self.report(module, diagnostic);
                None
            }
        }
    }

    /// Reports an error in the declaration of a name, and poisons the name.
    pub(super) fn report_and_poison(&mut self, module: ModuleId, name: &Name, error: Diagnostic) {
        self.report(module, error);
        self.names.poisoned.insert(name.text.clone());
    }

    /// Reports an error in a clause, unless the clause mentions a poisoned name. An unknown name
    /// that is not poisoned is reported even so.
    pub(super) fn report_in_clause(&mut self, module: ModuleId, clause: Span, error: Diagnostic) {
        let is_about_new_name = error.code == Code::UnknownName
            && error.span.is_some_and(|span| !self.is_poisoned(span));
        if is_about_new_name || !self.mentions_poisoned_name(clause) {
            self.report(module, error);
        }
    }

    fn mentions_poisoned_name(&self, clause: Span) -> bool {
        let poisoned = &self.names.poisoned;
        if poisoned.is_empty() {
            return false;
        }
        // A name may be several tokens, as `get-balance` is, or one symbol.
        let tokens = lex(&self.sources, clause, &mut Vec::new());
        phrase::names_in(&tokens).any(|name| poisoned.contains(&name.text))
            || tokens.iter().any(|token| poisoned.contains(&token.text))
    }

    /// Reports that the specification has passed a limit, and stops the checks. Only the first such
    /// report counts.
    pub(super) fn give_up(&mut self, span: Span, message: String, help: &str) {
        if !self.names.given_up {
            self.names.given_up = true;
            self.names.diagnostics.push(Diagnostic::new(Code::Limit, span, message).help(help));
        }
    }

    /// The diagnostics in the order of the text, with only one for each unknown name.
    pub(super) fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        let mut all = std::mem::take(&mut self.names.diagnostics);
        all.sort_by_key(|diagnostic| diagnostic.span);
        all.dedup();

        let mut kept: Vec<Diagnostic> = Vec::new();
        // The position in `kept` of the first error with each message and help.
        let mut first_errors: FxHashMap<(String, Option<String>), usize> = FxHashMap::default();
        for diagnostic in all {
            if diagnostic.code == Code::UnknownName
                && let Some(span) = diagnostic.span
            {
                let wording = (diagnostic.message.clone(), diagnostic.help.clone());
                if let Some(&first) = first_errors.get(&wording) {
                    if kept[first].related.len() < REPEATS {
                        kept[first] = kept[first].clone().related(span, "and here");
                    }
                    continue;
                }
                first_errors.insert(wording, kept.len());
            }
            kept.push(diagnostic);
        }
        kept
    }
}

//! Collects the problems of a specification, without echoes of earlier ones and without floods.

use pertinent_syntax::{Code, Diagnostic, Span, limits::ERRORS, phrase};
use rustc_hash::FxHashMap;

use crate::{ModuleId, Spec, library};

/// Further uses of an unknown name that its one error points out.
const REPEATS: usize = 3;

impl Spec {
    /// Records a problem, unless it can only be the echo of an earlier one.
    pub(super) fn report(&mut self, module: ModuleId, diagnostic: Diagnostic) {
        let mentioned = diagnostic.span.map(|span| self.sources.slice(span));
        let is_echo = diagnostic.code == Code::UnknownName
            && mentioned.is_some_and(|name| self.names.poisoned.contains(name));
        if self.scope(module).damaged || is_echo || self.names.given_up {
            return;
        }
        self.names.errors += usize::from(diagnostic.is_error());
        if let Some(span) = diagnostic.span.filter(|_| self.names.errors > ERRORS) {
            let message = format!("checking stops here, at the limit of {ERRORS} errors");
            return self.give_up(span, message, "correct those, and check again");
        }
        let replaced = library::SHARED.iter().find_map(|name| self.names.project.get(*name));
        self.names.diagnostics.push(match replaced.filter(|_| self.scope(module).library) {
            Some(&source) => diagnostic
                .related(
                    self.names.sources[source].ast.span,
                    "the library uses this module in place of its own",
                )
                .help("declare what the library needs there, or give that module another name"),
            None => diagnostic,
        });
    }

    /// The value, or `None` with the problem reported.
    pub(super) fn reported<T>(
        &mut self,
        module: ModuleId,
        result: Result<T, Diagnostic>,
    ) -> Option<T> {
        result.map_err(|diagnostic| self.report(module, diagnostic)).ok()
    }

    /// Reports an error in a clause, unless the clause mentions something whose declaration was in error.
    pub(super) fn report_in(&mut self, module: ModuleId, clause: Span, error: Diagnostic) {
        let poisoned = &self.names.poisoned;
        let tokens = if poisoned.is_empty() {
            Vec::new()
        } else {
            pertinent_syntax::lex(&self.sources, clause, &mut Vec::new())
        };
        let about_other_name = error.code == Code::UnknownName
            && error.span.is_some_and(|span| !poisoned.contains(self.sources.slice(span)));
        let mut mentioned = phrase::names_in(&tokens)
            .map(|name| name.text)
            .chain(tokens.iter().map(|token| token.text.clone()));
        if about_other_name || !mentioned.any(|name| poisoned.contains(&name)) {
            self.report(module, error);
        }
    }

    /// Reports that the specification is too large, and stops the checks.
    pub(super) fn give_up(&mut self, span: Span, message: String, help: &str) {
        if !std::mem::replace(&mut self.names.given_up, true) {
            self.names.diagnostics.push(Diagnostic::new(Code::Limit, span, message).help(help));
        }
    }

    /// The diagnostics in the order of the text, with one for each unknown name.
    pub(super) fn take_diagnostics(&mut self) -> Vec<Diagnostic> {
        let mut all = std::mem::take(&mut self.names.diagnostics);
        all.sort_by_key(|diagnostic| diagnostic.span);
        all.dedup();
        let (mut kept, mut firsts) = (Vec::<Diagnostic>::new(), FxHashMap::default());
        for diagnostic in all {
            if let (Code::UnknownName, Some(span)) = (diagnostic.code, diagnostic.span) {
                let first = *firsts
                    .entry((diagnostic.message.clone(), diagnostic.help.clone()))
                    .or_insert(kept.len());
                if let Some(first) = kept.get_mut(first) {
                    if first.related.len() < REPEATS {
                        *first = first.clone().related(span, "and here");
                    }
                    continue;
                }
            }
            kept.push(diagnostic);
        }
        kept
    }
}

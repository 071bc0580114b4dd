//! Finds the modules that a module needs: those that it names, and those that declare what it
//! mentions. Each is checked before the module that imports it.
//!
//! A sort that a module mentions is a firm dependency. An operation is only a likely one, since the
//! word may be a variable, so it is never followed into a cycle.
//!
//! A *source* is a module as it was written, which may not be checked yet.

use pertinent_syntax::ast::{self, Modifier, NotationPart, keywords};
use pertinent_syntax::{Code, Diagnostic, Name, Span, Token, TokenKind, listing};
use rustc_hash::{FxHashMap, FxHashSet};

use super::mentions::{self, Word};
use super::parent::ModuleCopy;
use super::{CheckState, ModuleOrigin, ModuleSource, SourceId};
use crate::{ModuleId, Spec};

/// The library's functions that bring in their module. Any other comes with its sort, but a module
/// can use these without naming the sort that they give.
const SELF_IMPORTING: [&str; 4] = ["@", "to-integer", "to-natural", "to-decimal"];

/// Which sources declare each name. This is known before any source is checked.
#[derive(Default)]
pub(super) struct Declarers {
    sorts: FxHashMap<String, Vec<SourceId>>,
    /// By the name of a static object, or by the first keyword of a public function.
    words: FxHashMap<String, Vec<WordDeclarer>>,
}

#[derive(Clone, Copy)]
struct WordDeclarer {
    source: SourceId,
    /// Whether the word starts a notation that has more after it, so that it cannot stand alone.
    is_prefix: bool,
}

impl Declarers {
    /// Records what a source offers. A parameter module offers nothing, and a generic module only
    /// its sorts.
    pub(super) fn add(&mut self, source: SourceId, ast: &ast::Module) {
        if ast.modifier == Modifier::Parameter {
            return;
        }
        for name in mentions::declared_sort_names(ast) {
            self.sorts.entry(name).or_default().push(source);
        }
        if ast.modifier == Modifier::Generic {
            return;
        }

        for function in ast.functions.iter().filter(|function| function.public) {
            let parts = &function.notation.parts;
            if let Some(keyword) = keywords(parts).next() {
                let is_prefix = parts.len() > 1 && parts[0] != NotationPart::Operand;
                self.add_word(keyword, WordDeclarer { source, is_prefix });
            }
        }
        for object in mentions::declared_objects(ast) {
            self.add_word(object, WordDeclarer { source, is_prefix: false });
        }
    }

    fn add_word(&mut self, word: &str, declarer: WordDeclarer) {
        self.words.entry(word.to_owned()).or_default().push(declarer);
    }

    pub(super) fn of_sort(&self, name: &str) -> &[SourceId] {
        self.sorts.get(name).map_or(&[], Vec::as_slice)
    }

    /// The name of every sort that some source declares, in no particular order.
    pub(super) fn sort_names(&self) -> impl Iterator<Item = &String> {
        self.sorts.keys()
    }
}

impl Spec {
    /// Imports all that a module needs, and returns what it is to copy from its parents.
    pub(super) fn import_dependencies(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
    ) -> Vec<ModuleCopy> {
        if ast.name != "Booleans" {
            match self.booleans(ast.span) {
                Some(booleans) => self.import(module, booleans),
                None => self.scope_mut(module).damaged = true,
            }
        }
        for name in &ast.uses {
            // Only an instance of a generic module has anything to import.
            if let Some(used) = self.module_used(module, name)
                && self.modules[used].modifier != Modifier::Generic
            {
                self.import(module, used);
            }
        }

        for name in &ast.parameters {
            self.import_formal(module, name);
        }
        let parents: Vec<ModuleCopy> =
            ast.parents.iter().filter_map(|parent| self.plan_copy(module, ast, parent)).collect();
        if self.scope(module).formals.len() < ast.parameters.len()
            || parents.len() < ast.parents.len()
        {
            self.scope_mut(module).damaged = true;
        }

        self.import_mentioned_sorts(module, ast, &parents);
        for call in mentions::calls(ast) {
            if let Some(class) = &call.class
                && class.text != ast.name
                && let Some(owner) = self.module_used(module, class)
            {
                self.import(module, owner);
            }
        }
        // The library names all that its terms need.
        if !self.is_library(module) {
            self.import_for_terms(module, ast);
        }
        parents
    }

    /// Imports a parameter of a generic module. A failure is reported.
    fn import_formal(&mut self, module: ModuleId, name: &Name) {
        let Some(formal) = self.module_used(module, name) else { return };
        if self.modules[formal].modifier != Modifier::Parameter {
            let message = format!("`{}` is no parameter module", name.text);
            let help = "declare it as `Parameter ADT`, or use the library's `Elem`";
            self.report(module, Diagnostic::new(Code::Module, name.span, message).help(help));
            return;
        }
        self.import(module, formal);
        self.scope_mut(module).formals.push(formal);
    }

    /// Imports a declarer of each sort that a module mentions, and does not declare, inherit or see
    /// already.
    fn import_mentioned_sorts(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        parents: &[ModuleCopy],
    ) {
        let mut local = FxHashSet::from_iter(mentions::declared_sort_names(ast));
        for parent in parents {
            for inherited in &self.scope(parent.from).sort_names {
                if parent.keeps_name(&inherited.name) {
                    local.insert(inherited.name.clone());
                }
            }
        }

        let mut missing = mentions::mentioned_sorts(ast);
        missing.retain(|(name, _)| {
            !local.contains(*name) && self.sorts_named(module, name).is_empty()
        });
        for (name, span) in missing {
            self.import_declarer_of_sort(module, name, span);
        }
    }

    /// Imports the module that declares the sort which is mentioned at `span`, if any does.
    pub(super) fn import_declarer_of_sort(&mut self, module: ModuleId, name: &str, span: Span) {
        let declarers = self.best_declarers_of_sort(module, name);
        let Some(&first) = declarers.first() else { return };
        if declarers.len() > 1 {
            let owners =
                listing(declarers.iter().map(|&source| &self.names.sources[source].ast.name));
            let error =
                Diagnostic::new(Code::Ambiguous, span, format!("`{name}` is a sort of {owners}"));
            self.report(module, error.help("say which is meant with `Use`"));
        }

        match self.ensure_checked(first, span) {
            Some(owner) => self.import(module, owner),
            None => {
                // The cycle is reported, and that the sort is then unknown adds nothing.
                self.names.poisoned.insert(name.to_owned());
            }
        }
    }

    /// The sources that could give `module` a sort of this name: the project's that declare it,
    /// else the library's, else a module of that very name.
    fn best_declarers_of_sort(&self, module: ModuleId, name: &str) -> Vec<SourceId> {
        let origin = self.scope(module).origin;
        let sources = &self.names.sources;
        let is_usable = |source: SourceId| {
            let ast = &sources[source].ast;
            let is_hidden = self.source_named(&ast.name, origin) != Some(source);
            ast.modifier != Modifier::Generic && !is_hidden
        };

        let all = self.names.declarers.of_sort(name).iter().copied();
        let (in_project, in_library): (Vec<SourceId>, Vec<SourceId>) = all
            .filter(|&source| is_usable(source))
            .partition(|&source| sources[source].origin == ModuleOrigin::Project);
        if !in_project.is_empty() {
            return in_project;
        }
        if !in_library.is_empty() {
            return in_library;
        }
        match self.source_named(name, origin) {
            Some(source) if is_usable(source) && name != self.modules[module].name => vec![source],
            _ => Vec::new(),
        }
    }

    /// Imports what the terms of a module probably need: functions, objects and the sorts of
    /// literals.
    fn import_for_terms(&mut self, module: ModuleId, ast: &ast::Module) {
        let mut local: FxHashSet<&str> =
            ast.variables.iter().map(|(name, _)| name.text.as_str()).collect();
        local.extend(ast.functions.iter().flat_map(|function| keywords(&function.notation.parts)));
        local.extend(mentions::declared_objects(ast));

        let phrases = mentions::phrases(ast);
        let mut words = mentions::words(&phrases);
        for receiver in mentions::calls(ast).filter_map(|call| call.object.as_ref()) {
            words.push(Word { text: receiver.text.clone(), is_applied: false });
        }
        for word in &words {
            if !local.contains(word.text.as_str()) {
                self.import_declarers_of_word(module, word);
            }
        }

        let tokens = || phrases.iter().copied().flatten();
        if tokens().any(|token| token.kind == TokenKind::Number) {
            self.import_named_if_acyclic(module, "Naturals");
        }
        if tokens().any(|token| token.kind == TokenKind::Text) {
            self.import_named_if_acyclic(module, "Strings");
        }
        if tokens().any(is_decimal_numeral) {
            self.import_named_if_acyclic(module, "Decimals");
        }
        // A place with no sort holds tokens of the sort `unique`.
        if ast.places.iter().any(|place| place.components.is_empty()) {
            self.import_named_if_acyclic(module, "Unique");
        }
    }

    /// Imports the library modules that a term which stands in no module may need. It has no
    /// declarations to bring them in, so some operators count as well as literals.
    pub(crate) fn import_for_lone_term(&mut self, module: ModuleId, tokens: &[Token]) {
        if tokens.iter().any(|token| token.kind == TokenKind::Number) {
            self.import_named_if_acyclic(module, "Naturals");
        }
        if tokens.iter().any(|token| token.kind == TokenKind::Text) {
            self.import_named_if_acyclic(module, "Strings");
        }
        // The lexer splits `to-integer` and `to-decimal` at their hyphens.
        if tokens.iter().any(|token| token.is_any(&["-", "to", "abs", "pred"])) {
            self.import_named_if_acyclic(module, "Integers");
        }
        if tokens.iter().any(|token| is_decimal_numeral(token) || token.is("decimal")) {
            self.import_named_if_acyclic(module, "Decimals");
        }
        if tokens.iter().any(|token| token.is("@")) {
            self.import_named_if_acyclic(module, "Unique");
        }
    }

    /// Imports the modules that declare a word, unless `module` already sees what it is likely to
    /// mean.
    fn import_declarers_of_word(&mut self, module: ModuleId, word: &Word) {
        let text = word.text.as_str();
        let is_symbol = !text.starts_with(char::is_alphabetic);
        // A project's function may be meant before the library's of the same name, but not for a
        // symbol such as `+`, which nearly every module mentions.
        let is_settled = self
            .functions_with(module, text)
            .any(|function| is_symbol || self.in_project(self.functions[function].span));
        if is_settled || self.static_object(module, text).is_some() {
            return;
        }

        let declarers = self.names.declarers.words.get(text).cloned().unwrap_or_default();
        for WordDeclarer { source, is_prefix } in declarers {
            // With no operand, the name of a prefix function is a variable.
            if is_prefix && !word.is_applied && !is_symbol {
                continue;
            }
            let ModuleSource { ast, origin, .. } = &self.names.sources[source];
            let is_replaced = self.source_named(&ast.name, ModuleOrigin::Project) != Some(source);
            if *origin == ModuleOrigin::Project || (SELF_IMPORTING.contains(&text) && !is_replaced)
            {
                self.import_if_acyclic(module, source);
            }
        }
    }

    fn import_named_if_acyclic(&mut self, module: ModuleId, name: &str) {
        if let Some(source) = self.source_named(name, ModuleOrigin::Project) {
            self.import_if_acyclic(module, source);
        }
    }

    fn import_if_acyclic(&mut self, module: ModuleId, source: SourceId) {
        if !self.leads_back(source)
            && let Some(owner) = self.ensure_checked(source, Span::default())
        {
            self.import(module, owner);
        }
    }

    /// Might checking this source need a module that is being checked now?
    fn leads_back(&self, start: SourceId) -> bool {
        let mut seen = FxHashSet::from_iter([start]);
        let mut pending = vec![start];
        while let Some(source) = pending.pop() {
            match self.names.sources[source].progress {
                CheckState::Checking => return true,
                CheckState::Checked(_) => {}
                CheckState::Unchecked => {
                    for needed in self.firm_dependencies(source) {
                        if seen.insert(needed) {
                            pending.push(needed);
                        }
                    }
                }
            }
        }
        false
    }

    /// The sources that a source names, and those that declare the sorts which it mentions.
    fn firm_dependencies(&self, source: SourceId) -> Vec<SourceId> {
        let ModuleSource { ast, origin, .. } = &self.names.sources[source];

        let mut modules: Vec<&str> =
            ast.uses.iter().chain(&ast.parameters).map(|name| name.text.as_str()).collect();
        modules.extend(ast.parents.iter().map(|parent| parent.name.text.as_str()));
        modules.extend(
            mentions::calls(ast)
                .filter_map(|call| call.class.as_ref())
                .map(|class| class.text.as_str()),
        );
        modules.extend(
            mentions::plain_names(mentions::actual_parameters(ast))
                .into_iter()
                .map(|(name, _)| name),
        );
        modules.push("Booleans");
        let mut needed: Vec<SourceId> =
            modules.into_iter().filter_map(|name| self.source_named(name, *origin)).collect();

        if *origin == ModuleOrigin::Project {
            let local = FxHashSet::from_iter(mentions::declared_sort_names(ast));
            for (name, _) in mentions::mentioned_sorts(ast) {
                if !local.contains(name) {
                    needed.extend(self.names.declarers.of_sort(name));
                }
            }
        }
        needed
    }
}

fn is_decimal_numeral(token: &Token) -> bool {
    token.kind == TokenKind::Number && token.text.contains('.')
}

//! Finds the modules that a module needs: those that it names, and those that declare what it mentions.
//!
//! A sort that a module mentions is a firm dependency. An operation is only a likely one, since the word may
//! be a variable, so it is never followed into a cycle.

use pertinent_syntax::ast::{self, Body, Modifier, ModuleKind, Part, SortExpr, keywords};
use pertinent_syntax::{Code, Diagnostic, Kind, Span, Token, listing, phrase};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Progress;
use super::parent::Copy;
use crate::{ModuleId, Spec};

/// Which sources declare each name, known before any is checked.
#[derive(Default)]
pub(super) struct Declarers {
    sorts: FxHashMap<String, Vec<usize>>,
    /// Each with whether the word opens a notation that has operands.
    words: FxHashMap<String, Vec<(usize, bool)>>,
}

impl Declarers {
    pub(super) fn add(&mut self, source: usize, ast: &ast::Module) {
        if ast.modifier == Modifier::Parameter {
            return;
        }
        for name in own_sort_names(ast) {
            self.sorts.entry(name).or_default().push(source);
        }
        if ast.modifier == Modifier::Generic {
            return;
        }
        for function in ast.functions.iter().filter(|function| function.public) {
            let parts = &function.notation.parts;
            let prefix = parts.len() > 1 && parts[0] != Part::Operand;
            for keyword in keywords(parts).take(1) {
                self.words.entry(keyword.to_owned()).or_default().push((source, prefix));
            }
        }
        for object in object_names(ast) {
            self.words.entry(object.to_owned()).or_default().push((source, false));
        }
    }

    pub(super) fn of_sort(&self, name: &str) -> &[usize] {
        self.sorts.get(name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn sort_names(&self) -> impl Iterator<Item = &String> {
        self.sorts.keys()
    }
}

/// The type of a class that does not name one.
pub(super) fn default_type(class: &str) -> String {
    class.to_lowercase()
}

fn own_sort_names(ast: &ast::Module) -> Vec<String> {
    let mut names: Vec<String> = ast.sorts.iter().map(|sort| sort.name.text.clone()).collect();
    names.extend(ast.parents.iter().flat_map(|parent| &parent.renames).map(|(_, new)| new.name()));
    if ast.kind != ModuleKind::Adt {
        names.push(
            ast.type_name
                .as_ref()
                .map_or_else(|| default_type(&ast.name), |name| name.text.clone()),
        );
    }
    names.sort();
    names.dedup();
    names
}

fn object_names(ast: &ast::Module) -> impl Iterator<Item = &str> {
    let own = (ast.kind == ModuleKind::Object).then_some(ast.name.as_str());
    ast.objects.iter().map(|(name, _)| name.text.as_str()).chain(own)
}

/// Every sort name that a module mentions without arguments.
fn mentioned_sorts(ast: &ast::Module) -> Vec<(&str, Span)> {
    let mut pending: Vec<&SortExpr> =
        ast.sorts.iter().filter_map(|sort| sort.alias_of.as_ref()).collect();
    pending.extend(ast.subsorts.iter().flat_map(|(lower, upper)| [lower, upper]));
    pending.extend(
        ast.functions
            .iter()
            .flat_map(|function| function.arguments.iter().chain([&function.result])),
    );
    pending.extend(ast.methods.iter().flat_map(|method| &method.parameters));
    pending.extend(ast.places.iter().flat_map(|place| &place.components));
    pending.extend(ast.variables.iter().map(|(_, sort)| sort));
    pending.extend(ast.objects.iter().filter_map(|(_, sort)| sort.as_ref()));
    pending.extend(
        ast.parents
            .iter()
            .flat_map(|parent| parent.actuals.iter().flatten())
            .flat_map(|sort| &sort.arguments),
    );
    plain_names(pending)
}

/// The names without arguments in some sorts, each once and in written order.
pub(super) fn plain_names<'a>(
    sorts: impl IntoIterator<Item = &'a SortExpr>,
) -> Vec<(&'a str, Span)> {
    let (mut names, mut pending) = (Vec::new(), Vec::from_iter(sorts));
    while let Some(sort) = pending.pop() {
        pending.extend(&sort.arguments);
        names.extend(
            sort.name
                .as_deref()
                .filter(|_| sort.arguments.is_empty())
                .map(|name| (name, sort.span)),
        );
    }
    names.sort_by_key(|&(name, span)| (name, span));
    names.dedup_by_key(|(name, _)| *name);
    names.sort_by_key(|&(_, span)| span);
    names
}

/// The runs of tokens in which terms stand.
fn phrases(ast: &ast::Module) -> Vec<&[Token]> {
    fn after_place(tokens: &[Token]) -> &[Token] {
        let tokens = &tokens[usize::from(tokens[0].is("?"))..];
        phrase::leading_name(tokens).map_or(tokens, |(_, rest)| rest)
    }
    let mut all: Vec<&[Token]> = ast.initial.iter().map(|arc| after_place(arc)).collect();
    for clause in &ast.clauses {
        all.extend(clause.conditions.iter().map(Vec::as_slice));
        match &clause.body {
            Body::Algebraic(tokens) => all.push(tokens),
            Body::Behavioural(behaviour) => {
                all.extend(calls(behaviour).map(|call| call.arguments.as_slice()));
                all.extend(behaviour.pre.iter().chain(&behaviour.post).map(|arc| after_place(arc)));
            }
        }
    }
    all
}

fn calls(behaviour: &ast::Behaviour) -> impl Iterator<Item = &ast::Call> {
    behaviour.synchronisation.iter().flat_map(ast::Synchronisation::calls).chain([&behaviour.event])
}

fn all_calls(ast: &ast::Module) -> impl Iterator<Item = &ast::Call> {
    let behaviours = ast.clauses.iter().filter_map(|clause| match &clause.body {
        Body::Behavioural(behaviour) => Some(&**behaviour),
        Body::Algebraic(_) => None,
    });
    behaviours.flat_map(calls)
}

/// The words and symbols of some phrases, each with whether an operand follows it.
fn words(phrases: &[&[Token]]) -> Vec<(String, bool)> {
    const LONGEST_NAME: usize = 16;
    let mut found = FxHashSet::default();
    for tokens in phrases {
        for start in
            (0..tokens.len()).filter(|&at| !matches!(tokens[at].kind, Kind::Text | Kind::Number))
        {
            let mut word = String::new();
            for end in (start..tokens.len())
                .take(LONGEST_NAME)
                .take_while(|&end| end == start || tokens[end].glued)
            {
                word.push_str(&tokens[end].text);
                let applied = tokens
                    .get(end + 1)
                    .is_some_and(|next| next.opens() || next.kind != Kind::Symbol);
                found.insert((word.clone(), applied));
                if tokens[end].opens()
                    || tokens.get(end + 1).is_some_and(|next| next.opens() || next.closes())
                {
                    break;
                }
            }
        }
    }
    let mut found: Vec<_> = found.into_iter().collect();
    found.sort();
    found
}

impl Spec {
    /// Imports all that a module needs, and returns what it is to copy from its parents.
    pub(super) fn import_dependencies(&mut self, module: ModuleId, ast: &ast::Module) -> Vec<Copy> {
        if ast.name != "Booleans" {
            match self.booleans(ast.span) {
                Some(booleans) => self.import(module, booleans),
                None => self.scope_mut(module).damaged = true,
            }
        }
        for name in &ast.uses {
            match self.module_used(module, name) {
                Some(used) if self.modules[used].modifier != Modifier::Generic => {
                    self.import(module, used)
                }
                _ => {}
            }
        }
        let mut complete = true;
        for name in &ast.parameters {
            match self.module_used(module, name) {
                Some(formal) if self.modules[formal].modifier == Modifier::Parameter => {
                    self.import(module, formal);
                    self.scope_mut(module).formals.push(formal);
                }
                Some(_) => {
                    let error = Diagnostic::new(
                        Code::Module,
                        name.span,
                        format!("`{}` is no parameter module", name.text),
                    );
                    self.report(
                        module,
                        error.help("declare it as `Parameter ADT`, or use the library's `Elem`"),
                    );
                    complete = false;
                }
                None => complete = false,
            }
        }
        let parents: Vec<Copy> =
            ast.parents.iter().filter_map(|parent| self.plan_copy(module, ast, parent)).collect();
        self.scope_mut(module).damaged |= !complete || parents.len() < ast.parents.len();

        self.import_mentioned_sorts(module, ast, &parents);
        for class in all_calls(ast)
            .filter_map(|call| call.class.as_ref())
            .filter(|class| class.text != ast.name)
        {
            if let Some(owner) = self.module_used(module, class) {
                self.import(module, owner);
            }
        }
        let mut own: FxHashSet<&str> =
            ast.variables.iter().map(|(name, _)| name.text.as_str()).collect();
        own.extend(
            ast.functions
                .iter()
                .flat_map(|function| keywords(&function.notation.parts))
                .chain(object_names(ast)),
        );
        let phrases = phrases(ast);
        let mut mentioned = words(&phrases);
        mentioned.extend(
            all_calls(ast).filter_map(|call| Some((call.object.as_ref()?.text.clone(), false))),
        );
        mentioned.retain(|(word, _)| !own.contains(word.as_str()));
        if !self.scope(module).library {
            self.import_declarers(module, &mentioned);
            self.import_literals(module, &phrases, false);
            if ast.places.iter().any(|place| place.components.is_empty()) {
                self.import_if_acyclic(module, self.source_named("Unique", false));
            }
        }
        parents
    }

    fn import_mentioned_sorts(&mut self, module: ModuleId, ast: &ast::Module, parents: &[Copy]) {
        let mut own = FxHashSet::from_iter(own_sort_names(ast));
        for parent in parents {
            own.extend(
                self.scope(parent.from)
                    .sort_names
                    .iter()
                    .map(|(name, ..)| name.clone())
                    .filter(|name| parent.keeps_name(name)),
            );
        }
        let mut mentioned = mentioned_sorts(ast);
        mentioned
            .retain(|(name, _)| !own.contains(*name) && self.sorts_named(module, name).is_empty());
        for (name, span) in mentioned {
            self.import_declarer_of_sort(module, name, span);
        }
    }

    pub(super) fn import_declarer_of_sort(&mut self, module: ModuleId, name: &str, span: Span) {
        let from_library = self.scope(module).library;
        let sources = &self.names.sources;
        let usable = |&source: &usize| {
            let ast = &sources[source].ast;
            ast.modifier != Modifier::Generic
                && self.source_named(&ast.name, from_library) == Some(source)
        };
        let mut declarers: Vec<usize> =
            self.names.declarers.of_sort(name).iter().copied().filter(usable).collect();
        if declarers.iter().any(|&source| !sources[source].library) {
            declarers.retain(|&source| !sources[source].library);
        }
        if declarers.is_empty() {
            declarers.extend(self.source_named(name, from_library).filter(usable));
            declarers.retain(|&source| sources[source].ast.name != self.modules[module].name);
        }
        if declarers.len() > 1 {
            let owners = listing(declarers.iter().map(|&source| &sources[source].ast.name));
            let error =
                Diagnostic::new(Code::Ambiguous, span, format!("`{name}` is a sort of {owners}"));
            self.report(module, error.help("say which is meant with `Use`"));
        }
        match declarers.first().map(|&source| self.ensure(source, span)) {
            Some(Some(owner)) => self.import(module, owner),
            Some(None) => _ = self.names.poisoned.insert(name.to_owned()),
            None => {}
        }
    }

    /// Imports the modules that declare the given words, where no nearer module does.
    fn import_declarers(&mut self, module: ModuleId, words: &[(String, bool)]) {
        for (word, applied) in words {
            let is_word = word.starts_with(char::is_alphabetic);
            let seen: Vec<bool> = self
                .functions_with(module, word)
                .map(|function| self.in_project(self.functions[function].span))
                .collect();
            if seen.contains(&true)
                || (!is_word && !seen.is_empty())
                || self.static_object(module, word).is_some()
            {
                continue;
            }
            let declarers = self.names.declarers.words.get(word).into_iter().flatten();
            let declarers: Vec<usize> = declarers
                .filter(|(_, prefix)| *applied || !prefix || !is_word)
                .map(|&(source, _)| source)
                .collect();
            for source in declarers {
                let in_use =
                    self.source_named(&self.names.sources[source].ast.name, false) == Some(source);
                // Other library operations come with their sorts.
                if !self.names.sources[source].library
                    || (in_use
                        && matches!(
                            word.as_str(),
                            "@" | "to-integer" | "to-natural" | "to-decimal"
                        ))
                {
                    self.import_if_acyclic(module, Some(source));
                }
            }
        }
    }

    /// Imports the modules whose sorts the literals in some phrases have by default.
    pub(crate) fn import_literals(
        &mut self,
        module: ModuleId,
        phrases: &[&[Token]],
        with_integers: bool,
    ) {
        let tokens = || phrases.iter().copied().flatten();
        let has = |kind: Kind| tokens().any(|token| token.kind == kind);
        let integers = with_integers
            && tokens().any(|token| {
                token.is("-") || token.is("to") || token.is("abs") || token.is("pred")
            });
        let unique = with_integers && tokens().any(|token| token.is("@"));
        let is_decimal = |token: &Token| token.kind == Kind::Number && token.text.contains('.');
        let decimals =
            tokens().any(|token| is_decimal(token) || (with_integers && token.is("decimal")));
        for (needed, name) in [
            (has(Kind::Number), "Naturals"),
            (has(Kind::Text), "Strings"),
            (integers, "Integers"),
            (decimals, "Decimals"),
            (unique, "Unique"),
        ] {
            if needed {
                self.import_if_acyclic(module, self.source_named(name, false));
            }
        }
    }

    fn import_if_acyclic(&mut self, module: ModuleId, source: Option<usize>) {
        if let Some(owner) = source
            .filter(|&source| !self.leads_back(source))
            .and_then(|source| self.ensure(source, Span::default()))
        {
            self.import(module, owner);
        }
    }

    /// Might checking this source need a module that is being checked now?
    fn leads_back(&self, source: usize) -> bool {
        let (mut seen, mut pending) = (FxHashSet::from_iter([source]), vec![source]);
        while let Some(source) = pending.pop() {
            let super::Source { ast, library, progress } = &self.names.sources[source];
            match progress {
                Progress::Read(_) => continue,
                Progress::Reading => return true,
                Progress::Unread => {}
            }
            let parents = ast.parents.iter().map(|parent| &parent.name);
            let actuals =
                plain_names(ast.parents.iter().flat_map(|parent| parent.actuals.iter().flatten()));
            let named = ast
                .uses
                .iter()
                .chain(&ast.parameters)
                .chain(parents)
                .chain(all_calls(ast).filter_map(|call| call.class.as_ref()));
            let named =
                named.map(|name| name.text.as_str()).chain(actuals.iter().map(|&(name, _)| name));
            let mut needed: Vec<usize> =
                named.filter_map(|name| self.source_named(name, *library)).collect();
            needed.extend(self.source_named("Booleans", false));
            if !library {
                let own = FxHashSet::from_iter(own_sort_names(ast));
                let sorts =
                    mentioned_sorts(ast).into_iter().filter(|(name, _)| !own.contains(*name));
                needed.extend(sorts.flat_map(|(name, _)| self.names.declarers.of_sort(name)));
            }
            pending.extend(needed.into_iter().filter(|&next| seen.insert(next)));
        }
        false
    }
}

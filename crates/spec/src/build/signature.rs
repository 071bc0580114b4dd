//! Declares the sorts, functions, subsorts and variables that a module's text lists, and works out
//! the shape of each sort.
//!
//! A sort's [`SortShape`] follows from its generators alone. So a sort with `zero` and `succ _`
//! gets native numbers and numerals, and a sort with `nil` and `cons _ _` gets the literal
//! `[a, b]`, whatever they are called.
//!
//! A declaration with an error is reported and skipped, and its name is *poisoned*, so that its
//! uses are not reported too.

use pertinent_syntax::ast::{self, SortExpr, keywords};
use pertinent_syntax::{Code, Diagnostic, Name, Span};
use rustc_hash::FxHashMap;

use super::mentions::plain_names;
use crate::limits::SUPERSORTS;
use crate::{
    Chain, Equality, Freedom, Function, FunctionId, ModuleId, Primitive, Sort, SortId, SortRole,
    SortShape, Spec, library,
};

/// A task in the depth-first walk over a module's aliases, with the position of an alias.
enum AliasTask {
    /// Queue the aliases that it mentions.
    Visit(usize),
    /// Declare it, now that those are declared.
    Declare(usize),
}

impl Spec {
    /// Adds a sort with no generators to a module. No name stands for it yet.
    pub(super) fn new_sort(
        &mut self,
        module: ModuleId,
        name: String,
        span: Span,
        role: Option<SortRole>,
    ) -> SortId {
        let sort = self.sorts.push(Sort {
            name,
            module,
            span,
            shape: SortShape::Data,
            role,
            generators: Vec::new(),
            supersorts: Vec::new(),
            subsorts: Vec::new(),
            equality: Equality::Identity,
            freedom: Freedom::Free,
            is_numbered: false,
        });
        self.modules[module].sorts.push(sort);
        self.names.all_sorts.insert(module, sort);
        sort
    }

    pub(super) fn declare_sorts(&mut self, module: ModuleId, ast: &ast::Module) {
        let is_library = self.is_library(module);
        for declared in ast.sorts.iter().filter(|sort| sort.alias_of.is_none()) {
            let role = if is_library { library::role(&declared.name.text) } else { None };
            let sort = self.new_sort(module, declared.name.text.clone(), declared.name.span, role);
            self.name_sort(module, &declared.name, sort, declared.public);
        }
        // `string` is a copy of `list`, so it arrives with the role of a list.
        if is_library && ast.name == "Strings" {
            self.sorts[self.modules[module].sorts[0]].role = Some(SortRole::Text);
        }
        self.declare_aliases(module, ast);
    }

    /// Declares each alias after the aliases that it mentions, wherever those are written.
    fn declare_aliases(&mut self, module: ModuleId, ast: &ast::Module) {
        let aliases: Vec<(&ast::SortDecl, &SortExpr)> =
            ast.sorts.iter().filter_map(|sort| Some((sort, sort.alias_of.as_ref()?))).collect();
        let mut positions: FxHashMap<&str, usize> = FxHashMap::default();
        for (position, (alias, _)) in aliases.iter().enumerate() {
            positions.entry(&alias.name.text).or_insert(position);
        }

        let mut visited = vec![false; aliases.len()];
        let mut tasks: Vec<AliasTask> = (0..aliases.len()).rev().map(AliasTask::Visit).collect();
        while let Some(task) = tasks.pop() {
            match task {
                AliasTask::Visit(position) if visited[position] => {}
                AliasTask::Visit(position) => {
                    visited[position] = true;
                    tasks.push(AliasTask::Declare(position));
                    let (_, meaning) = aliases[position];
                    for (name, _) in plain_names([meaning]) {
                        tasks.extend(positions.get(name).copied().map(AliasTask::Visit));
                    }
                }
                AliasTask::Declare(position) => {
                    let (alias, meaning) = aliases[position];
                    match self.resolve_sort(module, meaning) {
                        Ok(sort) => self.name_sort(module, &alias.name, sort, alias.public),
                        Err(mut error) => {
                            // An alias that is still unknown at this point lies on a cycle.
                            let blamed = error.span.map(|span| self.sources.slice(span));
                            if blamed.is_some_and(|name| positions.contains_key(name)) {
                                error = error
                                    .help("an alias cannot contain itself; declare generators");
                            }
                            self.report_and_poison(module, &alias.name, error);
                        }
                    }
                }
            }
        }
    }

    /// Adds a function to its module, under each of its keywords, and to its sort if it is a
    /// generator.
    pub(super) fn new_function(&mut self, function: Function) -> FunctionId {
        let mut words: Vec<String> = keywords(&function.notation).map(str::to_owned).collect();
        words.sort();
        words.dedup();
        if words.is_empty() {
            words.push(String::new());
        }

        let Function { module, result, generator, .. } = function;
        let id = self.functions.push(function);
        for word in words {
            self.names.keywords.entry(word).or_default().insert(module, id);
        }
        self.modules[module].functions.push(id);
        if generator {
            self.sorts[result].generators.push(id);
        }
        id
    }

    pub(super) fn declare_functions(&mut self, module: ModuleId, ast: &ast::Module) {
        let last_inherited = self.modules[module].functions.last().copied();
        for declared in &ast.functions {
            if let Err(error) = self.declare_function(module, declared, last_inherited) {
                self.report(module, error);
                self.names.poisoned.extend(keywords(&declared.notation.parts).map(str::to_owned));
            }
        }
    }

    /// Declares one function. The module's functions up to `last_inherited` are copies from its
    /// parents.
    fn declare_function(
        &mut self,
        module: ModuleId,
        declared: &ast::FunctionDecl,
        last_inherited: Option<FunctionId>,
    ) -> Result<(), Diagnostic> {
        let arguments = self.resolve_sorts(module, &declared.arguments)?;
        let result = self.resolve_sort(module, &declared.result)?;
        let name = declared.notation.name();
        let span = declared.notation.span;

        if let Some(first) =
            self.function_of_module(module, &declared.notation.parts, &arguments, result)
        {
            // Declaring again what is inherited adds nothing.
            if last_inherited.is_some_and(|last| first <= last) {
                return Ok(());
            }
            let message = format!("`{name}` is declared twice with the same sorts");
            return Err(Diagnostic::new(Code::Duplicate, span, message)
                .related(self.functions[first].span, "first declared here")
                .help("delete one"));
        }
        if declared.generator {
            self.check_can_add_generator(module, result, span)?;
        }

        let primitive = if self.is_library(module) {
            library::primitive(&self.modules[module].name, &name, arguments.len())
        } else {
            None
        };
        self.new_function(Function {
            span,
            generator: declared.generator,
            partial: declared.partial,
            public: declared.public,
            primitive,
            ..Function::new(module, declared.notation.parts.clone(), arguments, result)
        });
        Ok(())
    }

    fn check_can_add_generator(
        &self,
        module: ModuleId,
        sort: SortId,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let sort = &self.sorts[sort];
        // An inherited sort of numbers or of the library has literals, which a new generator's
        // values would lack.
        let inherits_literals =
            !self.is_library(module) && (sort.role.is_some() || sort.is_numeric());
        if sort.module == module && !inherits_literals && !sort.is_object() {
            return Ok(());
        }
        let message = format!("no generator can be added to `{}` here", sort.name);
        let help = "a sort's generators stand in the module that declares it; \
                    declare this under `Operations`";
        Err(Diagnostic::new(Code::Module, span, message).help(help))
    }

    pub(super) fn declare_subsorts(&mut self, module: ModuleId, ast: &ast::Module) {
        for (lower, upper) in &ast.subsorts {
            if let Err(error) = self.declare_subsort(module, lower, upper) {
                self.report(module, error);
            }
        }
    }

    fn declare_subsort(
        &mut self,
        module: ModuleId,
        written_lower: &SortExpr,
        written_upper: &SortExpr,
    ) -> Result<(), Diagnostic> {
        let lower = self.resolve_sort(module, written_lower)?;
        let upper = self.resolve_sort(module, written_upper)?;
        self.check_subsort(module, lower, upper, written_lower.span.to(written_upper.span))?;

        let added = self.sorts[upper].supersorts.len();
        if self.subsorts(lower).any(|sort| self.sorts[sort].supersorts.len() + added >= SUPERSORTS)
        {
            return Err(too_many_supersorts(written_lower.span));
        }
        self.add_subsort(lower, upper);
        Ok(())
    }

    /// Checks that a module may make `lower` a subsort of `upper`, as the text at `span` does.
    fn check_subsort(
        &self,
        module: ModuleId,
        lower: SortId,
        upper: SortId,
        span: Span,
    ) -> Result<(), Diagnostic> {
        let error = |message: String| Diagnostic::new(Code::Subtype, span, message);
        let (small, large) = (&self.sorts[lower], &self.sorts[upper]);
        if self.is_subsort(upper, lower) {
            return Err(error(format!(
                "`{}` and `{}` would each be below the other",
                small.name, large.name
            ))
            .help("delete one of the claims"));
        }
        if small.is_object() != large.is_object() {
            return Err(error("a class type and an algebraic sort cannot be related".to_owned())
                .help("relate two sorts, or two types"));
        }

        // A subsort adds its values to the larger sort, as a generator would, unless they are
        // numbers that the larger sort has already. `None` is below every least number.
        let adds_no_values = match (small.shape, large.shape) {
            (
                SortShape::Numeric { least: small_least },
                SortShape::Numeric { least: large_least },
            ) => small_least >= large_least,
            _ => false,
        };
        let can_be_extended = large.module == module && large.role.is_none() && !large.is_numeric();
        if large.is_object() || adds_no_values || can_be_extended {
            return Ok(());
        }
        Err(error(format!("`{}` cannot take in the values of `{}` here", large.name, small.name))
            .help("declare a new sort above both"))
    }

    /// Makes `lower` a subsort of `upper`, and keeps the relation transitive.
    pub(super) fn add_subsort(&mut self, lower: SortId, upper: SortId) {
        let below: Vec<SortId> = self.subsorts(lower).collect();
        let above: Vec<SortId> =
            self.sorts[upper].supersorts.iter().copied().chain([upper]).collect();
        for &small in &below {
            for &large in &above {
                if !self.is_subsort(small, large) {
                    self.sorts[small].supersorts.push(large);
                    self.sorts[large].subsorts.push(small);
                }
            }
        }
    }

    /// Gives each sort of a module its shape, once its generators and subsorts are all declared.
    pub(super) fn settle_shapes(&mut self, module: ModuleId) {
        let sorts = self.modules[module].sorts.clone();
        for &sort in &sorts {
            if self.sorts[sort].shape == SortShape::Data {
                self.sorts[sort].shape = self.shape_of(sort);
            }
        }
        for function in self.modules[module].functions.clone() {
            self.settle_primitive(function);
        }

        // A number does not record its sort, so two sorts of numbers cannot be told apart in a
        // third.
        for &sort in &sorts {
            let sort = &self.sorts[sort];
            let numeric_subsorts =
                sort.subsorts.iter().filter(|&&lower| self.sorts[lower].is_numeric());
            if numeric_subsorts.count() > 1 && !sort.is_numeric() {
                let message = format!("`{}` has two subsorts whose values are numerals", sort.name);
                let help = "a numeral could be either; wrap one of them in a generator";
                self.report(module, Diagnostic::new(Code::Subtype, sort.span, message).help(help));
            }
        }
    }

    /// Makes a function native if it is a generator of a sort of numbers, or a constant of one that
    /// is spelt as a numeral.
    pub(super) fn settle_primitive(&mut self, id: FunctionId) {
        let function = &self.functions[id];
        let SortShape::Numeric { least } = self.sorts[function.result].shape else { return };
        self.functions[id].primitive = match (function.generator, function.arguments.len()) {
            (true, 0) => least.map(Primitive::Numeral),
            (true, _) => Some(Primitive::Successor),
            (false, 0) => function.name().parse().ok().map(Primitive::Numeral),
            (false, _) => function.primitive,
        };
    }

    /// The shape that a sort's generators give it. Numbers and chains have just a constant and one
    /// recursive generator.
    pub(super) fn shape_of(&self, id: SortId) -> SortShape {
        let sort = &self.sorts[id];
        if matches!(sort.role, Some(SortRole::Integer | SortRole::Decimal)) {
            return SortShape::Numeric { least: None };
        }
        if !sort.subsorts.is_empty() {
            return SortShape::Data;
        }

        let is_constant = |function: FunctionId| self.functions[function].arguments.is_empty();
        let (empty, link) = match sort.generators[..] {
            [first, second] if is_constant(first) => (first, second),
            [first, second] if is_constant(second) => (second, first),
            _ => return SortShape::Data,
        };

        match self.functions[link].arguments[..] {
            [only] if only == id && sort.freedom == Freedom::Free => {
                // The numbers start at 0, unless the constant is spelt as another numeral.
                let least = self.functions[empty].name().parse::<u32>().unwrap_or(0);
                SortShape::Numeric { least: Some(i64::from(least)) }
            }
            [left, right] if (left == id) != (right == id) => {
                SortShape::Chain(Chain { empty, link, reversed: left == id })
            }
            [_, _, _] if sort.role == Some(SortRole::Map) => {
                SortShape::Chain(Chain { empty, link, reversed: false })
            }
            _ => SortShape::Data,
        }
    }

    pub(super) fn declare_variables(&mut self, module: ModuleId, ast: &ast::Module) {
        for (name, sort) in &ast.variables {
            if let Err(error) = self.declare_variable(module, name, sort) {
                self.report_and_poison(module, name, error);
            }
        }
    }

    fn declare_variable(
        &mut self,
        module: ModuleId,
        name: &Name,
        sort: &SortExpr,
    ) -> Result<(), Diagnostic> {
        let sort = self.resolve_sort(module, sort)?;
        match self.scope_mut(module).variables.insert(name.text.clone(), sort) {
            Some(first) if first != sort => {
                let message = format!(
                    "`{}` is declared as both `{}` and `{}`",
                    name.text, self.sorts[first].name, self.sorts[sort].name
                );
                Err(Diagnostic::new(Code::Duplicate, name.span, message)
                    .help("use one name for each sort"))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn too_many_supersorts(span: Span) -> Diagnostic {
    let message = format!("a sort would have more supersorts than the limit of {SUPERSORTS}");
    Diagnostic::new(Code::Limit, span, message).help("merge some of them")
}

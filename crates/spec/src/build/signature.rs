//! Declares a module's own sorts, functions and variables, and works out the shape of each sort.

use pertinent_syntax::ast::{self, Part, keywords};
use pertinent_syntax::{Code, Diagnostic, Name, Span};
use rustc_hash::FxHashMap;

use super::imports::plain_names;
use crate::limits::SUPERSORTS;
use crate::{
    Chain, Equality, Freedom, Function, FunctionId, ModuleId, Primitive, Role, Shape, Sort, SortId,
    Spec, library,
};

impl Spec {
    pub(super) fn new_sort(
        &mut self,
        module: ModuleId,
        name: String,
        span: Span,
        role: Option<Role>,
    ) -> SortId {
        let (generators, supersorts, subsorts) = (Vec::new(), Vec::new(), Vec::new());
        let (shape, equality) = (Shape::Data, Equality::Identity);
        let sort = self.sorts.push(Sort {
            name,
            module,
            span,
            shape,
            role,
            generators,
            supersorts,
            subsorts,
            equality,
            freedom: Default::default(),
            is_numbered: false,
        });
        self.modules[module].sorts.push(sort);
        self.names.all_sorts.insert(module, sort);
        sort
    }

    pub(super) fn declare_sorts(&mut self, module: ModuleId, ast: &ast::Module) {
        let library = self.scope(module).library;
        for declared in ast.sorts.iter().filter(|sort| sort.alias_of.is_none()) {
            let role = library::role(&declared.name.text).filter(|_| library);
            let sort = self.new_sort(module, declared.name.text.clone(), declared.name.span, role);
            self.name_sort(module, &declared.name, sort, declared.public);
        }
        if library && ast.name == "Strings" {
            self.sorts[self.modules[module].sorts[0]].role = Some(Role::Text);
        }
        self.declare_aliases(module, ast);
    }

    /// Declares each alias after those that it mentions, wherever they are written.
    fn declare_aliases(&mut self, module: ModuleId, ast: &ast::Module) {
        let aliases: Vec<_> =
            ast.sorts.iter().filter_map(|sort| Some((sort, sort.alias_of.as_ref()?))).collect();
        let index: FxHashMap<&str, usize> = aliases
            .iter()
            .enumerate()
            .rev()
            .map(|(at, (alias, _))| (alias.name.text.as_str(), at))
            .collect();
        let mut entered = vec![false; aliases.len()];
        let mut pending: Vec<(usize, bool)> =
            (0..aliases.len()).rev().map(|at| (at, false)).collect();
        while let Some((at, is_ready)) = pending.pop() {
            let (alias, meaning) = aliases[at];
            if is_ready {
                match self.resolve_sort(module, meaning) {
                    Ok(sort) => self.name_sort(module, &alias.name, sort, alias.public),
                    Err(error) => {
                        let circular = error
                            .span
                            .is_some_and(|span| index.contains_key(self.sources.slice(span)));
                        let help = "an alias cannot contain itself; declare generators";
                        self.report(module, if circular { error.help(help) } else { error });
                        self.names.poisoned.insert(alias.name.text.clone());
                    }
                }
            } else if !std::mem::replace(&mut entered[at], true) {
                pending.push((at, true));
                pending.extend(
                    plain_names([meaning])
                        .iter()
                        .filter_map(|(name, _)| Some((*index.get(name)?, false))),
                );
            }
        }
    }

    pub(super) fn new_function(&mut self, function: Function) -> FunctionId {
        let mut words: Vec<String> = keywords(&function.notation).map(str::to_owned).collect();
        words.sort();
        words.dedup();
        if words.is_empty() {
            words.push(String::new());
        }
        let (module, result, generator) = (function.module, function.result, function.generator);
        let id = self.functions.push(function);
        words
            .into_iter()
            .for_each(|word| self.names.keywords.entry(word).or_default().insert(module, id));
        self.modules[module].functions.push(id);
        if generator {
            self.sorts[result].generators.push(id);
        }
        id
    }

    /// The function of a module that has this notation and profile.
    pub(super) fn own_function(
        &self,
        module: ModuleId,
        notation: &[Part],
        arguments: &[SortId],
        result: SortId,
    ) -> Option<FunctionId> {
        self.functions_with(module, keywords(notation).next().unwrap_or_default()).find(|&other| {
            let other = &self.functions[other];
            (other.module, &other.notation[..], &other.arguments[..], other.result)
                == (module, notation, arguments, result)
        })
    }

    pub(super) fn declare_functions(&mut self, module: ModuleId, ast: &ast::Module) {
        let inherited = self.modules[module].functions.last().copied();
        for declared in &ast.functions {
            if let Err(error) = self.declare_function(module, declared, inherited) {
                self.report(module, error);
                self.names.poisoned.extend(keywords(&declared.notation.parts).map(str::to_owned));
            }
        }
    }

    fn declare_function(
        &mut self,
        module: ModuleId,
        declared: &ast::FunctionDecl,
        inherited: Option<FunctionId>,
    ) -> Result<(), Diagnostic> {
        let arguments = self.resolve_sorts(module, &declared.arguments)?;
        let result = self.resolve_sort(module, &declared.result)?;
        let (name, span) = (declared.notation.name(), declared.notation.span);
        match self.own_function(module, &declared.notation.parts, &arguments, result) {
            // Declaring again what is inherited adds nothing.
            Some(first) if Some(first) <= inherited => return Ok(()),
            Some(first) => {
                return Err(Diagnostic::new(
                    Code::Duplicate,
                    span,
                    format!("`{name}` is declared twice with the same sorts"),
                )
                .related(self.functions[first].span, "first declared here")
                .help("delete one"));
            }
            None => {}
        }
        let sort = &self.sorts[result];
        let inherits_literals =
            !self.scope(module).library && (sort.role.is_some() || sort.is_numeric());
        if declared.generator
            && (sort.module != module
                || inherits_literals
                || matches!(sort.shape, Shape::Object(_)))
        {
            return Err(Diagnostic::new(
                Code::Module,
                span,
                format!("no generator can be added to `{}` here", sort.name),
            )
            .help("a sort's generators stand in the module that declares it; declare this under `Operations`"));
        }
        let primitive = library::primitive(&self.modules[module].name, &name, arguments.len())
            .filter(|_| self.scope(module).library);
        let ast::FunctionDecl { generator, partial, public, .. } = *declared;
        let (notation, equations) = (declared.notation.parts.clone(), Vec::new());
        self.new_function(Function {
            notation,
            arguments,
            result,
            module,
            span,
            generator,
            partial,
            public,
            lacks: None,
            primitive,
            equations,
        });
        Ok(())
    }

    pub(super) fn declare_subsorts(&mut self, module: ModuleId, ast: &ast::Module) {
        for (lower, upper) in &ast.subsorts {
            let related =
                self.resolve_sorts(module, &[lower.clone(), upper.clone()]).and_then(|sorts| {
                    self.check_subsort(module, sorts[0], sorts[1]).map_err(|(message, help)| {
                        Diagnostic::new(Code::Subtype, lower.span.to(upper.span), message)
                            .help(help)
                    })?;
                    let above = self.sorts[sorts[1]].supersorts.len();
                    if self
                        .subsorts(sorts[0])
                        .any(|small| self.sorts[small].supersorts.len() + above >= SUPERSORTS)
                    {
                        let message = format!(
                            "a sort would have more supersorts than the limit of {SUPERSORTS}"
                        );
                        return Err(Diagnostic::new(Code::Limit, lower.span, message)
                            .help("merge some of them"));
                    }
                    self.relate(sorts[0], sorts[1]);
                    Ok(())
                });
            self.reported(module, related);
        }
    }

    fn check_subsort(
        &self,
        module: ModuleId,
        lower: SortId,
        upper: SortId,
    ) -> Result<(), (String, &'static str)> {
        let (small, large) = (&self.sorts[lower], &self.sorts[upper]);
        let is_class = |sort: &Sort| matches!(sort.shape, Shape::Object(_));
        let includes = |small: &Sort| match (small.shape, large.shape) {
            (Shape::Numeric { least }, Shape::Numeric { least: floor }) => least >= floor,
            _ => false,
        };
        if self.is_subsort(upper, lower) {
            Err((
                format!("`{}` and `{}` would each be below the other", small.name, large.name),
                "delete one of the claims",
            ))
        } else if is_class(small) != is_class(large) {
            Err((
                "a class type and an algebraic sort cannot be related".to_owned(),
                "relate two sorts, or two types",
            ))
        } else if !is_class(large)
            && !includes(small)
            && (large.module != module || large.role.is_some() || large.is_numeric())
        {
            Err((
                format!("`{}` cannot take in the values of `{}` here", large.name, small.name),
                "declare a new sort above both",
            ))
        } else {
            Ok(())
        }
    }

    pub(super) fn relate(&mut self, lower: SortId, upper: SortId) {
        let above: Vec<SortId> =
            self.sorts[upper].supersorts.iter().copied().chain([upper]).collect();
        for small in self.subsorts(lower).collect::<Vec<_>>() {
            for &large in &above {
                if !self.is_subsort(small, large) {
                    self.sorts[small].supersorts.push(large);
                    self.sorts[large].subsorts.push(small);
                }
            }
        }
    }

    pub(super) fn settle_shapes(&mut self, module: ModuleId) {
        for sort in self.modules[module].sorts.clone() {
            if self.sorts[sort].shape == Shape::Data {
                self.sorts[sort].shape = self.shape_of(sort);
            }
        }
        self.modules[module]
            .functions
            .clone()
            .into_iter()
            .for_each(|function| self.settle_primitive(function));
        for sort in self.modules[module].sorts.clone() {
            let numeric = self.sorts[sort]
                .subsorts
                .iter()
                .filter(|&&lower| self.sorts[lower].is_numeric())
                .count();
            if numeric > 1 && !self.sorts[sort].is_numeric() {
                let message = format!(
                    "`{}` has two subsorts whose values are numerals",
                    self.sorts[sort].name
                );
                let help = "a numeral could be either; wrap one of them in a generator";
                self.report(
                    module,
                    Diagnostic::new(Code::Subtype, self.sorts[sort].span, message).help(help),
                );
            }
        }
    }

    /// Makes the generators and numerals of a sort of numbers native.
    pub(super) fn settle_primitive(&mut self, id: FunctionId) {
        let function = &self.functions[id];
        if let Shape::Numeric { least } = self.sorts[function.result].shape {
            self.functions[id].primitive = match (function.generator, function.arguments.len()) {
                (true, 0) => least.map(Primitive::Numeral),
                (true, _) => Some(Primitive::Successor),
                (false, 0) => function.name().parse().ok().map(Primitive::Numeral),
                (false, _) => function.primitive,
            };
        }
    }

    pub(super) fn shape_of(&self, id: SortId) -> Shape {
        let sort = &self.sorts[id];
        if matches!(sort.role, Some(Role::Integer | Role::Decimal)) {
            return Shape::Numeric { least: None };
        }
        let (&[first, second], []) = (&sort.generators[..], &sort.subsorts[..]) else {
            return Shape::Data;
        };
        let (empty, link) = if self.functions[first].arguments.is_empty() {
            (first, second)
        } else {
            (second, first)
        };
        if !self.functions[empty].arguments.is_empty() {
            return Shape::Data;
        }
        match self.functions[link].arguments[..] {
            [only] if only == id && sort.freedom == Freedom::Free => Shape::Numeric {
                least: Some(self.functions[empty].name().parse::<u32>().map_or(0, i64::from)),
            },
            [left, right] if (left == id) != (right == id) => {
                Shape::Chain(Chain { empty, link, reversed: left == id })
            }
            [_, _, _] if sort.role == Some(Role::Map) => {
                Shape::Chain(Chain { empty, link, reversed: false })
            }
            _ => Shape::Data,
        }
    }

    pub(super) fn declare_variables(&mut self, module: ModuleId, ast: &ast::Module) {
        for (name, sort) in &ast.variables {
            let declared = self
                .resolve_sort(module, sort)
                .and_then(|sort| self.declare_variable(module, name, sort));
            if self.reported(module, declared).is_none() {
                self.names.poisoned.insert(name.text.clone());
            }
        }
    }

    fn declare_variable(
        &mut self,
        module: ModuleId,
        name: &Name,
        sort: SortId,
    ) -> Result<(), Diagnostic> {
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

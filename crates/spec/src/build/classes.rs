//! Declares a class: its type, places, methods and static objects, and its claims to be a subtype.
//!
//! The *type* of a class is the sort of its objects. Each parent comes as a [`ModuleCopy`], and
//! what it gives is declared before what the class's text does. Declaring again what is inherited
//! is allowed, and adds nothing.

use pertinent_syntax::ast::{self, Modifier, ModuleKind, SortExpr};
use pertinent_syntax::{Code, Diagnostic, Name, Span, listing};

use super::mentions::default_type;
use super::parent::ModuleCopy;
use crate::data::prefix_notation;
use crate::{
    Class, ClassId, Method, MethodId, MethodKind, MethodMeaning, ModuleId, Place, PlaceId, SortId,
    SortShape, Spec, StaticObject, SubtypeClaim,
};

/// The most parameters of one method. It is far above real use, and an axiom is scheduled anew for
/// each choice of the arguments that are given.
const MAX_PARAMETERS: usize = 32;

impl Spec {
    /// The class of a module that is known to have one.
    pub(super) fn class_of(&self, module: ModuleId) -> ClassId {
        self.modules[module].class.unwrap_or_default()
    }

    pub(crate) fn place_named(&self, class: ClassId, name: &str) -> Option<PlaceId> {
        self.names.places.get(&(class, name.to_owned())).copied()
    }

    /// The overloads of a method, in the order of their declaration.
    pub(crate) fn methods_named(
        &self,
        class: ClassId,
        name: &str,
    ) -> impl Iterator<Item = MethodId> {
        let overloads = self.names.methods.get(&(class, name.to_owned()));
        overloads.map(Vec::as_slice).unwrap_or_default().iter().copied()
    }

    pub(crate) fn has_method(&self, class: ClassId, name: &str) -> bool {
        self.methods_named(class, name).next().is_some()
    }

    /// The overload of a method that has exactly these parameters.
    pub(super) fn overload_with(
        &self,
        class: ClassId,
        name: &str,
        parameters: &[SortId],
    ) -> Option<MethodId> {
        self.methods_named(class, name)
            .find(|&method| self.methods[method].parameters == parameters)
    }

    /// Adds a class with no members yet, and makes its objects the values of its sort.
    pub(super) fn new_class(&mut self, class: Class) -> ClassId {
        let sort = class.sort;
        let id = self.classes.push(class);
        self.sorts[sort].shape = SortShape::Object(id);
        id
    }

    pub(super) fn new_place(&mut self, place: Place) -> PlaceId {
        let class = place.class;
        let name = place.name.clone();
        let id = self.places.push(place);
        self.classes[class].places.push(id);
        self.names.places.insert((class, name), id);
        id
    }

    /// Adds a method with no axioms yet.
    pub(super) fn new_method(
        &mut self,
        class: ClassId,
        name: &Name,
        kind: MethodKind,
        parameters: Vec<SortId>,
        public: bool,
    ) -> MethodId {
        let id = self.methods.push(Method {
            name: name.text.clone(),
            class,
            span: name.span,
            kind,
            parameters,
            public,
            implicit: false,
            meaning: MethodMeaning::Axioms,
            axioms: Vec::new(),
            assumptions: Vec::new(),
            refusals: Vec::new(),
        });
        self.classes[class].methods.push(id);
        self.names.methods.entry((class, name.text.clone())).or_default().push(id);
        id
    }

    /// Declares the class of a module and its type. The members wait until every sort is declared.
    pub(super) fn declare_class(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        parents: &mut [ModuleCopy],
    ) {
        let sort = self.declare_type(module, ast, parents);
        let inherited = parents.iter().filter(|parent| !parent.is_instance());
        let class = self.new_class(Class {
            concrete: ast.modifier == Modifier::Effective,
            singleton: ast.kind == ModuleKind::Object,
            parents: inherited.map(|parent| self.class_of(parent.from)).collect(),
            ..Class::new(ast.name.clone(), module, ast.span, sort)
        });
        self.modules[module].class = Some(class);
    }

    /// Declares the type of a class. Its name is the one under `Type`, else the new name of a
    /// parent's type, else the class's name in lower case.
    fn declare_type(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        parents: &mut [ModuleCopy],
    ) -> SortId {
        let mut name = ast.type_name.clone();
        // A parent's type becomes this one if it is renamed or instantiated, and otherwise stays
        // itself.
        let mut replaced = Vec::new();
        for parent in parents {
            let parent_type = self.classes[self.class_of(parent.from)].sort;
            let renamed = parent.renamed(&prefix_notation(&self.sorts[parent_type].name, 0));
            if let Some(new) = &renamed {
                name.get_or_insert(Name { text: new.name(), span: new.span });
            }
            if renamed.is_some() || parent.is_instance() {
                replaced.push((parent, parent_type));
            }
        }

        let name = name.unwrap_or_else(|| Name { text: default_type(&ast.name), span: ast.span });
        let sort = self.new_sort(module, name.text.clone(), name.span, None);
        // A type that is not written yields its name to any sort of the project.
        if ast.type_name.is_some() || !self.project_has_sort(module, ast, &name.text) {
            self.name_sort(module, &name, sort, true);
        }

        for (parent, parent_type) in replaced {
            parent.sorts.insert(parent_type, sort);
        }
        sort
    }

    /// Whether a module declares a sort of this name, or sees one that the project's files declare.
    fn project_has_sort(&self, module: ModuleId, ast: &ast::Module, name: &str) -> bool {
        ast.sorts.iter().any(|declared| declared.name.text == name)
            || self
                .sorts_named(module, name)
                .iter()
                .any(|&sort| self.in_project(self.sorts[sort].span))
    }

    /// Declares the places, methods, objects and subtype claims of a module's class.
    pub(super) fn declare_members(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        parents: &mut [ModuleCopy],
    ) {
        let class = self.class_of(module);
        for parent in parents {
            self.inherit_places(class, parent);
            self.inherit_methods(class, ast, parent);
        }
        let inherited_places = self.classes[class].places.clone();
        let inherited_methods = self.classes[class].methods.clone();

        for place in &ast.places {
            if let Err(error) = self.declare_place(class, place, &inherited_places) {
                self.report_and_poison(module, &place.name, error);
            }
        }
        for method in &ast.methods {
            if let Err(error) = self.declare_method(class, method, &inherited_methods) {
                self.report_and_poison(module, &method.name, error);
            }
        }
        self.check_can_be_created(class, ast);

        if ast.kind == ModuleKind::Object {
            self.declare_object(class, &Name { text: ast.name.clone(), span: ast.span }, None);
        } else {
            self.add_implicit_method(class, "create", MethodKind::Creation);
            self.add_implicit_method(class, "destroy", MethodKind::Destruction);
        }
        for (name, sort) in &ast.objects {
            self.declare_object(class, name, sort.as_ref());
        }

        for (subtype, supertype) in &ast.subsorts {
            self.declare_claim(module, subtype, supertype);
        }
    }

    fn declare_place(
        &mut self,
        class: ClassId,
        place: &ast::PlaceDecl,
        inherited: &[PlaceId],
    ) -> Result<(), Diagnostic> {
        let module = self.classes[class].module;
        let Name { text: name, span } = place.name.clone();

        // The tokens of a place with no sort are all alike, and only their number matters.
        let components = if place.components.is_empty() {
            vec![self.resolve_sort_name(module, "unique", span)?]
        } else {
            self.resolve_sorts(module, &place.components)?
        };
        let sort = match components[..] {
            [only] => only,
            _ => self.tuple(module, &components, span)?,
        };

        let Some(first) = self.place_named(class, &name) else {
            self.new_place(Place { name, class, span, sort, components });
            return Ok(());
        };
        if inherited.contains(&first) && self.places[first].sort == sort {
            return Ok(());
        }
        Err(declared_twice("place", &place.name, self.places[first].span))
    }

    fn declare_method(
        &mut self,
        class: ClassId,
        method: &ast::MethodDecl,
        inherited: &[MethodId],
    ) -> Result<(), Diagnostic> {
        let parameters = self.resolve_sorts(self.classes[class].module, &method.parameters)?;
        if parameters.len() > MAX_PARAMETERS {
            let message =
                format!("a method has more parameters than the limit of {MAX_PARAMETERS}");
            return Err(Diagnostic::new(Code::Limit, method.name.span, message)
                .help("group some of them in a tuple"));
        }
        if self.classes[class].singleton
            && matches!(method.kind, MethodKind::Creation | MethodKind::Destruction)
        {
            let message = "an `Object` module is neither created nor destroyed";
            return Err(Diagnostic::new(Code::Module, method.name.span, message)
                .help("give its first state under `Initial`, or make it a `Class`"));
        }

        let Some(first) = self.overload_with(class, &method.name.text, &parameters) else {
            self.new_method(class, &method.name, method.kind, parameters, method.public);
            return Ok(());
        };
        if !inherited.contains(&first) {
            return Err(declared_twice("method", &method.name, self.methods[first].span));
        }
        // An heir may offer a method that its parent keeps private.
        self.methods[first].public |= method.public;
        Ok(())
    }

    /// Reports an ordinary method called `create`, if it leaves a class with no way to have
    /// objects. It keeps the class from getting the implicit creation method of that name.
    fn check_can_be_created(&mut self, class: ClassId, ast: &ast::Module) {
        let is_ordinary_create = |method: &&ast::MethodDecl| {
            method.name.text == "create" && method.kind == MethodKind::Method
        };
        let Some(create) = ast.methods.iter().find(is_ordinary_create) else { return };

        let has_static_object = ast.kind == ModuleKind::Object || !ast.objects.is_empty();
        let has_creation = self.classes[class]
            .methods
            .iter()
            .any(|&method| self.methods[method].kind == MethodKind::Creation);
        // A declaration that was dropped for a syntax error may have been either.
        if has_static_object || has_creation || !ast.dropped.is_empty() {
            return;
        }

        let message =
            format!("`create` is an ordinary method here, so nothing creates a `{}`", ast.name);
        let error = Diagnostic::new(Code::Module, create.name.span, message);
        self.report(self.classes[class].module, error.help("declare it under `Creation`"));
    }

    /// Gives a class a method with no parameters, unless it has one of that kind or that name.
    fn add_implicit_method(&mut self, class: ClassId, name: &str, kind: MethodKind) {
        let mut methods = self.classes[class].methods.iter().map(|&method| &self.methods[method]);
        if methods.any(|method| method.kind == kind || method.name == name) {
            return;
        }
        let name = Name { text: name.to_owned(), span: self.classes[class].span };
        let method = self.new_method(class, &name, kind, Vec::new(), true);
        self.methods[method].implicit = true;
    }

    /// Declares a static object in the module of `home`. With no type, it is an object of `home`. A
    /// failure is reported.
    fn declare_object(&mut self, home: ClassId, name: &Name, written_type: Option<&SortExpr>) {
        match self.class_of_new_object(home, name, written_type) {
            Ok(class) => {
                let object = self.objects.push(StaticObject {
                    name: name.text.clone(),
                    class,
                    span: name.span,
                });
                self.names.objects.insert(name.text.clone(), object);
            }
            Err(error) => self.report_and_poison(self.classes[home].module, name, error),
        }
    }

    /// The class of a static object, which must be able to have objects. The name must be new in
    /// the whole specification.
    fn class_of_new_object(
        &mut self,
        home: ClassId,
        name: &Name,
        written_type: Option<&SortExpr>,
    ) -> Result<ClassId, Diagnostic> {
        let sort = match written_type {
            Some(written) => self.resolve_sort(self.classes[home].module, written)?,
            None => self.classes[home].sort,
        };
        let class = match self.sorts[sort].shape {
            SortShape::Object(class) if self.classes[class].concrete => class,
            _ => {
                let message =
                    format!("`{}` needs the type of a class that can have objects", name.text);
                return Err(Diagnostic::new(Code::Module, name.span, message)
                    .help("an abstract class, a generic class and an algebraic sort have none"));
            }
        };

        match self.names.objects.get(&name.text) {
            Some(&first) => Err(declared_twice("object", name, self.objects[first].span)),
            None => Ok(class),
        }
    }

    /// Records `subtype < supertype`, if both are types of classes. An error in either was reported
    /// when the subsorts were declared.
    fn declare_claim(&mut self, module: ModuleId, subtype: &SortExpr, supertype: &SortExpr) {
        let span = subtype.span.to(supertype.span);
        if let Ok(lower) = self.resolve_sort(module, subtype)
            && let Ok(upper) = self.resolve_sort(module, supertype)
            && let SortShape::Object(subtype) = self.sorts[lower].shape
            && let SortShape::Object(supertype) = self.sorts[upper].shape
        {
            let claim = SubtypeClaim { subtype, supertype, span };
            self.check_contravariance(module, claim);
            self.claims.push(claim);
        }
    }

    /// Checks that a subtype offers each public method of its supertype, with the same parameters
    /// or wider ones.
    fn check_contravariance(&mut self, module: ModuleId, claim: SubtypeClaim) {
        for method in self.classes[claim.supertype].methods.clone() {
            let wanted = &self.methods[method];
            let is_required = wanted.public && wanted.kind == MethodKind::Method;
            let is_offered = self
                .dispatch(claim.subtype, method)
                .is_some_and(|offered| self.methods[offered].public);
            if is_required && !is_offered && !self.names.poisoned.contains(&wanted.name) {
                self.report(module, self.subtype_lacks(claim, wanted));
            }
        }
    }

    fn subtype_lacks(&self, claim: SubtypeClaim, wanted: &Method) -> Diagnostic {
        let subtype = &self.classes[claim.subtype].name;
        let supertype = &self.classes[claim.supertype].name;
        let sorts = listing(wanted.parameters.iter().map(|&sort| &self.sorts[sort].name));
        let message = format!(
            "`{subtype}` cannot stand in for `{supertype}`: \
             it lacks `{}` with the parameters {sorts}",
            wanted.name
        );
        let help = "a subtype has each method of its supertype, \
                    with the same sorts or supersorts of them (contravariance)";
        Diagnostic::new(Code::Subtype, claim.span, message)
            .related(wanted.span, "the supertype offers this")
            .help(help)
    }
}

fn declared_twice(what: &str, name: &Name, first: Span) -> Diagnostic {
    Diagnostic::new(Code::Duplicate, name.span, format!("{what} `{}` is declared twice", name.text))
        .related(first, "first declared here")
        .help("delete one, or give it another name")
}

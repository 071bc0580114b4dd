//! Declares a class: its type, objects, places and methods, inherited ones included.

use pertinent_syntax::ast::{self, Modifier, ModuleKind, SortExpr};
use pertinent_syntax::{Code, Diagnostic, Name, Span, listing};

use super::imports::default_type;
use super::parent::{Copy, inherited_twice, plain};
use crate::{
    Claim, Class, ClassId, Method, MethodId, MethodKind, ModuleId, Place, PlaceId, Shape, SortId,
    Spec, StaticObject,
};

/// Parameters of one method.
const PARAMETERS: usize = 32;

impl Spec {
    pub(super) fn class_of(&self, module: ModuleId) -> ClassId {
        self.modules[module].class.unwrap_or_default()
    }

    pub(super) fn member_names(&self, class: ClassId) -> impl Iterator<Item = String> {
        let class = &self.classes[class];
        let methods = class
            .methods
            .iter()
            .map(|&method| &self.methods[method])
            .filter(|method| !method.implicit);
        methods
            .map(|method| method.name.clone())
            .chain(class.places.iter().map(|&place| self.places[place].name.clone()))
    }

    pub(super) fn declare_class(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        parents: &mut [Copy],
    ) {
        // A parent's type becomes this one wherever it is renamed or instantiated, and otherwise stays itself.
        let mut name = ast.type_name.clone();
        let mut replaced = Vec::new();
        for parent in parents.iter_mut() {
            let sort = self.classes[self.class_of(parent.from)].sort;
            let renamed = parent.renamed(&plain(&self.sorts[sort].name, 0));
            replaced.push((renamed.is_some() || parent.is_instance()).then_some(sort));
            name = name.or(renamed.map(|new| Name { text: new.name(), span: new.span }));
        }
        let name = name.unwrap_or_else(|| Name { text: default_type(&ast.name), span: ast.span });
        let sort = self.new_sort(module, name.text.clone(), name.span, None);
        // An unwritten type yields its name to a sort that the class declares.
        if ast.type_name.is_some() || !ast.sorts.iter().any(|own| own.name.text == name.text) {
            let applies = ast.type_name.is_some()
                || self
                    .sorts_named(module, &name.text)
                    .iter()
                    .all(|&other| !self.in_project(self.sorts[other].span));
            if applies {
                self.name_sort(module, &name, sort, true);
            }
        }
        for (parent, replaced) in parents.iter_mut().zip(replaced) {
            parent.sorts.extend(replaced.map(|replaced| (replaced, sort)));
        }
        let class = self.classes.push(Class {
            name: ast.name.clone(),
            module,
            span: ast.span,
            sort,
            concrete: ast.modifier == Modifier::Effective,
            singleton: ast.kind == ModuleKind::Object,
            opaque: false,
            data_type: None,
            parents: parents
                .iter()
                .filter(|parent| !parent.is_instance())
                .map(|parent| self.class_of(parent.from))
                .collect(),
            methods: Vec::new(),
            places: Vec::new(),
            initial: Vec::new(),
        });
        self.sorts[sort].shape = Shape::Object(class);
        self.modules[module].class = Some(class);
    }

    pub(super) fn declare_members(
        &mut self,
        module: ModuleId,
        ast: &ast::Module,
        parents: &mut [Copy],
    ) {
        let class = self.class_of(module);
        for parent in parents {
            self.inherit_places(class, parent);
            self.inherit_methods(class, ast, parent);
        }
        let inherited = (self.classes[class].places.len(), self.classes[class].methods.len());
        for place in &ast.places {
            let declared = self.declare_place(class, place, inherited.0);
            self.poison_on_error(module, &place.name, declared);
        }
        for method in &ast.methods {
            let declared = self.declare_method(class, method, inherited.1);
            self.poison_on_error(module, &method.name, declared);
        }
        self.check_can_be_created(class, ast);
        for (name, kind) in [("create", MethodKind::Creation), ("destroy", MethodKind::Destruction)]
        {
            let taken = self.classes[class]
                .methods
                .iter()
                .any(|&own| self.methods[own].kind == kind || self.methods[own].name == name);
            if !taken && !self.classes[class].singleton {
                let method = self.new_method(
                    class,
                    &Name { text: name.to_owned(), span: ast.span },
                    kind,
                    Vec::new(),
                    true,
                );
                self.methods[method].implicit = true;
            }
        }
        let own = (ast.kind == ModuleKind::Object)
            .then(|| (Name { text: ast.name.clone(), span: ast.span }, None));
        for (name, sort) in own.iter().chain(&ast.objects) {
            let declared = self.declare_object(class, name, sort.as_ref());
            self.poison_on_error(module, name, declared);
        }
        for (lower, upper) in &ast.subsorts {
            if let Ok(&[lower_sort, upper_sort]) =
                self.resolve_sorts(module, &[lower.clone(), upper.clone()]).as_deref()
                && let (Shape::Object(subtype), Shape::Object(supertype)) =
                    (self.sorts[lower_sort].shape, self.sorts[upper_sort].shape)
            {
                let claim = Claim { subtype, supertype, span: lower.span.to(upper.span) };
                self.check_contravariance(module, claim);
                self.claims.push(claim);
            }
        }
    }

    /// An ordinary method called `create` keeps a class from getting the creation method of that name.
    fn check_can_be_created(&mut self, class: ClassId, ast: &ast::Module) {
        let creates = |&method: &MethodId| self.methods[method].kind == MethodKind::Creation;
        let has_objects =
            ast.kind == ModuleKind::Object || !ast.objects.is_empty() || !ast.dropped.is_empty();
        let ordinary = ast
            .methods
            .iter()
            .find(|method| method.name.text == "create" && method.kind == MethodKind::Method);
        if let Some(method) =
            ordinary.filter(|_| !has_objects && !self.classes[class].methods.iter().any(creates))
        {
            let message =
                format!("`create` is an ordinary method here, so nothing creates a `{}`", ast.name);
            let error = Diagnostic::new(Code::Module, method.name.span, message);
            self.report(self.classes[class].module, error.help("declare it under `Creation`"));
        }
    }

    fn poison_on_error(&mut self, module: ModuleId, name: &Name, declared: Result<(), Diagnostic>) {
        if self.reported(module, declared).is_none() {
            self.names.poisoned.insert(name.text.clone());
        }
    }

    pub(crate) fn place_named(&self, class: ClassId, name: &str) -> Option<PlaceId> {
        self.names.places.get(&(class, name.to_owned())).copied()
    }

    pub(crate) fn methods_named(
        &self,
        class: ClassId,
        name: &str,
    ) -> impl Iterator<Item = MethodId> {
        self.names.methods.get(&(class, name.to_owned())).into_iter().flatten().copied()
    }

    fn new_place(&mut self, place: Place) -> PlaceId {
        let (class, id) = (place.class, self.places.push(place));
        self.classes[class].places.push(id);
        self.names.places.insert((class, self.places[id].name.clone()), id);
        id
    }

    pub(super) fn new_method(
        &mut self,
        class: ClassId,
        name: &Name,
        kind: MethodKind,
        parameters: Vec<SortId>,
        public: bool,
    ) -> MethodId {
        let (axioms, assumptions, refusals) = Default::default();
        let (span, name) = (name.span, name.text.clone());
        let method = Method {
            name: name.clone(),
            class,
            span,
            kind,
            parameters,
            public,
            implicit: false,
            meaning: Default::default(),
            axioms,
            assumptions,
            refusals,
        };
        let id = self.methods.push(method);
        self.classes[class].methods.push(id);
        self.names.methods.entry((class, name)).or_default().push(id);
        id
    }

    fn inherit_places(&mut self, class: ClassId, parent: &mut Copy) {
        for old in self.classes[self.class_of(parent.from)].places.clone() {
            let Place { name, span, sort, components, .. } = self.places[old].clone();
            if parent.undefines(&plain(&name, 0)) {
                continue;
            }
            let name = parent.renamed(&plain(&name, 0)).map_or(name, |new| new.name());
            let (sort, components) =
                (self.copied_sort(parent, sort), self.copied_sorts(parent, &components));
            let twin = self.place_named(class, &name);
            if twin.is_some_and(|twin| {
                (self.places[twin].span, self.places[twin].sort) != (span, sort)
            }) {
                self.report(parent.into, inherited_twice(&name, parent));
            }
            let new = twin
                .unwrap_or_else(|| self.new_place(Place { name, class, span, sort, components }));
            parent.places.insert(old, new);
        }
    }

    fn inherit_methods(&mut self, class: ClassId, ast: &ast::Module, parent: &mut Copy) {
        for old in self.classes[self.class_of(parent.from)].methods.clone() {
            let Method { name, span, kind, parameters, public, implicit, .. } =
                self.methods[old].clone();
            let notation = plain(&name, parameters.len());
            if implicit || parent.undefines(&notation) {
                continue;
            }
            let redefined = parent.redefines(&notation);
            if kind == MethodKind::Creation && !parent.is_instance() {
                continue;
            }
            let name =
                Name { text: parent.renamed(&notation).map_or(name, |new| new.name()), span };
            // A method that is redefined may be declared afresh, with wider parameters.
            if redefined && ast.methods.iter().any(|own| own.name.text == name.text) {
                continue;
            }
            let parameters = self.copied_sorts(parent, &parameters);
            let twin = self
                .methods_named(class, &name.text)
                .find(|&own| self.methods[own].parameters == parameters);
            let new =
                twin.unwrap_or_else(|| self.new_method(class, &name, kind, parameters, public));
            parent.methods.insert(old, new);
        }
    }

    fn declare_place(
        &mut self,
        class: ClassId,
        place: &ast::PlaceDecl,
        inherited: usize,
    ) -> Result<(), Diagnostic> {
        let (module, Name { text: name, span }) = (self.classes[class].module, place.name.clone());
        let unique = [SortExpr { name: Some("unique".to_owned()), arguments: Vec::new(), span }];
        let components = self.resolve_sorts(
            module,
            if place.components.is_empty() { &unique } else { &place.components },
        )?;
        let sort = match components[..] {
            [only] => only,
            _ => self.tuple(module, &components, span)?,
        };
        match self.place_named(class, &name) {
            None => _ = self.new_place(Place { name, class, span, sort, components }),
            Some(first)
                if self.classes[class].places[..inherited].contains(&first)
                    && self.places[first].sort == sort => {}
            Some(first) => return Err(twice("place", &place.name, self.places[first].span)),
        }
        Ok(())
    }

    fn declare_method(
        &mut self,
        class: ClassId,
        method: &ast::MethodDecl,
        inherited: usize,
    ) -> Result<(), Diagnostic> {
        let parameters = self.resolve_sorts(self.classes[class].module, &method.parameters)?;
        if parameters.len() > PARAMETERS {
            let message = format!("a method has more parameters than the limit of {PARAMETERS}");
            return Err(Diagnostic::new(Code::Limit, method.name.span, message)
                .help("group some of them in a tuple"));
        }
        if self.classes[class].singleton
            && matches!(method.kind, MethodKind::Creation | MethodKind::Destruction)
        {
            return Err(Diagnostic::new(
                Code::Module,
                method.name.span,
                "an `Object` module is neither created nor destroyed",
            )
            .help("give its first state under `Initial`, or make it a `Class`"));
        }
        let twin = self
            .methods_named(class, &method.name.text)
            .find(|&own| self.methods[own].parameters == parameters);
        match twin {
            None => {
                _ = self.new_method(class, &method.name, method.kind, parameters, method.public)
            }
            Some(first) if self.classes[class].methods[..inherited].contains(&first) => {
                self.methods[first].public |= method.public
            }
            Some(first) => return Err(twice("method", &method.name, self.methods[first].span)),
        }
        Ok(())
    }

    fn declare_object(
        &mut self,
        own: ClassId,
        name: &Name,
        sort: Option<&SortExpr>,
    ) -> Result<(), Diagnostic> {
        let sort =
            sort.map(|sort| self.resolve_sort(self.classes[own].module, sort)).transpose()?;
        let class = match sort.map(|sort| self.sorts[sort].shape) {
            None => Some(own),
            Some(Shape::Object(class)) => Some(class),
            Some(_) => None,
        };
        let Some(class) = class.filter(|&class| self.classes[class].concrete) else {
            return Err(Diagnostic::new(
                Code::Module,
                name.span,
                format!("`{}` needs the type of a class that can have objects", name.text),
            )
            .help("an abstract class, a generic class and an algebraic sort have none"));
        };
        if let Some(&first) = self.names.objects.get(&name.text) {
            return Err(twice("object", name, self.objects[first].span));
        }
        let object =
            self.objects.push(StaticObject { name: name.text.clone(), class, span: name.span });
        self.names.objects.insert(name.text.clone(), object);
        Ok(())
    }

    /// A subtype offers each method of its supertype, with the same parameters or wider ones.
    fn check_contravariance(
        &mut self,
        module: ModuleId,
        Claim { subtype, supertype, span }: Claim,
    ) {
        for method in self.classes[supertype].methods.clone() {
            let wanted = &self.methods[method];
            let offered =
                self.dispatch(subtype, method).is_some_and(|own| self.methods[own].public);
            if offered
                || !wanted.public
                || wanted.kind != MethodKind::Method
                || self.names.poisoned.contains(&wanted.name)
            {
                continue;
            }
            let (lower, upper) = (&self.classes[subtype].name, &self.classes[supertype].name);
            let sorts = listing(wanted.parameters.iter().map(|&sort| &self.sorts[sort].name));
            let error = Diagnostic::new(Code::Subtype, span, format!("`{lower}` cannot stand in for `{upper}`: it lacks `{}` with the parameters {sorts}", wanted.name))
                .related(wanted.span, "the supertype offers this")
                .help("a subtype has each method of its supertype, with the same sorts or supersorts of them (contravariance)");
            self.report(module, error);
        }
    }
}

fn twice(what: &str, name: &Name, first: Span) -> Diagnostic {
    Diagnostic::new(Code::Duplicate, name.span, format!("{what} `{}` is declared twice", name.text))
        .related(first, "first declared here")
        .help("delete one, or give it another name")
}

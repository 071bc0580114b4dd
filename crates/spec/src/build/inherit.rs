//! Gives a class copies of the places, methods, initial tokens and axioms of its parents.
//!
//! Each parent comes as a [`ModuleCopy`], which holds its `Inherit` or `As` clause and maps each
//! original to its copy. What `Undefine` names is not copied. What `Redefine` names is copied
//! without its axioms or tokens, whichever parent those come from.
//!
//! Two parents that give the same method or place must agree. A copy keeps the span of its
//! original, so they agree if the spans are the same, which means that both have it from one
//! ancestor.

use pertinent_syntax::ast::{self, ClauseKind, NotationPart};
use pertinent_syntax::{Code, Diagnostic, Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parent::ModuleCopy;
use super::translation::Translation;
use crate::data::prefix_notation;
use crate::{
    Arc, Axiom, AxiomId, Class, ClassId, Head, Method, MethodId, MethodKind, Place, PlaceId,
    Request, SortShape, Spec,
};

/// The places and methods of a class that some parent's clause lists under `Redefine`.
#[derive(Default)]
struct Redefined {
    places: FxHashSet<PlaceId>,
    methods: FxHashSet<MethodId>,
}

/// The notation by which a clause names a method.
fn method_notation(method: &Method) -> Vec<NotationPart> {
    prefix_notation(&method.name, method.parameters.len())
}

impl Spec {
    fn parent_class(&self, parent: &ModuleCopy) -> &Class {
        &self.classes[self.class_of(parent.from)]
    }

    /// Declares in a class the places of one parent.
    pub(super) fn inherit_places(&mut self, class: ClassId, parent: &mut ModuleCopy) {
        for original in self.parent_class(parent).places.clone() {
            let Place { name, span, sort, components, .. } = self.places[original].clone();
            let notation = prefix_notation(&name, 0);
            if parent.undefines(&notation) {
                continue;
            }
            let name = parent.renamed(&notation).map_or(name, |new| new.name());
            let sort = self.copied_sort(parent, sort);
            let components = self.copied_sorts(parent, &components);

            let place = match self.place_named(class, &name) {
                None => self.new_place(Place { name, class, span, sort, components }),
                Some(twin) => {
                    if self.places[twin].span != span || self.places[twin].sort != sort {
                        self.report(parent.into, parent.inherited_twice(&name));
                    }
                    twin
                }
            };
            parent.places.insert(original, place);
        }
    }

    /// Declares in a class the methods of one parent, with no axioms yet. `ast` is the class's
    /// text.
    pub(super) fn inherit_methods(
        &mut self,
        class: ClassId,
        ast: &ast::Module,
        parent: &mut ModuleCopy,
    ) {
        for original in self.parent_class(parent).methods.clone() {
            let method = self.methods[original].clone();
            let notation = method_notation(&method);
            if method.implicit || parent.undefines(&notation) {
                continue;
            }
            let is_redefined = parent.redefines(&notation);
            // An heir says for itself how its objects are created.
            if method.kind == MethodKind::Creation && !parent.is_instance() {
                continue;
            }

            let text = parent.renamed(&notation).map_or(method.name, |new| new.name());
            let name = Name { text, span: method.span };
            // A method that is redefined may be declared afresh, with wider parameters.
            if is_redefined && ast.methods.iter().any(|declared| declared.name.text == name.text) {
                continue;
            }

            let parameters = self.copied_sorts(parent, &method.parameters);
            let inherited = match self.overload_with(class, &name.text, &parameters) {
                Some(twin) => twin,
                None => self.new_method(class, &name, method.kind, parameters, method.public),
            };
            parent.methods.insert(original, inherited);
        }
    }

    /// Gives a class the initial tokens and the axioms of all its parents.
    pub(super) fn inherit_behaviour(&mut self, class: ClassId, parents: &mut [ModuleCopy]) {
        let redefined = self.redefined_members(parents);
        // For each method, the spans of the axioms that an earlier parent gave it.
        let mut given_axioms = FxHashMap::default();

        for parent in parents {
            self.inherit_initial_tokens(class, parent, &redefined);
            for original in self.parent_class(parent).methods.clone() {
                if let Some(&method) = parent.methods.get(&original)
                    && !redefined.methods.contains(&method)
                {
                    self.inherit_axioms(parent, original, method, &mut given_axioms);
                }
            }
        }
    }

    fn redefined_members(&self, parents: &mut [ModuleCopy]) -> Redefined {
        let mut redefined = Redefined::default();
        for parent in parents {
            let parent_class = self.parent_class(parent);
            for place in &parent_class.places {
                if parent.redefines(&prefix_notation(&self.places[*place].name, 0)) {
                    redefined.places.extend(parent.places.get(place).copied());
                }
            }
            for method in &parent_class.methods {
                if parent.redefines(&method_notation(&self.methods[*method])) {
                    redefined.methods.extend(parent.methods.get(method).copied());
                }
            }
        }
        redefined
    }

    fn inherit_initial_tokens(
        &mut self,
        class: ClassId,
        parent: &mut ModuleCopy,
        redefined: &Redefined,
    ) {
        let present: FxHashSet<(Span, PlaceId)> =
            self.classes[class].initial.iter().map(|arc| (arc.span, arc.place)).collect();
        // The places that an earlier parent gave tokens, and for which this parent has given none
        // yet.
        let mut uncompared: FxHashSet<PlaceId> = present.iter().map(|&(_, place)| place).collect();

        for original in self.parent_class(parent).initial.clone() {
            let Some(arc) = self.copied_arc(parent, &original) else { continue };
            if redefined.places.contains(&arc.place) {
                continue;
            }

            // The parents agree on a place if its first token comes from one ancestor.
            let must_agree = uncompared.remove(&arc.place);
            if present.contains(&(arc.span, arc.place)) {
                continue;
            }
            if must_agree {
                self.report(parent.into, parent.inherited_twice(&self.places[arc.place].name));
            }
            self.classes[class].initial.push(arc);
        }
    }

    /// Copies the axioms, assumptions and refusals of a parent's method to the heir's `method`,
    /// unless an earlier parent has given it some.
    fn inherit_axioms(
        &mut self,
        parent: &mut ModuleCopy,
        original: MethodId,
        method: MethodId,
        given_axioms: &mut FxHashMap<MethodId, Vec<Span>>,
    ) {
        let Method { name, axioms, assumptions, mut refusals, .. } = self.methods[original].clone();

        // Refusals alone never conflict with what another parent says of the method.
        if !axioms.is_empty() || !assumptions.is_empty() {
            let spans = self.spans_of(&axioms);
            if let Some(earlier) = given_axioms.insert(method, spans.clone()) {
                if earlier != spans {
                    self.report(parent.into, parent.inherited_twice(&name));
                }
                return;
            }
        }

        let given_refusals = self.spans_of(&self.methods[method].refusals);
        refusals.retain(|&refusal| !given_refusals.contains(&self.axioms[refusal].span));

        let sections = [
            (ClauseKind::Axiom, axioms),
            (ClauseKind::Assumption, assumptions),
            (ClauseKind::Refusal, refusals),
        ];
        for (kind, section) in sections {
            for axiom in section {
                match self.copied_axiom(parent, axiom, method) {
                    Some(copied) => self.add_axiom(copied, kind),
                    None => {
                        self.report(parent.into, self.cannot_be_inherited(parent, axiom, &name))
                    }
                }
            }
        }
    }

    fn spans_of(&self, axioms: &[AxiomId]) -> Vec<Span> {
        axioms.iter().map(|&axiom| self.axioms[axiom].span).collect()
    }

    fn cannot_be_inherited(&self, parent: &ModuleCopy, axiom: AxiomId, method: &str) -> Diagnostic {
        let heir = &self.modules[parent.into].name;
        let message =
            format!("`{method}` is inherited, but needs a place or method that `{heir}` lacks");
        Diagnostic::new(Code::Module, parent.span(), message)
            .related(self.axioms[axiom].span, "in this axiom")
            .help(format!("`Redefine` or `Undefine` `{method}` too"))
    }

    /// The copy of a parent's axiom for the heir's `method`, unless it needs a place or a method
    /// that the heir lacks.
    fn copied_axiom(
        &mut self,
        parent: &mut ModuleCopy,
        original: AxiomId,
        method: MethodId,
    ) -> Option<Axiom> {
        let axiom = self.axioms[original].clone();
        let heir = self.methods[method].class;
        self.names.copies += 1;

        let mut variables = self.translation(parent).variables(&axiom.variables);
        variables[Axiom::SELF] = self.self_variable(heir);
        let pre = self.copied_arcs(parent, &axiom.pre)?;
        let post = self.copied_arcs(parent, &axiom.post)?;

        let mut synchronisation = None;
        if let Some(requests) = &axiom.synchronisation {
            let copied = requests
                .try_map(&mut |request| self.copied_request(parent, request, heir).ok_or(()));
            synchronisation = Some(copied.ok()?);
        }

        let arguments = self.translation(parent).terms(&axiom.arguments);
        let conditions = self.translation(parent).terms(&axiom.conditions);
        Some(Axiom {
            method,
            variables,
            arguments,
            conditions,
            synchronisation,
            pre,
            post,
            ..axiom
        })
    }

    fn copied_arcs(&mut self, parent: &mut ModuleCopy, arcs: &[Arc]) -> Option<Vec<Arc>> {
        arcs.iter().map(|arc| self.copied_arc(parent, arc)).collect()
    }

    /// The copy of a token, unless its place is undefined.
    fn copied_arc(&mut self, parent: &mut ModuleCopy, arc: &Arc) -> Option<Arc> {
        let place = *parent.places.get(&arc.place)?;
        Some(Arc { place, token: self.translation(parent).term(&arc.token), ..*arc })
    }

    /// The copy of a call in a synchronisation, unless the receiver's new class lacks the method. A
    /// call on `Self` goes to the heir.
    fn copied_request(
        &mut self,
        parent: &mut ModuleCopy,
        request: &Request,
        heir: ClassId,
    ) -> Option<Request> {
        let receiver = self.translation(parent).term(&request.receiver);
        let target = if receiver.head == Head::Variable(Axiom::SELF) {
            heir
        } else if let SortShape::Object(class) = self.sorts[receiver.sort].shape {
            class
        } else {
            return None;
        };

        let method = if target == self.methods[request.method].class {
            request.method
        } else if target == heir
            && let Some(&inherited) = parent.methods.get(&request.method)
        {
            inherited
        } else {
            self.counterpart_of_method(parent, request.method, target)?
        };

        let arguments = self.translation(parent).terms(&request.arguments);
        Some(Request { receiver, method, arguments, span: request.span })
    }

    /// The method of `target` that takes the calls of a method which was not copied: one that the
    /// heir declares afresh, or one of an actual parameter.
    fn counterpart_of_method(
        &mut self,
        parent: &mut ModuleCopy,
        called: MethodId,
        target: ClassId,
    ) -> Option<MethodId> {
        let called = self.methods[called].clone();
        let notation = method_notation(&called);
        let name = match parent.actual_for(&notation).or_else(|| parent.renamed(&notation)) {
            Some(new) => new.name(),
            None => called.name,
        };
        let sorts = self.copied_sorts(parent, &called.parameters);
        self.methods_named(target, &name)
            .find(|&method| self.are_subsorts(&sorts, &self.methods[method].parameters))
    }
}

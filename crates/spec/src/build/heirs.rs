//! Gives a class the initial tokens and axioms of its parents.
//!
//! What `Redefine` names is dropped from every parent. Two parents that give the same method or place must agree.

use pertinent_syntax::ast::ClauseKind;
use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parent::{Copy, inherited_twice, plain};
use crate::{Arc, Axiom, AxiomId, ClassId, Head, MethodId, PlaceId, Request, Shape, Spec};

impl Spec {
    pub(super) fn inherit_behaviour(&mut self, class: ClassId, parents: &mut [Copy]) {
        let (mut places, mut methods, mut origins) =
            (FxHashSet::default(), FxHashSet::default(), FxHashMap::default());
        for parent in parents.iter_mut() {
            let from = &self.classes[self.class_of(parent.from)];
            for old in &from.places {
                if parent.redefines(&plain(&self.places[*old].name, 0)) {
                    places.extend(parent.places.get(old).copied());
                }
            }
            for old in &from.methods {
                if parent.redefines(&plain(
                    &self.methods[*old].name,
                    self.methods[*old].parameters.len(),
                )) {
                    methods.extend(parent.methods.get(old).copied());
                }
            }
        }
        for parent in parents {
            self.inherit_initial(class, parent, &places);
            self.inherit_axioms(class, parent, &methods, &mut origins);
        }
    }

    fn inherit_initial(
        &mut self,
        class: ClassId,
        parent: &mut Copy,
        redefined: &FxHashSet<PlaceId>,
    ) {
        let present: FxHashSet<_> =
            self.classes[class].initial.iter().map(|own| (own.span, own.place)).collect();
        let mut filled: FxHashSet<PlaceId> = present.iter().map(|&(_, place)| place).collect();
        for arc in self.classes[self.class_of(parent.from)].initial.clone() {
            let Some(arc) =
                self.copied_arc(parent, &arc).filter(|arc| !redefined.contains(&arc.place))
            else {
                continue;
            };
            let is_new = !present.contains(&(arc.span, arc.place));
            // The parents agree on a place if its first token comes from one ancestor.
            if filled.remove(&arc.place) && is_new {
                self.report(parent.into, inherited_twice(&self.places[arc.place].name, parent));
            }
            self.classes[class].initial.extend(is_new.then_some(arc));
        }
    }

    /// `origins` has, for each method, the places in the source of the axioms that an earlier parent gave it.
    fn inherit_axioms(
        &mut self,
        class: ClassId,
        parent: &mut Copy,
        redefined: &FxHashSet<MethodId>,
        origins: &mut FxHashMap<MethodId, Vec<Span>>,
    ) {
        for old in self.classes[self.class_of(parent.from)].methods.clone() {
            let method = self.methods[old].clone();
            let Some(&new) = parent.methods.get(&old) else { continue };
            if redefined.contains(&new) {
                continue;
            }
            let spans: Vec<Span> =
                method.axioms.iter().map(|&axiom| self.axioms[axiom].span).collect();
            // Refusals alone never conflict with what another parent says of the method.
            let has_meaning = !method.axioms.is_empty() || !method.assumptions.is_empty();
            if has_meaning && let Some(earlier) = origins.insert(new, spans.clone()) {
                if earlier != spans {
                    self.report(parent.into, inherited_twice(&method.name, parent));
                }
                continue;
            }
            let inherited: Vec<Span> =
                self.methods[new].refusals.iter().map(|&id| self.axioms[id].span).collect();
            let mut refusals = method.refusals;
            refusals.retain(|&refusal| !inherited.contains(&self.axioms[refusal].span));
            let lists = [
                (ClauseKind::Axiom, method.axioms),
                (ClauseKind::Assumption, method.assumptions),
                (ClauseKind::Refusal, refusals),
            ];
            for (kind, id) in
                lists.into_iter().flat_map(|(kind, ids)| ids.into_iter().map(move |id| (kind, id)))
            {
                match self.copied_axiom(parent, id, new) {
                    Some(axiom) => self.add_axiom(axiom, kind),
                    None => {
                        let message = format!(
                            "`{}` is inherited, but needs a place or method that `{}` lacks",
                            method.name, self.classes[class].name
                        );
                        let error = Diagnostic::new(Code::Module, parent.clause.name.span, message)
                            .related(self.axioms[id].span, "in this axiom");
                        self.report(
                            parent.into,
                            error.help(format!("`Redefine` or `Undefine` `{}` too", method.name)),
                        );
                    }
                }
            }
        }
    }

    fn copied_arc(&mut self, parent: &mut Copy, arc: &Arc) -> Option<Arc> {
        Some(Arc {
            place: *parent.places.get(&arc.place)?,
            token: self.copied_term(parent, &arc.token),
            ..*arc
        })
    }

    fn copied_axiom(&mut self, parent: &mut Copy, id: AxiomId, method: MethodId) -> Option<Axiom> {
        let axiom = self.axioms[id].clone();
        self.names.copies += 1;
        let class = self.methods[method].class;
        let mut variables = self.copied_variables(parent, &axiom.variables);
        variables[Axiom::SELF] = self.self_variable(class);
        let mut arcs = |spec: &mut Spec, arcs: &[Arc]| {
            arcs.iter().map(|arc| spec.copied_arc(parent, arc)).collect::<Option<Vec<_>>>()
        };
        let (pre, post) = (arcs(self, &axiom.pre)?, arcs(self, &axiom.post)?);
        let synchronisation = axiom.synchronisation.as_ref().map(|calls| {
            calls.try_map(&mut |request| self.copied_request(parent, request, class).ok_or(()))
        });
        let synchronisation = synchronisation.transpose().ok()?;
        let (arguments, conditions) = (
            self.copied_terms(parent, &axiom.arguments),
            self.copied_terms(parent, &axiom.conditions),
        );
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

    fn copied_request(
        &mut self,
        parent: &mut Copy,
        request: &Request,
        heir: ClassId,
    ) -> Option<Request> {
        let receiver = self.copied_term(parent, &request.receiver);
        let called = self.methods[request.method].clone();
        let target = match self.sorts[receiver.sort].shape {
            _ if receiver.head == Head::Variable(Axiom::SELF) => heir,
            Shape::Object(class) => class,
            _ => return None,
        };
        let method = match parent.methods.get(&request.method) {
            _ if target == called.class => request.method,
            Some(&inherited) if target == heir => inherited,
            _ => {
                let notation = plain(&called.name, called.parameters.len());
                let name = parent
                    .actual_for(&notation)
                    .or_else(|| parent.renamed(&notation))
                    .map_or(called.name, |new| new.name());
                let sorts = self.copied_sorts(parent, &called.parameters);
                self.methods_named(target, &name).find(|&own| {
                    let taken = &self.methods[own].parameters;
                    taken.len() == sorts.len()
                        && sorts
                            .iter()
                            .zip(taken)
                            .all(|(&given, &taken)| self.is_subsort(given, taken))
                })?
            }
        };
        Some(Request {
            receiver,
            method,
            arguments: self.copied_terms(parent, &request.arguments),
            span: request.span,
        })
    }
}

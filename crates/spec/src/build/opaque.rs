//! Opaque sorts: those with no generators, such as a ticket or a handle.
//!
//! The specification cannot build a value of such a sort, so only the program under test makes
//! them. Each opaque sort gets a class with no methods, and tests then name and pass on its values
//! as they do objects.

use rustc_hash::FxHashSet;

use crate::{AxiomId, Class, ClassId, Head, Primitive, SortId, SortShape, Spec, Term};

impl Spec {
    /// Gives a class to each opaque sort that a test can meet, which is one inside a parameter of a
    /// concrete class's method.
    pub(super) fn settle_opaque_sorts(&mut self) {
        let methods = self.concrete_classes().flat_map(|class| &self.classes[class].methods);
        let parameters: Vec<SortId> =
            methods.flat_map(|&method| self.methods[method].parameters.clone()).collect();

        for id in self.sorts_within(&parameters) {
            if self.has_no_values(id) {
                let sort = &self.sorts[id];
                let class = Class::new(sort.name.clone(), sort.module, sort.span, id);
                self.new_class(Class { opaque: true, ..class });
            }
        }
    }

    /// Whether nothing in the specification builds a value of a sort.
    pub(super) fn has_no_values(&self, sort: SortId) -> bool {
        let sort = &self.sorts[sort];
        sort.shape == SortShape::Data && sort.generators.is_empty() && sort.subsorts.is_empty()
    }

    /// These sorts, and the sorts of their values' parts at any depth, each once.
    pub fn sorts_within(&self, sorts: &[SortId]) -> Vec<SortId> {
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = sorts.to_vec();
        while let Some(sort) = pending.pop() {
            if seen.insert(sort) {
                found.push(sort);
                for generator in self.generators(sort) {
                    pending.extend(&self.functions[generator].arguments);
                }
            }
        }
        found
    }

    /// The class that stands for a sort, if the sort is opaque.
    pub fn opaque_class(&self, sort: SortId) -> Option<ClassId> {
        match self.sorts[sort].shape {
            SortShape::Object(class) if self.classes[class].opaque => Some(class),
            _ => None,
        }
    }

    /// Whether an axiom reads as if the program made up the value of a variable, of an opaque sort.
    ///
    /// It does if no token gives the value, and the conditions only say what the value is not.
    /// Where no condition mentions the variable, no operation may look at it either.
    pub fn generates(&self, axiom: AxiomId, variable: usize) -> bool {
        let axiom = &self.axioms[axiom];
        let mentions = |term: &Term| term.variables().any(|mentioned| mentioned == variable);
        let is_opaque = self.opaque_class(axiom.variables[variable].sort).is_some();
        if !is_opaque || axiom.pre.iter().any(|arc| mentions(&arc.token)) {
            return false;
        }

        let mut conditions =
            axiom.conditions.iter().filter(|condition| mentions(condition)).peekable();
        if conditions.peek().is_some() {
            return conditions.all(|condition| self.is_negative(condition));
        }
        let mut subterms = axiom.terms().flat_map(Term::subterms);
        !subterms.any(|term| term.applies_operation(self) && mentions(term))
    }

    /// Whether a condition is `a != b`, `not c` or `c = false`.
    fn is_negative(&self, condition: &Term) -> bool {
        match condition.head {
            Head::Differ(_) => true,
            Head::Equal(_) => condition
                .arguments
                .iter()
                .any(|side| side.head == Head::Constant(self.truth(false))),
            _ => condition.primitive(self) == Some(Primitive::Not),
        }
    }
}

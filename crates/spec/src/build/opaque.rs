//! Opaque sorts: those with no generators, whose values only a program can make.

use rustc_hash::FxHashSet;

use crate::{Axiom, AxiomId, Class, ClassId, Head, Primitive, Shape, SortId, Spec, Term, Value};

impl Spec {
    /// Gives a class to each opaque sort that a test can meet, so that tests name its values as they name objects.
    pub(super) fn settle_opaque_sorts(&mut self) {
        let methods = self.concrete_classes().flat_map(|class| &self.classes[class].methods);
        let parameters: Vec<SortId> =
            methods.flat_map(|&method| self.methods[method].parameters.clone()).collect();
        for sort in self.sorts_within(&parameters) {
            let own = &self.sorts[sort];
            if own.shape == Shape::Data && own.generators.is_empty() && own.subsorts.is_empty() {
                let class = self.classes.push(Class {
                    name: own.name.clone(),
                    module: own.module,
                    span: own.span,
                    sort,
                    concrete: false,
                    singleton: false,
                    opaque: true,
                    data_type: None,
                    parents: Vec::new(),
                    methods: Vec::new(),
                    places: Vec::new(),
                    initial: Vec::new(),
                });
                self.sorts[sort].shape = Shape::Object(class);
            }
        }
    }

    /// These sorts, and those of their values' parts at any depth.
    pub fn sorts_within(&self, sorts: &[SortId]) -> Vec<SortId> {
        let (mut seen, mut pending, mut found) = (FxHashSet::default(), sorts.to_vec(), Vec::new());
        while let Some(sort) = pending.pop() {
            if seen.insert(sort) {
                found.push(sort);
                pending.extend(
                    self.generators(sort)
                        .flat_map(|generator| &self.functions[generator].arguments),
                );
            }
        }
        found
    }

    /// The class that stands for a sort, if that is opaque.
    pub fn opaque_class(&self, sort: SortId) -> Option<ClassId> {
        match self.sorts[sort].shape {
            Shape::Object(class) if self.classes[class].opaque => Some(class),
            _ => None,
        }
    }

    /// Does an axiom read as if the program made up this variable, of an opaque sort? So it does if the conditions
    /// only say what the value is not, or if there are none and no operation looks at it.
    pub fn generates(&self, axiom: AxiomId, variable: usize) -> bool {
        let axiom: &Axiom = &self.axioms[axiom];
        let mentions = |term: &&Term| term.variables().any(|own| own == variable);
        let is_false =
            |term: &Term| term.head == Head::Constant(Value::Atom(self.truth_generator(false)));
        let is_negative = |term: &Term| match term.head {
            Head::Differ(_) => true,
            Head::Equal(_) => term.arguments.iter().any(is_false),
            _ => term.primitive(self) == Some(Primitive::Not),
        };
        let is_operation = |term: &Term| {
            term.function().is_some_and(|function| !self.functions[function].generator)
        };
        let mut conditions = axiom.conditions.iter().filter(mentions).peekable();
        self.opaque_class(axiom.variables[variable].sort).is_some()
            && !axiom.pre.iter().any(|arc| mentions(&&arc.token))
            && match conditions.peek() {
                Some(_) => conditions.all(is_negative),
                None => !axiom.terms().flat_map(Term::subterms).filter(mentions).any(is_operation),
            }
    }
}

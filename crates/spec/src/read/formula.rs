//! Resolves the formula of a test, such as `<c.create(7)> not <c.withdraw(9)> T`, against a
//! specification.
//!
//! A test need not say which class an object has. The class is inferred from all the methods that
//! the formula calls on that object.

use pertinent_syntax::ast::WrittenCall;
use pertinent_syntax::formula::{Formula, WrittenFormula};
use pertinent_syntax::{Code, Diagnostic};

use super::{Caller, Inference};
use crate::schedule::{ALTERNATIVES, count_alternatives};
use crate::{ClassId, Request, Spec, Synchronisation, Variable};

/// A formula whose objects, and any other unknown words, are variables.
#[derive(Clone, Debug)]
pub struct OpenFormula {
    pub formula: Formula<Synchronisation<Request>>,
    pub variables: Vec<Variable>,
}

impl Spec {
    /// Resolves a formula. An object whose class is not written has the one class that offers all
    /// the methods called on it, or among several the one in `focus`, the classes under test.
    pub fn read_formula(
        &mut self,
        written: &WrittenFormula,
        focus: &[ClassId],
    ) -> Result<OpenFormula, Diagnostic> {
        let mut inference =
            Inference { focus: focus.to_vec(), ..Inference::new(self.outermost_scope()) };
        let sorts_before = self.sorts.count();
        let all_calls: Vec<&WrittenCall> =
            written.all_events().into_iter().flat_map(Synchronisation::calls).collect();

        let queued = written.try_map(&mut |event| {
            check_alternatives(event)?;
            event.try_map(&mut |call| {
                let prefers =
                    |spec: &Spec, class| is_likely_class(spec, class, call, &all_calls, focus);
                inference.add_request(self, Caller::Test { prefers: &prefers }, call)
            })
        })?;
        inference.solve(self)?;

        // A literal may have brought a new instance of the library.
        if self.sorts.count() > sorts_before {
            self.settle_equalities();
        }
        let formula = queued.map(|event| event.map(|request| inference.take_request(request)));
        Ok(OpenFormula { formula, variables: inference.variables })
    }
}

fn check_alternatives(event: &Synchronisation<WrittenCall>) -> Result<(), Diagnostic> {
    if count_alternatives(event) <= ALTERNATIVES {
        return Ok(());
    }
    let message = format!("this event has more alternatives than the limit of {ALTERNATIVES}");
    Err(Diagnostic::new(Code::Limit, event.calls()[0].span, message).help("split it"))
}

/// Whether the object of `call` is likely to be of a class. The class must offer every method that
/// is called on the object. It must also be in `focus`, or else be concrete where no class in
/// `focus` would do.
fn is_likely_class(
    spec: &Spec,
    class: ClassId,
    call: &WrittenCall,
    all_calls: &[&WrittenCall],
    focus: &[ClassId],
) -> bool {
    let offers_all = |class: ClassId| {
        all_calls
            .iter()
            .filter(|sibling| object_name(sibling) == object_name(call))
            .all(|sibling| spec.has_method(class, &sibling.method.text))
    };

    if !offers_all(class) {
        return false;
    }
    focus.contains(&class)
        || (spec.classes[class].concrete && !focus.iter().copied().any(offers_all))
}

fn object_name(call: &WrittenCall) -> Option<&str> {
    call.object.as_ref().map(|object| object.text.as_str())
}

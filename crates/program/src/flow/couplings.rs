//! Coupling sequences, after Alexander and Offutt, *Criteria for testing polymorphic
//! relationships*: two calls on one variable in a method, of which the second can use a field that
//! the first defined.
//!
//! Which fields those are depends on the class of the object. The *family* of a variable is the
//! classes that it can hold.

use std::collections::{BTreeMap, BTreeSet};

use super::effect::count_rebindings;
use super::walk::{CoupledCalls, FlowWalk};
use super::{CallId, CallSite, DefUse, Flows, Routine};
use crate::hierarchy::{ClassRef, MethodRef};
use crate::tree::SyntaxNode;

pub struct CouplingSequence<'h> {
    /// The variable that both calls are made on.
    pub variable: VariableKey<'h>,
    pub calls: [CallId; 2],
    pub family: Vec<ClassRef<'h>>,
    /// Each class of the family that couples the calls, with a last definition in the first call
    /// and a first use of it in the second.
    pub paths: BTreeSet<(ClassRef<'h>, DefUse)>,
}

/// A local variable or a field, as one method names it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableKey<'h> {
    pub method: MethodRef<'h>,
    pub name: &'h str,
}

/// What the source says about the object in a variable or a field.
pub struct KnownValue<'h> {
    /// The class of the project that it is declared with, or is first given an object of.
    pub class: Option<ClassRef<'h>>,
    pub has_declared_type: bool,
    pub first_value: Option<SyntaxNode<'h>>,
}

impl<'h> Flows<'h> {
    /// The calls on each variable of each method, in the order in which they are made.
    pub fn calls_by_variable(&self) -> BTreeMap<VariableKey<'h>, Vec<&CallSite<'h>>> {
        let mut by_variable = BTreeMap::<_, Vec<_>>::new();
        for call in &self.calls {
            if let (Some(method), Some(name)) = (call.method, call.variable_name()) {
                by_variable.entry(VariableKey { method, name }).or_default().push(call);
            }
        }
        by_variable
    }

    /// The coupling sequences of the subject, in the order of their calls.
    pub fn coupling_sequences(&self) -> Vec<CouplingSequence<'h>> {
        let mut sequences = Vec::new();
        for (variable, calls) in self.calls_by_variable() {
            if !self.index.is_subject(variable.method.file_position, calls[0].node.start()) {
                continue;
            }

            let family = self.family(variable, &calls);
            let mut paths_by_calls = BTreeMap::<_, BTreeSet<_>>::new();
            for &class in &family {
                let coupled = FlowWalk::coupled_calls(self, class, variable.method, variable.name);
                for CoupledCalls { calls, pair } in coupled {
                    paths_by_calls.entry(calls).or_default().insert((class, pair));
                }
            }
            for (calls, paths) in paths_by_calls {
                sequences.push(CouplingSequence { variable, calls, family: family.clone(), paths });
            }
        }
        sequences.sort_by_key(|sequence| sequence.calls);
        sequences
    }

    /// The classes that a variable can hold, given all the calls on it.
    fn family(&self, variable: VariableKey<'h>, calls: &[&CallSite<'h>]) -> Vec<ClassRef<'h>> {
        let Some(known) = self.known_value(variable.method, calls[0]) else { return Vec::new() };
        if let Some(value) = known.first_value
            && self.is_assigned_once(variable)
            && let Some(class) = variable.method.class_created_by(value)
        {
            return vec![class];
        }

        let goes_by_methods = match known.class {
            Some(class) if !class.is_structural => return class.concrete_subtypes(),
            Some(_) => true,
            None if known.has_declared_type => false,
            None => calls.iter().any(|call| self.language.flow.suggests_project_class(call.name)),
        };
        if !goes_by_methods {
            return Vec::new();
        }
        let answers_calls = |class| calls.iter().all(|call| !self.callees(class, call).is_empty());
        let classes = self.index.hierarchy.classes();
        classes.filter(|&class| !class.is_abstract() && answers_calls(class)).collect()
    }

    /// What is known about the receiver of a call in a method.
    fn known_value(&self, method: MethodRef<'h>, call: &CallSite<'h>) -> Option<KnownValue<'h>> {
        let receiver = call.receiver()?;
        let Some(variable) = method.variable(receiver) else {
            return self.language.flow.undeclared_field(method, receiver);
        };
        Some(KnownValue {
            class: method.class_of(variable),
            has_declared_type: variable.type_text().is_some(),
            first_value: variable.value(),
        })
    }

    /// Whether a variable is local, and keeps the object that it starts with.
    fn is_assigned_once(&self, VariableKey { method, name }: VariableKey<'h>) -> bool {
        method.locals().any(|local| local.name() == name)
            && count_rebindings(&self.effects[&Routine::Written(method)], name) == 1
    }
}

//! Anomalies: faults of inheritance that show in how fields are defined and used. The kinds are
//! those of Offutt and others, *A fault model for subtype inheritance and polymorphism*.
//!
//! A *definition* gives a field a value or changes that in place, and a *use* reads it. Each kind
//! has a module here, and this file has what they share. The search prefers silence to a guess:
//! where code cannot be followed, nothing is reported.

mod construction;
mod hidden_variable;
mod overriding;
mod type_use;

use std::collections::HashSet;
use std::rc::Rc;

use crate::extent::SourceLine;
use crate::flow::{AccessId, FieldSlot, FlowSummary, Flows, Routine};
use crate::hierarchy::{ClassRef, FieldRef, MethodRef};
use crate::model::MemberKind;
use crate::tree::SyntaxNode;

pub struct Anomaly {
    /// `type-use`, `state-definition`, `hidden-variable`, `construction` or `visibility`.
    pub kind: &'static str,
    pub class: String,
    pub field: String,
    pub message: String,
    /// The lines concerned, each with what happens there.
    pub places: Vec<(SourceLine, String)>,
    /// Source that would show the anomaly, with the names of parameters for arguments.
    pub calls: Vec<String>,
}

/// What the search for anomalies needs to know about a language.
pub trait AnomalyRules: Sync {
    /// The source that creates an object of a class with some arguments.
    fn spell_creation(&self, class: &str, arguments: &str) -> String;

    /// The arguments that the constructor needs which the language supplies for a class.
    fn implicit_arguments(&self, _class: ClassRef) -> Vec<String> {
        Vec::new()
    }

    /// Whether an expression is itself assigned to, and not just changed in place.
    fn is_assigned(&self, expression: SyntaxNode) -> bool;

    /// Whether an expression is a single literal.
    fn is_literal(&self, _expression: SyntaxNode) -> bool {
        false
    }

    /// Whether a field is declared with a type whose values cannot be changed in place.
    fn is_immutable(&self, _field: FieldRef) -> bool {
        false
    }

    /// Whether reading a field gives its initial value even before its class's constructor has run.
    fn has_value_before_construction(&self, field: FieldRef) -> bool;

    /// Whether a node shows that its method allows for a field of this name having no value yet.
    fn guards_against_unset(&self, node: SyntaxNode, field_name: &str) -> bool;
}

/// The anomalies of the subject.
pub(crate) fn all(flows: &Flows) -> Vec<Anomaly> {
    let mut anomalies = Vec::new();
    for class in flows.index.subject_classes().filter(|class| class.parent().is_some()) {
        let search = ClassSearch { flows, class };
        anomalies.extend(search.hidden_variables());
        anomalies.extend(search.faulty_overrides());
        anomalies.extend(search.early_uses());
        anomalies.extend(search.bypasses());
    }
    anomalies.extend(type_use::in_clients(flows));

    // One report of each kind is enough for a line of a class.
    let mut seen = HashSet::new();
    anomalies.retain(|anomaly| {
        let (first_place, _) = &anomaly.places[0];
        seen.insert((anomaly.kind, anomaly.class.clone(), first_place.clone()))
    });
    anomalies
}

/// A method, and a use in it of what earlier calls have left in a field.
#[derive(Clone, Copy)]
struct FieldReader<'h> {
    method: MethodRef<'h>,
    used: AccessId,
}

/// Looks for anomalies in how an object of one class behaves.
struct ClassSearch<'f, 'h> {
    flows: &'f Flows<'h>,
    class: ClassRef<'h>,
}

impl<'h> ClassSearch<'_, 'h> {
    fn rules(&self) -> &'static dyn AnomalyRules {
        self.flows.language.anomalies
    }

    /// What a routine does to an object of the class.
    fn summary(&self, routine: impl Into<Routine<'h>>) -> Rc<FlowSummary<'h>> {
        self.flows.summary(self.class, routine)
    }

    /// What a method does to an object of the class that declares it.
    fn summary_in_declaring_class(&self, method: MethodRef<'h>) -> Rc<FlowSummary<'h>> {
        self.flows.summary(method.class.unwrap_or(self.class), method)
    }

    /// The methods that other code can call on an object of the class.
    fn entry_points(&self) -> Vec<MethodRef<'h>> {
        self.flows.entry_points(self.class)
    }

    /// The first of some accesses that is to a field.
    fn access_to<'a>(
        &self,
        slot: FieldSlot<'h>,
        accesses: impl IntoIterator<Item = &'a AccessId>,
    ) -> Option<AccessId> {
        accesses.into_iter().copied().find(|&access| self.flows.slot(access) == slot)
    }

    /// A definition that gives a field a value, at any point of a call.
    fn definition_of(&self, slot: FieldSlot<'h>, summary: &FlowSummary) -> Option<AccessId> {
        let accesses = summary.accesses.iter();
        self.access_to(slot, accesses.filter(|&&access| self.flows.accesses[access].gives_value()))
    }

    fn defines(&self, slot: FieldSlot<'h>, summary: &FlowSummary) -> bool {
        self.definition_of(slot, summary).is_some()
    }

    /// Whether a call may define or use a field.
    fn touches(&self, slot: FieldSlot<'h>, summary: &FlowSummary) -> bool {
        self.access_to(slot, &summary.accesses).is_some()
    }

    /// A suitable method that uses what earlier calls have left in a field. The method that changes
    /// least is chosen, since it makes the plainest example.
    fn reader_of(
        &self,
        slot: FieldSlot<'h>,
        is_suitable: impl Fn(MethodRef<'h>) -> bool,
    ) -> Option<FieldReader<'h>> {
        let mut readers = Vec::new();
        for method in self.entry_points().into_iter().filter(|&method| is_suitable(method)) {
            if let Some(used) = self.access_to(slot, &self.summary(method).exposed_uses) {
                readers.push(FieldReader { method, used });
            }
        }
        readers.into_iter().min_by_key(|reader| self.summary(reader.method).last_definitions.len())
    }

    /// The line of an access, with what happens there.
    fn note_at_access(&self, id: AccessId) -> (SourceLine, String) {
        let access = &self.flows.accesses[id];
        let verb = if access.is_definition() { "sets" } else { "reads" };
        let note = format!("`{}` {verb} `{}`", self.flows.member_name(id), access.slot.name);
        (self.flows.place(id), note)
    }

    /// An anomaly of the class, which a call of each of `routines` in turn would show.
    fn anomaly(
        &self,
        kind: &'static str,
        slot: FieldSlot,
        message: String,
        places: Vec<(SourceLine, String)>,
        routines: &[Routine<'h>],
    ) -> Anomaly {
        let class = self.class.name.clone();
        let calls = self.example(routines);
        Anomaly { kind, class, field: slot.name.into(), message, places, calls }
    }

    /// Source that makes an object and calls some routines on it. If the first routine is no
    /// constructor, the constructor with the fewest arguments is used.
    fn example(&self, routines: &[Routine<'h>]) -> Vec<String> {
        let constructors = self.flows.constructors(self.class);
        let constructor = match routines.first() {
            Some(first) if constructors.contains(first) => Some(first),
            _ => constructors.iter().min_by_key(|&&candidate| self.arguments_for(candidate).len()),
        };
        let arguments = constructor.map(|&chosen| self.arguments_for(chosen)).unwrap_or_default();
        let creation = self.rules().spell_creation(self.class.name(), &arguments.join(", "));

        let mut lines = vec![format!("o = {creation}")];
        for &routine in routines.iter().filter(|routine| !constructors.contains(routine)) {
            let Some(method) = routine.method() else { continue };
            let name = method.name();
            lines.push(if method.is(MemberKind::Getter) {
                format!("o.{name}")
            } else if method.is(MemberKind::Setter) {
                format!("o.{name} = value")
            } else {
                format!("o.{name}({})", self.arguments_for(routine).join(", "))
            });
        }
        lines
    }

    fn arguments_for(&self, routine: Routine) -> Vec<String> {
        match routine {
            Routine::Written(method) => {
                method.parameters().map(|parameter| parameter.name().to_owned()).collect()
            }
            Routine::Implicit(class) => self.rules().implicit_arguments(class),
        }
    }
}

/// The line of a node of a method, with what the method does there.
fn note_in_method(method: MethodRef, node: SyntaxNode, action: &str) -> (SourceLine, String) {
    let place = SourceLine { file: method.file_position, line: node.line() };
    (place, format!("`{}` {action}", method.qualified_name()))
}

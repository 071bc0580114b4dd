//! How values flow through the fields of an object, from one method to the next.
//!
//! An *access* to a field is a *definition*, which gives it a value, or a *use*, which reads it. A
//! change in place, such as `items.add(x)`, is both. Each language lowers its code to a tree of
//! [`Effect`]s, which keeps only the accesses, the calls and the control flow. `summary` then works
//! out which definitions reach which uses, and `couplings` does so for the calls on a variable.
//!
//! Every branch is taken to be possible. Static fields are left out, and so is what another object
//! does to a field, even an object of an inner class.

mod builder;
mod couplings;
mod effect;
mod summary;
mod walk;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use crate::extent::SourceLine;
use crate::frontend::DataFlow;
use crate::hierarchy::{ClassRef, ExtentIndex, FieldRef, Lineage, MethodRef};
use crate::model::Visibility;
use crate::tree::SyntaxNode;
pub use builder::{FlowBuilder, is_changing_method};
pub use couplings::{CouplingSequence, KnownValue, VariableKey};
pub use effect::{
    AccessId, AccessKind, AccessTime, CallId, CallSite, CallTarget, Effect, FieldAccess, FieldSlot,
    TryBlocks,
};
pub use summary::{DefUse, FlowSummary};

/// What following data flow needs to know about a language.
pub trait FlowRules: Sync {
    /// The effects of a statement or an expression, in the order in which they happen.
    fn lower<'h>(&self, builder: &mut FlowBuilder<'_, 'h>, node: SyntaxNode<'h>)
    -> Vec<Effect<'h>>;

    /// The effects of the code that runs for each new object, whichever constructor makes it.
    fn lower_initialisers<'h>(
        &self,
        _builder: &mut FlowBuilder<'_, 'h>,
        _class: ClassRef<'h>,
    ) -> Vec<Effect<'h>> {
        Vec::new()
    }

    /// The effects of a constructor of `class`, whose initialisers have the given effects. If the
    /// builder has no method, this is the constructor that the language supplies.
    fn lower_constructor<'h>(
        &self,
        builder: &mut FlowBuilder<'_, 'h>,
        class: ClassRef<'h>,
        initialisers: &[Effect<'h>],
    ) -> Vec<Effect<'h>>;

    /// The field of the code's object that an expression names, if any.
    fn field_slot<'h>(
        &self,
        builder: &FlowBuilder<'_, 'h>,
        node: SyntaxNode<'h>,
    ) -> Option<FieldSlot<'h>>;

    /// Whether the code under a node may run later, or with other variables than those around it.
    fn is_deferred(&self, node: SyntaxNode) -> bool;

    /// The class whose supplied constructor makes an object of the first class of a lineage, if no
    /// written constructor does.
    fn implicit_constructor<'h>(&self, lineage: Lineage<'h>) -> Option<ClassRef<'h>>;

    /// Whether the compiler copies the value of a field to wherever it is used.
    fn is_inlined(&self, _field: FieldRef) -> bool {
        false
    }

    /// What is known of a field that has no declaration, which `expression` names in `method`.
    fn undeclared_field<'h>(
        &self,
        _method: MethodRef<'h>,
        _expression: SyntaxNode<'h>,
    ) -> Option<KnownValue<'h>> {
        None
    }

    /// Whether a call of this name on a variable with no type suggests that the variable holds an
    /// object of the project.
    fn suggests_project_class(&self, _method_name: &str) -> bool {
        false
    }
}

/// Code that a call can run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Routine<'h> {
    Written(MethodRef<'h>),
    /// The constructor that the language or a decorator supplies for a class.
    Implicit(ClassRef<'h>),
}

impl<'h> Routine<'h> {
    pub fn method(self) -> Option<MethodRef<'h>> {
        match self {
            Routine::Written(method) => Some(method),
            Routine::Implicit(_) => None,
        }
    }
}

impl<'h> From<MethodRef<'h>> for Routine<'h> {
    fn from(method: MethodRef<'h>) -> Routine<'h> {
        Routine::Written(method)
    }
}

/// The summary of each routine on an object of each class. It is `None` while it is worked out.
type SummaryTable<'h> = HashMap<(ClassRef<'h>, Routine<'h>), Option<Rc<FlowSummary<'h>>>>;

/// The effects of all the code of an extent.
pub struct Flows<'h> {
    pub index: &'h ExtentIndex<'h>,
    pub language: &'static DataFlow,
    /// Every access to a field. A position here is an [`AccessId`].
    pub accesses: Vec<FieldAccess<'h>>,
    /// Every call that is followed. A position here is a [`CallId`].
    pub calls: Vec<CallSite<'h>>,
    effects: HashMap<Routine<'h>, Vec<Effect<'h>>>,
    summaries: RefCell<SummaryTable<'h>>,
}

impl<'h> Flows<'h> {
    /// Lowers all the code. `None` if the language's data flow is not followed.
    pub fn of(index: &'h ExtentIndex<'h>) -> Option<Flows<'h>> {
        let language = index.frontend().data_flow.as_ref()?;
        let rules = language.flow;
        let mut flows = Flows {
            index,
            language,
            accesses: Vec::new(),
            calls: Vec::new(),
            effects: HashMap::new(),
            summaries: RefCell::default(),
        };

        // Initialisers are lowered once, so that all the constructors share their accesses.
        let mut initialisers = HashMap::new();
        for class in index.hierarchy.classes() {
            let builder = &mut FlowBuilder::for_class(&mut flows, class);
            initialisers.insert(class, rules.lower_initialisers(builder, class));
        }

        for method in index.methods() {
            let builder = &mut FlowBuilder::for_method(&mut flows, method);
            let effects = match method.class {
                Some(class) if method.is_constructor() => {
                    rules.lower_constructor(builder, class, &initialisers[&class])
                }
                _ => builder.lower(method.body()),
            };
            flows.effects.insert(Routine::Written(method), effects);
        }

        for class in index.hierarchy.classes() {
            let builder = &mut FlowBuilder::for_class(&mut flows, class);
            let effects = rules.lower_constructor(builder, class, &initialisers[&class]);
            flows.effects.insert(Routine::Implicit(class), effects);
        }
        Some(flows)
    }

    /// The routines that can make an object of a class.
    pub fn constructors(&self, class: ClassRef<'h>) -> Vec<Routine<'h>> {
        match self.language.flow.implicit_constructor(class.lineage()) {
            Some(supplier) => vec![Routine::Implicit(supplier)],
            None => as_routines(class.visible_constructors()),
        }
    }

    /// The methods that other code can call on an object of a class, once it has been made.
    pub fn entry_points(&self, class: ClassRef<'h>) -> Vec<MethodRef<'h>> {
        let mut methods = class.visible_methods();
        methods.retain(|method| {
            method.has_body()
                && method.visibility != Visibility::Private
                && !method.is_static
                && !method.is_constructor()
        });
        methods
    }

    /// The field that an access is to.
    pub fn slot(&self, access: AccessId) -> FieldSlot<'h> {
        self.accesses[access].slot
    }

    /// The line that an access is on.
    pub fn place(&self, access: AccessId) -> SourceLine {
        let access = &self.accesses[access];
        SourceLine { file: access.class.file_position(), line: access.node.line() }
    }

    /// The name of the method that has an access, or else that of the class.
    pub fn member_name(&self, access: AccessId) -> String {
        let access = &self.accesses[access];
        match access.method {
            Some(method) => method.qualified_name(),
            None => access.class.name.clone(),
        }
    }

    /// What a call may run, if its receiver is an object of `class`.
    pub fn callees(&self, class: ClassRef<'h>, call: &CallSite<'h>) -> Vec<Routine<'h>> {
        let lineage = class.lineage();
        match call.target {
            CallTarget::Super(writer) if class.frontend().objects.has_dynamic_super => {
                self.inherited_callees(lineage.after(writer).unwrap_or(lineage), call)
            }
            CallTarget::Super(writer) => self.inherited_callees(writer.ancestors(), call),
            CallTarget::Ancestor(named) => self.inherited_callees(named.lineage(), call),
            CallTarget::Constructor(made) => {
                let takes_arguments = |method: MethodRef| {
                    method.parameter_count() == call.argument_count || method.member.is_variadic()
                };
                let mut constructors = self.constructors(made);
                constructors.retain(|constructor| constructor.method().is_none_or(takes_arguments));
                constructors
            }
            CallTarget::This => {
                // A method that cannot be overridden is bound in the class that has the call.
                let in_writer = call.methods_in(call.class.map_or(lineage, ClassRef::lineage));
                if !in_writer.is_empty() && in_writer.iter().all(|method| !method.is_virtual) {
                    return as_routines(in_writer);
                }
                as_routines(call.methods_in(lineage))
            }
            CallTarget::Variable(_) => as_routines(call.methods_in(lineage)),
        }
    }

    /// What a call runs among some ancestors. That may be a constructor, if it is called by name.
    fn inherited_callees(&self, ancestors: Lineage<'h>, call: &CallSite<'h>) -> Vec<Routine<'h>> {
        if self.calls_constructor_by_name(call)
            && let Some(supplier) = self.language.flow.implicit_constructor(ancestors)
        {
            return vec![Routine::Implicit(supplier)];
        }
        as_routines(call.methods_in(ancestors))
    }

    fn calls_constructor_by_name(&self, call: &CallSite) -> bool {
        self.index.frontend().objects.constructor_method == Some(call.name)
    }
}

fn as_routines(methods: Vec<MethodRef>) -> Vec<Routine> {
    methods.into_iter().map(Routine::Written).collect()
}

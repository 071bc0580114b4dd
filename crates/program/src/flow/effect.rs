//! The form that every language's code is lowered to for the analysis of data flow: accesses to
//! fields, calls, and the control flow between them.

use crate::hierarchy::{ClassRef, FieldRef, Lineage, MethodRef};
use crate::tree::SyntaxNode;

/// The number of a [`FieldAccess`]. Probes report accesses by these numbers.
pub type AccessId = usize;

/// The number of a [`CallSite`]. Probes report calls by these numbers.
pub type CallId = usize;

/// Identifies a field of an object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldSlot<'h> {
    /// The class that the field belongs to, or `None` if all classes share a field of this name.
    pub owner: Option<ClassRef<'h>>,
    pub name: &'h str,
}

impl<'h> FieldSlot<'h> {
    /// The declaration of the field in its owner, if it has both.
    pub fn declaration(self) -> Option<FieldRef<'h>> {
        self.owner?.declared_field(self.name)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum AccessKind {
    /// The field gets a value, or its value is changed in place.
    Definition,
    Use,
}

/// When an access happens, in terms of the source. This tells where its probe goes.
#[derive(Clone, Copy)]
pub enum AccessTime<'h> {
    /// As the object that has the field is evaluated.
    WithReceiver,
    /// Once this assignment has been evaluated.
    After(SyntaxNode<'h>),
    /// At the field's declaration. A blank declaration gives the field no value.
    Declared { declaration: SyntaxNode<'h>, is_blank: bool },
    /// In a generated constructor, which has no source.
    Generated,
}

/// One place where code defines or uses a field of its object.
pub struct FieldAccess<'h> {
    pub slot: FieldSlot<'h>,
    pub kind: AccessKind,
    /// The class whose code has the access.
    pub class: ClassRef<'h>,
    /// `None` in an initialiser or a generated constructor.
    pub method: Option<MethodRef<'h>>,
    pub node: SyntaxNode<'h>,
    pub time: AccessTime<'h>,
}

impl FieldAccess<'_> {
    pub fn is_definition(&self) -> bool {
        self.kind == AccessKind::Definition
    }

    /// Whether the access is a definition, and not merely a blank declaration.
    pub fn gives_value(&self) -> bool {
        self.is_definition() && !matches!(self.time, AccessTime::Declared { is_blank: true, .. })
    }
}

/// The object that a call is made on, and where the search for the method starts.
#[derive(Clone, Copy, PartialEq)]
pub enum CallTarget<'h> {
    This,
    /// The code's object, with the search starting after this class.
    Super(ClassRef<'h>),
    /// The code's object, with the search starting at this class.
    Ancestor(ClassRef<'h>),
    /// The code's object, with a constructor of this class.
    Constructor(ClassRef<'h>),
    /// Another object, by the name of the variable or field that holds it.
    Variable(&'h str),
}

/// One place where code calls a method.
pub struct CallSite<'h> {
    pub target: CallTarget<'h>,
    pub name: &'h str,
    pub argument_count: usize,
    /// The class and the method whose code has the call.
    pub class: Option<ClassRef<'h>>,
    pub method: Option<MethodRef<'h>>,
    pub node: SyntaxNode<'h>,
}

impl<'h> CallSite<'h> {
    /// The name of the variable that the call is made on, unless it is made on the code's object.
    pub fn variable_name(&self) -> Option<&'h str> {
        match self.target {
            CallTarget::Variable(name) => Some(name),
            _ => None,
        }
    }

    /// The expression before the dot.
    pub fn receiver(&self) -> Option<SyntaxNode<'h>> {
        self.method?.frontend().syntax.invocation(self.node)?.receiver
    }

    /// The written methods of a lineage that the call may mean.
    pub fn methods_in(&self, lineage: Lineage<'h>) -> Vec<MethodRef<'h>> {
        lineage.callees(self.class, self.name, self.argument_count)
    }
}

/// Something that code does. A list of effects happens in order.
#[derive(Clone)]
pub enum Effect<'h> {
    Access(AccessId),
    Call(CallId),
    /// The variable or field of this name is given another object.
    Rebind(&'h str),
    /// Code that cannot be followed gets hold of the object.
    Escape,
    /// Exactly one of the branches runs.
    Either(Vec<Vec<Effect<'h>>>),
    /// Runs `body` and then `next`, over and over until a `Break`. A `Continue` goes to `next`.
    Repeat {
        body: Vec<Effect<'h>>,
        next: Vec<Effect<'h>>,
    },
    /// What a `Break` leaves.
    Breakable(Vec<Effect<'h>>),
    Try(TryBlocks<'h>),
    Break,
    Continue,
    Return,
    Throw,
}

#[derive(Clone)]
pub struct TryBlocks<'h> {
    pub body: Vec<Effect<'h>>,
    /// What runs after the body if that threw nothing.
    pub on_success: Vec<Effect<'h>>,
    pub handlers: Vec<Vec<Effect<'h>>>,
    pub finally: Vec<Effect<'h>>,
}

impl<'h> Effect<'h> {
    /// Some effects that may or may not happen.
    pub fn maybe(effects: Vec<Effect<'h>>) -> Effect<'h> {
        Effect::Either(vec![effects, Vec::new()])
    }

    /// A loop that a `Break` can leave.
    pub fn breakable_loop(body: Vec<Effect<'h>>, next: Vec<Effect<'h>>) -> Effect<'h> {
        Effect::Breakable(vec![Effect::Repeat { body, next }])
    }

    /// Whether control never goes on to what follows this effect.
    pub fn is_jump(&self) -> bool {
        matches!(self, Effect::Break | Effect::Continue | Effect::Return | Effect::Throw)
    }
}

/// How many places among some effects give a variable another object.
pub fn count_rebindings(effects: &[Effect], variable: &str) -> usize {
    let count = |effects: &Vec<Effect>| count_rebindings(effects, variable);
    let count_in_effect = |effect: &Effect| match effect {
        Effect::Rebind(name) if *name == variable => 1,
        Effect::Either(branches) => branches.iter().map(count).sum(),
        Effect::Repeat { body, next } => count(body) + count(next),
        Effect::Breakable(body) => count(body),
        Effect::Try(TryBlocks { body, on_success, handlers, finally }) => {
            handlers.iter().chain([body, on_success, finally]).map(count).sum()
        }
        _ => 0,
    };
    effects.iter().map(count_in_effect).sum()
}

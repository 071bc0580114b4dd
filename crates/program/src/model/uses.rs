//! What a piece of code does with its object: the members that it uses, and whether it does
//! anything that cannot be followed. The code is that of a member, or of a binding's call.

/// What the `$` of a binding's template becomes, so that the call can be parsed as source.
pub const PLACEHOLDER_PREFIX: &str = "pertinent_";

/// The identifier that `$self` becomes.
pub const SELF: &str = "pertinent_self";

/// The identifier that `$class` becomes.
pub const CLASS: &str = "pertinent_class";

/// A binding's template with its `$` names made into identifiers. `$$` stands for a plain `$`.
pub fn call_source(template: &str) -> String {
    let pieces = template.trim().split("$$").map(|piece| piece.replace('$', PLACEHOLDER_PREFIX));
    pieces.collect::<Vec<_>>().join("$")
}

/// The dotted names in the source of a call that may be those of modules or classes.
pub fn global_names(call: &str) -> impl Iterator<Item = &str> {
    let names = call.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    names.filter(|name| {
        !name.is_empty() && !name.starts_with('.') && !name.starts_with(PLACEHOLDER_PREFIX)
    })
}

/// A summary of some code. It does not say in what order, or on which branch, a use happens.
#[derive(Clone, Default)]
pub struct BodySummary {
    pub uses: Vec<MemberUse>,
    /// The first thing that the code does which cannot be followed, as in "uses `eval`".
    pub opaque: Option<String>,
    /// Whether the code makes an object of the class that it is called on.
    pub creates: bool,
}

impl BodySummary {
    pub fn add_use(&mut self, receiver: UseReceiver, name: &str, kind: UseKind) {
        self.uses.push(MemberUse::new(receiver, name, kind));
    }

    /// Notes why the code cannot be followed, unless a reason is known already.
    pub fn mark_opaque(&mut self, reason: impl Into<String>) {
        self.opaque.get_or_insert_with(|| reason.into());
    }

    /// Notes that code which is not in view gets hold of the object.
    pub fn mark_escape(&mut self) {
        self.mark_opaque("passes the object to other code");
    }
}

/// One place where code calls, reads or writes a member.
#[derive(Clone)]
pub struct MemberUse {
    pub receiver: UseReceiver,
    pub name: String,
    pub kind: UseKind,
    /// The members that the language tries in turn if there is none of this name.
    pub fallbacks: Vec<String>,
}

impl MemberUse {
    pub fn new(receiver: UseReceiver, name: &str, kind: UseKind) -> MemberUse {
        MemberUse { receiver, name: name.into(), kind, fallbacks: Vec::new() }
    }
}

/// The object that a member is used on.
#[derive(Clone, PartialEq, Eq)]
pub enum UseReceiver {
    This,
    Super,
    /// The code's object, with the member taken from the named class: `Base.close(self)`.
    Class(String),
    /// Another object, which may be of the same class.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UseKind {
    /// A call, with the number of arguments where that selects among overloads.
    Call(Option<usize>),
    Read,
    /// A read after which the value may be changed in place.
    Share,
    Write,
}

impl UseKind {
    pub fn is_call(self) -> bool {
        matches!(self, UseKind::Call(_))
    }
}

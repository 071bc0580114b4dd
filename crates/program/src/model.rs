//! Source code in no particular language: files, classes, members, and what each member does with its object.
//!
//! Readers fill this in from one file at a time, so names here are as written, and not yet resolved.

use crate::tree::Node;

/// What `$self` and `$class` are called when a call is parsed.
pub const SELF: &str = "pertinent_self";
pub const CLASS: &str = "pertinent_class";

#[derive(Default)]
pub struct Module {
    /// In Java only.
    pub package: String,
    pub classes: Vec<Class>,
    pub imports: Vec<Import>,
    /// A name, and the dotted name that it stands for. JavaScript's exports are here, under [`exported`] names.
    pub aliases: Vec<(String, String)>,
    pub patches: Vec<Patch>,
    /// Whether it imports something whose name is computed.
    pub imports_anything: bool,
    /// Whether it changes where imports are looked for.
    pub redirects_imports: bool,
}

pub fn exported(name: &str) -> String {
    format!("export {name}")
}

pub struct Import {
    /// The name that it binds: `*` for all of the module's, and empty for none.
    pub local: String,
    pub module: String,
    /// What is taken from the module, if not the module itself.
    pub name: Option<String>,
}

impl Import {
    pub fn new(local: &str, module: &str, name: Option<&str>) -> Import {
        Import { local: local.into(), module: module.into(), name: name.map(Into::into) }
    }
}

/// A change to a class from outside its body.
#[derive(Clone)]
pub struct Patch {
    pub class: String,
    /// `None` if it could be any.
    pub member: Option<String>,
    pub line: usize,
}

#[derive(Default)]
pub struct Class {
    /// Dotted, if it is nested.
    pub name: String,
    pub bases: Vec<Base>,
    pub interface: bool,
    pub members: Vec<Member>,
    /// Why the class may not be what its body says, as in "has a metaclass".
    pub doubt: Option<String>,
}

pub struct Base {
    pub name: String,
    pub interface: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Method,
    Getter,
    Setter,
    /// A declared field or class attribute. The body is that of its initial value.
    Field,
    Constructor,
    /// Any other code that runs when the class or an object is made.
    Initialiser,
}

#[derive(Clone, Default)]
pub struct Member {
    pub name: String,
    pub kind: Kind,
    /// A member hides the inherited ones that have its name and this signature.
    pub signature: String,
    pub parameters: Vec<Parameter>,
    /// Calls of it are bound where they are written, and do not dispatch.
    pub bound: bool,
    pub is_abstract: bool,
    /// A Java field that has no initial value.
    pub starts_blank: bool,
    pub line: usize,
    pub body: Body,
    pub forwarding: Forwarding,
}

impl Member {
    pub fn at(node: Node, name: &str, kind: Kind) -> Member {
        Member { name: name.into(), kind, line: node.line(), ..Member::default() }
    }

    pub fn is_code(&self) -> bool {
        matches!(self.kind, Kind::Method | Kind::Getter | Kind::Setter)
    }
}

#[derive(Clone, Default)]
pub struct Parameter {
    pub name: String,
    pub default: Option<String>,
    pub variadic: bool,
}

/// How a constructor calls the inherited one.
#[derive(Clone, Default)]
pub enum Forwarding {
    /// Not at all, not always, or with other arguments than its own.
    #[default]
    Other,
    /// With its first `count` parameters unchanged, some of them by the keywords given with their positions.
    Parameters { to: Receiver, count: usize, keywords: Vec<(usize, String)>, does_more: bool },
    /// It is made from the declared fields, inherited ones included.
    Generated,
}

#[derive(Clone, Default)]
pub struct Body {
    pub uses: Vec<Use>,
    /// What it does that cannot be followed, as in "passes the object to other code".
    pub opaque: Option<String>,
    /// Whether it makes an object of the class that it is called on.
    pub creates: bool,
}

impl Body {
    pub fn add(&mut self, receiver: Receiver, name: &str, access: Access) {
        self.uses.push(Use { receiver, name: name.into(), access, fallbacks: Vec::new() });
    }

    pub fn give_up(&mut self, why: impl Into<String>) {
        self.opaque.get_or_insert_with(|| why.into());
    }

    pub fn escape(&mut self) {
        self.give_up("passes the object to other code");
    }
}

#[derive(Clone)]
pub struct Use {
    pub receiver: Receiver,
    pub name: String,
    pub access: Access,
    /// The members that the language tries in turn if there is none of this name.
    pub fallbacks: Vec<String>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Receiver {
    This,
    Super,
    /// The object, with the member taken from this class: `Base.m(self)`.
    Class(String),
    /// Another object, which may be of the same class.
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// With the number of arguments, where that selects among overloads.
    Call(Option<usize>),
    Read,
    /// A read after which the value may be changed in place.
    Share,
    Write,
}

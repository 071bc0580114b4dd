//! The one model of source code, in no particular language: a file's classes, their members, and
//! its imports.
//!
//! Each language's reader fills the model in from one file at a time, so names here are as they
//! are written, and not yet resolved. Each declaration has a [`NodeSpan`] that leads back to its
//! syntax, for the analyses that point to code or rewrite it.

pub mod forwarding;
mod uses;

use std::ops::Range;
use std::sync::OnceLock;

use crate::tree::{NodeSpan, SyntaxNode};
use forwarding::Forwarding;
pub use uses::{
    BodySummary, CLASS, MemberUse, PLACEHOLDER_PREFIX, SELF, UseKind, UseReceiver, call_source,
    global_names,
};

/// What one file declares.
#[derive(Default)]
pub struct SourceModule {
    /// The package that the file declares itself to be in. It is empty if there is none.
    pub package: String,
    /// The classes, nested classes included, in the order in which they start.
    pub classes: Vec<SourceClass>,
    /// The functions that are in no class.
    pub functions: Vec<ClassMember>,
    pub imports: Vec<ModuleImport>,
    pub aliases: Vec<Alias>,
    pub patches: Vec<Patch>,
    /// Whether the file imports something whose name is computed.
    pub imports_anything: bool,
    /// Whether the file changes where imports are looked for.
    pub redirects_imports: bool,
}

impl SourceModule {
    pub fn add_import(&mut self, local: &str, module: &str, name: Option<&str>) {
        let name = name.map(String::from);
        self.imports.push(ModuleImport { local: local.into(), module: module.into(), name });
    }

    pub fn add_alias(&mut self, name: &str, target: &str) {
        self.aliases.push(Alias { name: name.into(), target: target.into() });
    }

    pub fn add_patch(&mut self, class: &str, member: Option<&str>, line: usize) {
        self.patches.push(Patch { class: class.into(), member: member.map(String::from), line });
    }
}

/// A module that a file loads, and a name that the file binds by doing so.
pub struct ModuleImport {
    /// The name that is bound: `*` for all of the module's names, and empty for none.
    pub local: String,
    pub module: String,
    /// What is taken from the module, or `None` for the module itself.
    pub name: Option<String>,
}

/// A name at the top level of a file that stands for a dotted name.
pub struct Alias {
    pub name: String,
    pub target: String,
}

/// Code outside a class that may change the class, such as `Account.close = f`.
pub struct Patch {
    /// The expression that is changed, which may turn out not to be a class.
    pub class: String,
    /// The member that is replaced, or `None` if it could be any.
    pub member: Option<String>,
    pub line: usize,
}

pub struct SourceClass {
    /// The name, which is dotted if the class is nested.
    pub name: String,
    /// The whole declaration, with its annotations or decorators.
    pub span: NodeSpan,
    pub bases: Vec<Base>,
    pub members: Vec<ClassMember>,
    pub is_interface: bool,
    /// Whether the declaration itself rules out objects of the class.
    pub is_declared_abstract: bool,
    /// Whether the class stands for any class that has its methods, related or not.
    pub is_structural: bool,
    /// Why the class may not be what its body says, as in "has a decorator".
    pub doubt: Option<String>,
}

impl SourceClass {
    /// A plain class with no bases or members yet.
    pub fn new(declaration: SyntaxNode, name: String) -> SourceClass {
        SourceClass {
            name,
            span: declaration.span(),
            bases: Vec::new(),
            members: Vec::new(),
            is_interface: false,
            is_declared_abstract: false,
            is_structural: false,
            doubt: None,
        }
    }

    pub fn has_member(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.name == name)
    }

    pub fn has_constructor(&self) -> bool {
        self.members.iter().any(|member| member.kind == MemberKind::Constructor)
    }
}

/// A class or an interface that a declaration extends or implements.
#[derive(Clone, PartialEq)]
pub struct Base {
    pub name: String,
    pub is_interface: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum MemberKind {
    #[default]
    Method,
    Getter,
    Setter,
    /// A declared field or a class attribute. Its body is that of its initial value.
    Field,
    Constructor,
    /// Any other code that runs when the class or an object is made.
    Initialiser,
}

/// A member of a class, as the running program has it.
#[derive(Clone, Default)]
pub struct ClassMember {
    /// The name that the member is looked up by, which the language may have mangled.
    pub name: String,
    pub kind: MemberKind,
    /// A member hides the inherited members that have its name and this signature.
    pub signature: String,
    /// The parameters, without any that receives the object.
    pub parameters: Vec<FormalParameter>,
    /// Whether uses of the member are bound where they are written, and do not dispatch.
    pub is_bound: bool,
    pub is_abstract: bool,
    /// Whether the member is a field whose declaration runs no code and sets no value.
    pub starts_blank: bool,
    pub line: usize,
    pub body: BodySummary,
    pub forwarding: Forwarding,
    pub declaration: Declaration,
}

impl ClassMember {
    /// A member on the line of `node`, with an empty body and no declaration yet.
    pub fn new(node: SyntaxNode, name: &str, kind: MemberKind) -> ClassMember {
        ClassMember { name: name.into(), kind, line: node.line(), ..ClassMember::default() }
    }

    /// Whether the member runs when it is used, and not when the object or the class is made.
    pub fn is_callable(&self) -> bool {
        matches!(self.kind, MemberKind::Method | MemberKind::Getter | MemberKind::Setter)
    }

    pub fn is_variadic(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.kind != ParameterKind::Single)
    }
}

/// How a member is written. That need not follow from its kind: `size = len` is written as a field,
/// and may be a method.
#[derive(Clone, Default)]
pub enum Declaration {
    /// The member has no declaration to itself. The language, a decorator or the declaration of
    /// another member gives rise to it.
    #[default]
    Implied,
    Function(FunctionDeclaration),
    Field(FieldDeclaration),
}

/// The written form of a method, a constructor or a function.
#[derive(Clone)]
pub struct FunctionDeclaration {
    /// The whole declaration, with its annotations or decorators.
    pub span: NodeSpan,
    pub name: NodeSpan,
    /// `None` if there is no code to run, as in an abstract method.
    pub body: Option<NodeSpan>,
    /// What the code calls its object or class: `this`, `self` or `cls`. It may be empty.
    pub self_name: String,
    /// The type of the result as it is written. It is empty if there is none.
    pub result_type: String,
    /// Whether the function runs with no object.
    pub is_static: bool,
    /// Whether a method of a subclass can take this function's place.
    pub is_virtual: bool,
    pub visibility: Visibility,
    /// The local variables. Most analyses do not need them, so they are read on first use.
    pub locals: OnceLock<Vec<SourceVariable>>,
}

/// Which code is meant to call a method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Open,
    Protected,
    Private,
}

/// The written form of a field or a class attribute.
#[derive(Clone)]
pub struct FieldDeclaration {
    /// The whole statement, which may declare further fields.
    pub span: NodeSpan,
    pub variable: SourceVariable,
    /// Whether the value is kept on the class, and so is shared by all its objects.
    pub is_static: bool,
    pub is_private: bool,
    pub is_final: bool,
}

#[derive(Clone)]
pub struct FormalParameter {
    /// The value of the variable is the parameter's default.
    pub variable: SourceVariable,
    pub kind: ParameterKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    /// Takes one argument.
    Single,
    /// Takes an array or any number of arguments, and is part of the signature: `int... values`.
    Array,
    /// Collects whatever arguments are left over: `*args`.
    Rest,
}

/// A parameter, a local variable or a field.
#[derive(Clone)]
pub struct SourceVariable {
    pub name: String,
    pub declared_type: Option<NodeSpan>,
    /// The value that the variable starts with.
    pub value: Option<NodeSpan>,
    /// The bytes of the file in which the name means this variable.
    pub scope: Range<usize>,
}

impl SourceVariable {
    pub fn new(
        name: &str,
        declared_type: Option<SyntaxNode>,
        value: Option<SyntaxNode>,
        scope: Range<usize>,
    ) -> SourceVariable {
        SourceVariable {
            name: name.into(),
            declared_type: declared_type.map(SyntaxNode::span),
            value: value.map(SyntaxNode::span),
            scope,
        }
    }
}

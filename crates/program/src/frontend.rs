//! What the crate needs to know about a language.
//!
//! Each language has a folder that defines one [`Frontend`], and the rest of the crate reaches the
//! language only through it. To add a language, write such a folder and name it in
//! [`SourceLanguage`].

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::anomalies::AnomalyRules;
use crate::coverage::{ProbePlan, Rewriter};
use crate::fingerprint::FingerprintRules;
use crate::flow::FlowRules;
use crate::hierarchy::{Linearisation, MethodRef};
use crate::model::{BodySummary, SourceModule, SourceVariable};
use crate::mutants::MutationRules;
use crate::resolve::Imports;
use crate::tree::{SyntaxNode, SyntaxTree};
use crate::{java, javascript, python};

/// A language whose source can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceLanguage {
    Python,
    Java,
    JavaScript,
}

impl SourceLanguage {
    pub(crate) fn frontend(self) -> &'static Frontend {
        match self {
            SourceLanguage::Python => &python::FRONTEND,
            SourceLanguage::Java => &java::FRONTEND,
            SourceLanguage::JavaScript => &javascript::FRONTEND,
        }
    }
}

/// The frontends of all the languages.
pub fn all_frontends() -> [&'static Frontend; 3] {
    [SourceLanguage::Python, SourceLanguage::Java, SourceLanguage::JavaScript]
        .map(SourceLanguage::frontend)
}

/// All that is particular to one language.
pub struct Frontend {
    pub grammar: fn() -> tree_sitter::Language,
    /// The extensions of source files, with spaces between them.
    pub extensions: &'static str,
    /// Whether a file holds tests or belongs to the build, and so is no part of the program.
    pub is_scaffolding: fn(&FoundFile) -> bool,
    /// Reads a whole file into the model.
    pub read_module: fn(SyntaxNode) -> SourceModule,
    /// Reads a binding's call. It gives `None` if the call cannot be parsed.
    pub read_call: fn(&str) -> Option<BodySummary>,
    /// Reads the local variables of a method.
    pub read_locals: fn(MethodRef) -> Vec<SourceVariable>,
    /// Sets up the search for modules, given the project's roots followed by its libraries.
    pub imports: fn(roots: &[PathBuf], libraries: &[PathBuf]) -> Box<dyn Imports>,
    pub kinds: NodeKinds,
    pub syntax: &'static dyn Syntax,
    pub objects: ObjectModel,
    pub fingerprints: &'static dyn FingerprintRules,
    pub mutation: &'static dyn MutationRules,
    /// `None` if the language's data flow is not followed. It then has no anomalies or probes.
    pub data_flow: Option<DataFlow>,
}

/// What the analyses that follow data flow need to know about a language.
pub struct DataFlow {
    pub flow: &'static dyn FlowRules,
    pub anomalies: &'static dyn AnomalyRules,
    /// Adds the probes to the source, and gives the file that they need in order to run.
    pub add_probes: for<'h> fn(&ProbePlan<'_, 'h>, &mut Rewriter<'h>) -> (PathBuf, String),
}

impl Frontend {
    pub fn parse(&self, source: String) -> Option<SyntaxTree> {
        SyntaxTree::parse(&(self.grammar)(), source)
    }
}

/// A source file that was found by searching a folder.
pub struct FoundFile<'a> {
    /// The folder where the search began.
    pub start: &'a Path,
    /// The path of the file from `start`.
    pub relative: &'a Path,
    pub source: &'a str,
}

impl FoundFile<'_> {
    pub fn name(&self) -> Cow<'_, str> {
        self.relative.file_name().unwrap_or_default().to_string_lossy()
    }

    /// The folders between `start` and the file: the path of each from `start`, and its name.
    pub fn folders(&self) -> impl Iterator<Item = (&Path, Cow<'_, str>)> {
        let folders = self.relative.ancestors().skip(1);
        folders.map(|folder| (folder, folder.file_name().unwrap_or_default().to_string_lossy()))
    }
}

/// What a grammar calls the constructs that all the languages have. Where it has several kinds of
/// node for a construct, there are spaces between them.
pub struct NodeKinds {
    /// A plain assignment, with the fields `left` and `right`.
    pub assignment: &'static str,
    /// The use of a member, with the field `object`.
    pub member_access: &'static str,
    /// The field of a `member_access` that holds the member's name.
    pub member_name_field: &'static str,
    /// The arguments of a call, in parentheses.
    pub argument_list: &'static str,
    /// The arguments that do not simply fill the parameter at their position.
    pub non_positional_argument: &'static str,
    pub throw: &'static str,
    /// A clause that handles an exception.
    pub handler: &'static str,
}

/// Recognises the constructs whose shape differs from one grammar to the next.
pub trait Syntax: Sync {
    /// The parts of a call of a named method or function, if the node is such a call.
    fn invocation<'a>(&self, node: SyntaxNode<'a>) -> Option<CallSyntax<'a>>;

    /// The node that names the class, if an expression may create an object.
    fn created_class<'a>(&self, expression: SyntaxNode<'a>) -> Option<SyntaxNode<'a>>;

    /// Which constructor a node calls, if it has a special syntax for that, such as `super(..)`.
    fn constructor_chain(&self, _node: SyntaxNode) -> Option<ConstructorChain> {
        None
    }

    /// The parts of an argument, if it is passed by keyword.
    fn keyword_argument<'a>(&self, _argument: SyntaxNode<'a>) -> Option<KeywordArgument<'a>> {
        None
    }

    /// Whether a node is the language's `super`.
    fn is_super(&self, node: SyntaxNode) -> bool {
        node.is("super")
    }

    /// The name that a statement at the top level of a file defines, if any.
    fn defined_name<'a>(&self, statement: SyntaxNode<'a>) -> Option<&'a str>;

    /// Whether an expression is only computed with or stored in a field, so that its value is not
    /// changed in place.
    fn is_only_read(&self, expression: SyntaxNode) -> bool;

    /// Whether a member or an element is taken from an expression.
    fn is_accessed_into(&self, expression: SyntaxNode) -> bool;

    /// The name that a member is looked up by, when the code of `class` writes `name`.
    fn lookup_name<'a>(&self, name: &'a str, _class: &str) -> Cow<'a, str> {
        Cow::Borrowed(name)
    }
}

/// A call of a named method or function.
pub struct CallSyntax<'a> {
    /// What stands before the dot, if anything.
    pub receiver: Option<SyntaxNode<'a>>,
    pub name: SyntaxNode<'a>,
    pub arguments: Vec<SyntaxNode<'a>>,
}

/// The class whose constructor another constructor calls.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ConstructorChain {
    SameClass,
    Parent,
}

pub struct KeywordArgument<'a> {
    pub keyword: &'a str,
    pub value: SyntaxNode<'a>,
}

/// How a language's classes and objects behave. Lists of names have spaces between their entries.
pub struct ObjectModel {
    pub linearisation: Linearisation,
    /// Whether an object has just the members that its classes declare, as in Java. Fields and
    /// methods then have separate names, and a field is bound where its use is written. Otherwise
    /// any code can add or replace a member by assigning to it.
    pub members_are_declared: bool,
    /// Whether the arguments of a call select among methods of one name.
    pub has_overloads: bool,
    /// Whether a bare name in a method can mean a member of the object.
    pub has_implicit_this: bool,
    /// Whether an ancestor's method can be called as `Base.method(self)`.
    pub has_explicit_self: bool,
    /// Whether `super` goes on along the object's lineage, and not along that of the class in which
    /// it is written.
    pub has_dynamic_super: bool,
    /// Whether a class that declares no constructor has its parent's.
    pub inherits_constructors: bool,
    /// The name by which a constructor can be called like any method, if there is one.
    pub constructor_method: Option<&'static str>,
    /// The members whose replacement from outside changes how an object is made.
    pub construction_members: &'static str,
    /// The members that every object has.
    pub universal_members: &'static str,
    /// The standard bases that have no code which calls a subclass's members of other names.
    pub inert_bases: &'static str,
    pub hooks: AccessHooks,
}

/// The special methods through which a class can intercept the use of any member.
pub struct AccessHooks {
    pub on_write: &'static [&'static str],
    pub on_read: &'static [&'static str],
    /// The methods that may run when a member is read that the object does not have.
    pub on_missing_read: &'static [&'static str],
}

impl AccessHooks {
    pub const NONE: AccessHooks = AccessHooks { on_write: &[], on_read: &[], on_missing_read: &[] };
}

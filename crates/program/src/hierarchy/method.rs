//! Handles on written methods and their variables, and what a name means inside a method.
//!
//! Types are not inferred. A variable's class is known only where its type is written down, or
//! where the variable starts with a new object.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use super::{ClassRef, Hierarchy};
use crate::frontend::{CallSyntax, Frontend};
use crate::model::{
    ClassMember, Declaration, FunctionDeclaration, MemberKind, ParameterKind, SourceVariable,
};
use crate::names::bare_type;
use crate::sources::ParsedFile;
use crate::tree::SyntaxNode;

/// A written method, constructor or function. It dereferences to its declaration. Methods are
/// ordered by file, and then by where they start.
#[derive(Clone, Copy)]
pub struct MethodRef<'h> {
    hierarchy: &'h Hierarchy,
    /// The position of the method's file in the hierarchy.
    pub file_position: usize,
    /// `None` for a function that is in no class.
    pub class: Option<ClassRef<'h>>,
    pub member: &'h ClassMember,
    declaration: &'h FunctionDeclaration,
}

impl<'h> MethodRef<'h> {
    /// `None` if the member is not written as a function.
    pub(super) fn new(
        hierarchy: &'h Hierarchy,
        file_position: usize,
        class: Option<ClassRef<'h>>,
        member: &'h ClassMember,
    ) -> Option<MethodRef<'h>> {
        let Declaration::Function(declaration) = &member.declaration else { return None };
        Some(MethodRef { hierarchy, file_position, class, member, declaration })
    }

    pub fn frontend(self) -> &'static Frontend {
        self.hierarchy.frontend()
    }

    pub fn file(self) -> &'h ParsedFile {
        self.hierarchy.file(self.file_position)
    }

    /// The name as it is written.
    pub fn name(self) -> &'h str {
        self.file().tree.text(self.declaration.name)
    }

    /// `Class.method`, or only the name of a function that is in no class.
    pub fn qualified_name(self) -> String {
        match self.class {
            Some(class) => format!("{}.{}", class.name, self.name()),
            None => self.name().to_owned(),
        }
    }

    /// What the code calls its object or class. It is empty if the code has no name for that.
    pub fn self_name(self) -> &'h str {
        &self.declaration.self_name
    }

    /// Whether the method is of this kind and runs on an object.
    pub fn is(self, kind: MemberKind) -> bool {
        !self.is_static && self.member.kind == kind
    }

    pub fn is_constructor(self) -> bool {
        self.is(MemberKind::Constructor)
    }

    /// The whole declaration, with its annotations or decorators.
    pub fn node(self) -> SyntaxNode<'h> {
        self.file().tree.node(self.span)
    }

    pub fn name_node(self) -> SyntaxNode<'h> {
        self.file().tree.node(self.declaration.name)
    }

    pub fn has_body(self) -> bool {
        self.declaration.body.is_some()
    }

    pub fn body(self) -> Option<SyntaxNode<'h>> {
        Some(self.file().tree.node(self.declaration.body?))
    }

    /// Every node of the body, in the order of the text.
    pub fn body_nodes(self) -> Vec<SyntaxNode<'h>> {
        self.body().map(SyntaxNode::descendants).unwrap_or_default()
    }

    /// The statements of the body, without those that are only a string, such as a docstring.
    pub fn statements(self) -> Vec<SyntaxNode<'h>> {
        let mut statements = self.body().map(SyntaxNode::children).unwrap_or_default();
        statements.retain(|statement| {
            let is_all_of_it =
                |child: SyntaxNode| child.is("string") && child.text() == statement.text();
            !statement.first_child().is_some_and(is_all_of_it)
        });
        statements
    }

    /// The calls in the body, in the order of the text.
    pub fn invocations(self) -> impl Iterator<Item = CallSyntax<'h>> {
        let syntax = self.frontend().syntax;
        self.body_nodes().into_iter().filter_map(|node| syntax.invocation(node))
    }

    /// The parameters, without any that receives the object or collects left-over arguments.
    pub fn parameters(self) -> impl DoubleEndedIterator<Item = VariableRef<'h>> {
        let parameters = self.member.parameters.iter();
        parameters
            .filter(|parameter| parameter.kind != ParameterKind::Rest)
            .map(move |parameter| VariableRef::new(self.file(), &parameter.variable))
    }

    pub fn parameter_count(self) -> usize {
        self.parameters().count()
    }

    /// The types of the parameters without their arguments. A type that is not written is empty.
    pub fn parameter_types(self) -> Vec<&'h str> {
        self.parameters().map(|parameter| parameter.type_text().map_or("", bare_type)).collect()
    }

    pub fn locals(self) -> impl DoubleEndedIterator<Item = VariableRef<'h>> {
        let locals = self.declaration.locals.get_or_init(|| (self.frontend().read_locals)(self));
        locals.iter().map(move |local| VariableRef::new(self.file(), local))
    }

    /// The parameters and local variables that are in scope at a byte offset, the innermost first.
    pub fn variables_at(self, offset: usize) -> impl Iterator<Item = VariableRef<'h>> {
        let variables = self.parameters().chain(self.locals()).rev();
        variables.filter(move |candidate| candidate.variable.scope.contains(&offset))
    }

    /// The parameter or local variable that a name means at a byte offset.
    pub fn local_variable(self, name: &str, offset: usize) -> Option<VariableRef<'h>> {
        self.variables_at(offset).find(|variable| variable.name() == name)
    }

    /// The name of the member, if an expression is a member of this method's object: `this.name`.
    pub fn member_of_self(self, expression: SyntaxNode<'h>) -> Option<&'h str> {
        let kinds = &self.frontend().kinds;
        if expression.is(kinds.member_access) && expression.text_of("object") == self.self_name() {
            return Some(expression.text_of(kinds.member_name_field));
        }
        None
    }

    /// The parameter, local variable or declared field that an expression in this method names.
    pub fn variable(self, expression: SyntaxNode<'h>) -> Option<VariableRef<'h>> {
        let field_name = if expression.is("identifier") {
            let local = self.local_variable(expression.text(), expression.start());
            if local.is_some() || !self.frontend().objects.has_implicit_this {
                return local;
            }
            expression.text()
        } else {
            self.member_of_self(expression)?
        };
        Some(self.class?.lineage().field(field_name)?.variable())
    }

    /// The class that a type stands for, where it is written in this method.
    pub fn class_named(self, written: &str) -> Option<ClassRef<'h>> {
        self.hierarchy.class_named(self.file_position, self.class, written)
    }

    /// The class of the new object, if an expression in this method creates an object.
    pub fn class_created_by(self, expression: SyntaxNode) -> Option<ClassRef<'h>> {
        self.class_named(self.frontend().syntax.created_class(expression)?.text())
    }

    /// The class that a variable is declared to have, or else the class of the new object that it
    /// starts with.
    pub fn class_of(self, variable: VariableRef) -> Option<ClassRef<'h>> {
        match variable.explicit_type() {
            Some(written) => self.class_named(written),
            None => self.class_created_by(variable.value()?),
        }
    }

    /// Whether a call in this method is made on the method's object.
    pub fn calls_self(self, call: &CallSyntax) -> bool {
        match call.receiver {
            Some(receiver) => receiver.text() == self.self_name(),
            None => self.frontend().objects.has_implicit_this,
        }
    }

    /// Whether a call in this method is made on `super`.
    pub fn calls_super(self, call: &CallSyntax) -> bool {
        call.receiver.is_some_and(|receiver| self.frontend().syntax.is_super(receiver))
    }

    /// The class `Base`, if a call in this method has the form `Base.method(self)`.
    pub fn explicit_ancestor(self, call: &CallSyntax) -> Option<ClassRef<'h>> {
        if !self.frontend().objects.has_explicit_self
            || call.arguments.first()?.text() != self.self_name()
        {
            return None;
        }
        let named = self.class_named(call.receiver?.text())?;
        self.class?.is_a(named).then_some(named)
    }

    /// What identifies and orders a method.
    fn key(&self) -> (usize, usize) {
        (self.file_position, self.span.start)
    }
}

impl Deref for MethodRef<'_> {
    type Target = FunctionDeclaration;

    fn deref(&self) -> &FunctionDeclaration {
        self.declaration
    }
}

impl PartialEq for MethodRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for MethodRef<'_> {}

impl Ord for MethodRef<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl PartialOrd for MethodRef<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for MethodRef<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

/// A parameter, a local variable or a field, with the file that its spans are in.
#[derive(Clone, Copy)]
pub struct VariableRef<'h> {
    file: &'h ParsedFile,
    variable: &'h SourceVariable,
}

impl<'h> VariableRef<'h> {
    pub fn new(file: &'h ParsedFile, variable: &'h SourceVariable) -> VariableRef<'h> {
        VariableRef { file, variable }
    }

    pub fn name(self) -> &'h str {
        &self.variable.name
    }

    pub fn type_node(self) -> Option<SyntaxNode<'h>> {
        Some(self.file.tree.node(self.variable.declared_type?))
    }

    pub fn type_text(self) -> Option<&'h str> {
        Some(self.file.tree.text(self.variable.declared_type?))
    }

    /// The written type, unless it is `var`, which leaves the type to be inferred.
    pub fn explicit_type(self) -> Option<&'h str> {
        self.type_text().filter(|written| *written != "var")
    }

    /// The value that the variable starts with, or a parameter's default.
    pub fn value(self) -> Option<SyntaxNode<'h>> {
        Some(self.file.tree.node(self.variable.value?))
    }

    pub fn value_text(self) -> Option<&'h str> {
        Some(self.file.tree.text(self.variable.value?))
    }
}

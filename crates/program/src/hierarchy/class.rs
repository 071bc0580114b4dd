//! Handles on the classes of a [`Hierarchy`], and on their members and fields.
//!
//! Each handle dereferences to its entry in the model, and adds what needs the hierarchy or the
//! file's syntax tree.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use super::{ClassEntry, Hierarchy, Lineage, LinkState, MethodRef, VariableRef};
use crate::frontend::Frontend;
use crate::model::{ClassMember, Declaration, FieldDeclaration, SourceClass};
use crate::names::last_name;
use crate::resolve::ClassLocation;
use crate::sources::ParsedFile;
use crate::tree::SyntaxNode;

/// A class of a hierarchy. Classes are ordered by file, and then by where they start.
#[derive(Clone, Copy)]
pub struct ClassRef<'h> {
    pub(super) hierarchy: &'h Hierarchy,
    id: usize,
}

impl<'h> ClassRef<'h> {
    pub(super) fn new(hierarchy: &'h Hierarchy, id: usize) -> ClassRef<'h> {
        ClassRef { hierarchy, id }
    }

    fn entry(self) -> &'h ClassEntry {
        &self.hierarchy.classes[self.id]
    }

    fn model(self) -> &'h SourceClass {
        &self.file().module.classes[self.entry().index]
    }

    pub fn frontend(self) -> &'static Frontend {
        self.hierarchy.frontend()
    }

    pub fn file(self) -> &'h ParsedFile {
        self.hierarchy.file(self.file_position())
    }

    /// The position of the class's file in the hierarchy.
    pub fn file_position(self) -> usize {
        self.entry().file
    }

    pub fn location(self) -> ClassLocation {
        let file = self.hierarchy.file(self.file_position()).clone();
        ClassLocation { file, index: self.entry().index }
    }

    /// The whole declaration, with its annotations or decorators.
    pub fn node(self) -> SyntaxNode<'h> {
        self.file().tree.node(self.span)
    }

    /// The name, which is dotted if the class is nested.
    pub fn name(self) -> &'h str {
        &self.model().name
    }

    /// The name without those of the enclosing classes.
    pub fn short_name(self) -> &'h str {
        last_name(self.name())
    }

    /// Whether the lineage could be worked out. If not, the class counts as having no ancestors.
    pub fn is_linked(self) -> bool {
        self.entry().state == LinkState::Linked
    }

    /// The class and its ancestors, in the order in which members are looked for.
    pub fn lineage(self) -> Lineage<'h> {
        Lineage { hierarchy: self.hierarchy, links: &self.entry().lineage }
    }

    /// The lineage without the class itself.
    pub fn ancestors(self) -> Lineage<'h> {
        Lineage { hierarchy: self.hierarchy, links: &self.entry().lineage[1..] }
    }

    /// The nearest ancestor that has source.
    pub fn parent(self) -> Option<ClassRef<'h>> {
        self.ancestors().classes().next()
    }

    /// Whether this class is `ancestor`, or descends from it.
    pub fn is_a(self, ancestor: ClassRef) -> bool {
        self.lineage().contains(ancestor)
    }

    /// This class and its descendants.
    pub fn subtypes(self) -> impl Iterator<Item = ClassRef<'h>> {
        self.hierarchy.classes().filter(move |class| class.is_a(self))
    }

    /// The [`subtypes`](Self::subtypes) that can have objects.
    pub fn concrete_subtypes(self) -> Vec<ClassRef<'h>> {
        self.subtypes().filter(|class| !class.is_abstract()).collect()
    }

    /// Whether the class can have no objects.
    pub fn is_abstract(self) -> bool {
        if self.is_declared_abstract || self.frontend().objects.members_are_declared {
            return self.is_declared_abstract;
        }
        // With no compiler to demand a keyword, a class is abstract by what it leaves undefined.
        let has_abstract_method = || self.visible_methods().iter().any(|method| !method.has_body());
        *self.entry().is_abstract.get_or_init(has_abstract_method)
    }

    /// The class that a type stands for, where it is written in this class.
    pub fn class_named(self, written: &str) -> Option<ClassRef<'h>> {
        self.hierarchy.class_named(self.file_position(), Some(self), written)
    }

    /// The members of this class, without inherited members.
    pub fn members(self) -> impl Iterator<Item = MemberRef<'h>> {
        self.model().members.iter().map(move |member| MemberRef { class: self, member })
    }

    /// The [`members`](Self::members) that are written as methods or constructors.
    pub fn methods(self) -> impl Iterator<Item = MethodRef<'h>> {
        self.members().filter_map(MemberRef::as_method)
    }

    /// The [`members`](Self::members) that are written as fields or class attributes.
    pub fn fields(self) -> impl Iterator<Item = FieldRef<'h>> {
        self.members().filter_map(MemberRef::as_field)
    }

    /// The field that this class itself declares with a name.
    pub fn declared_field(self, name: &str) -> Option<FieldRef<'h>> {
        self.fields().find(|field| field.name() == name)
    }
}

impl Deref for ClassRef<'_> {
    type Target = SourceClass;

    fn deref(&self) -> &SourceClass {
        self.model()
    }
}

impl PartialEq for ClassRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for ClassRef<'_> {}

impl Ord for ClassRef<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.id.cmp(&other.id)
    }
}

impl PartialOrd for ClassRef<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for ClassRef<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// A member of a class, however it is written.
#[derive(Clone, Copy)]
pub struct MemberRef<'h> {
    pub class: ClassRef<'h>,
    pub member: &'h ClassMember,
}

impl<'h> MemberRef<'h> {
    /// The file and the line, as users see them.
    pub fn place(self) -> String {
        format!("{}:{}", self.class.file().label, self.line)
    }

    /// The member as a method, if it is written as a method or a constructor.
    pub fn as_method(self) -> Option<MethodRef<'h>> {
        let file = self.class.file_position();
        MethodRef::new(self.class.hierarchy, file, Some(self.class), self.member)
    }

    /// The member as a field, if it is written as a field or a class attribute.
    pub fn as_field(self) -> Option<FieldRef<'h>> {
        match &self.member.declaration {
            Declaration::Field(declaration) => Some(FieldRef { class: self.class, declaration }),
            _ => None,
        }
    }
}

impl Deref for MemberRef<'_> {
    type Target = ClassMember;

    fn deref(&self) -> &ClassMember {
        self.member
    }
}

impl PartialEq for MemberRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.member, other.member)
    }
}

/// A member that is written as a field or a class attribute.
#[derive(Clone, Copy)]
pub struct FieldRef<'h> {
    pub class: ClassRef<'h>,
    declaration: &'h FieldDeclaration,
}

impl<'h> FieldRef<'h> {
    /// The name as it is written.
    pub fn name(self) -> &'h str {
        &self.declaration.variable.name
    }

    pub fn variable(self) -> VariableRef<'h> {
        VariableRef::new(self.class.file(), &self.declaration.variable)
    }

    /// The initial value.
    pub fn value(self) -> Option<SyntaxNode<'h>> {
        self.variable().value()
    }

    /// The whole statement, which may declare further fields.
    pub fn node(self) -> SyntaxNode<'h> {
        self.class.file().tree.node(self.span)
    }
}

impl Deref for FieldRef<'_> {
    type Target = FieldDeclaration;

    fn deref(&self) -> &FieldDeclaration {
        self.declaration
    }
}

impl PartialEq for FieldRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.declaration, other.declaration)
    }
}

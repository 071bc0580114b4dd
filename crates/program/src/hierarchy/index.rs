//! An extent together with its hierarchy, indexed for the analyses that go through a whole project.

use std::collections::HashMap;

use super::{ClassRef, Hierarchy, MethodRef};
use crate::extent::{Extent, SourceText};
use crate::frontend::Frontend;
use crate::tree::NodeSpan;

/// The classes and methods of an extent. A file is named by its position in [`Extent::texts`].
pub struct ExtentIndex<'h> {
    pub hierarchy: &'h Hierarchy,
    pub texts: &'h [SourceText],
    /// The methods and functions of each file, in the order in which they start.
    methods: Vec<Vec<MethodRef<'h>>>,
    by_name: HashMap<&'h str, Vec<MethodRef<'h>>>,
}

impl<'h> ExtentIndex<'h> {
    /// `hierarchy` must be that of `extent`.
    pub fn new(hierarchy: &'h Hierarchy, extent: &'h Extent) -> ExtentIndex<'h> {
        let files = 0..extent.texts.len();
        let methods: Vec<_> = files.map(|file| methods_of_file(hierarchy, file)).collect();

        let mut by_name = HashMap::<_, Vec<_>>::new();
        for &method in methods.iter().flatten() {
            let name = match method.class {
                Some(class) if method.is_constructor() => class.short_name(),
                _ => method.name(),
            };
            by_name.entry(name).or_default().push(method);
        }
        ExtentIndex { hierarchy, texts: &extent.texts, methods, by_name }
    }

    pub fn frontend(&self) -> &'static Frontend {
        self.hierarchy.frontend()
    }

    /// The files of which some part is the subject, each with its position.
    pub fn subject_texts(&self) -> impl Iterator<Item = (usize, &'h SourceText)> {
        self.texts.iter().enumerate().filter(|(_, text)| text.is_subject())
    }

    /// The classes that belong to the subject.
    pub fn subject_classes(&self) -> impl Iterator<Item = ClassRef<'h>> {
        let classes = self.hierarchy.classes();
        classes.filter(|class| self.is_subject(class.file_position(), class.span.start))
    }

    /// Whether a byte offset of a file lies in the subject.
    pub fn is_subject(&self, file: usize, offset: usize) -> bool {
        self.texts[file].is_subject_at(offset)
    }

    /// All the methods and functions, file by file.
    pub fn methods(&self) -> impl Iterator<Item = MethodRef<'h>> {
        self.methods.iter().flatten().copied()
    }

    pub fn methods_in(&self, file: usize) -> &[MethodRef<'h>] {
        &self.methods[file]
    }

    /// The methods and functions of a name, in any class. A constructor goes by its class's name.
    pub fn methods_named(&self, name: &str) -> &[MethodRef<'h>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The name of the method at a byte offset, or else of the innermost class. It is empty outside
    /// both.
    pub fn member_name_at(&self, file: usize, offset: usize) -> String {
        let holds_offset = |span: NodeSpan| span.range().contains(&offset);
        if let Some(method) = self.methods[file].iter().find(|method| holds_offset(method.span)) {
            return method.qualified_name();
        }
        let class = self.hierarchy.classes_in(file).rfind(|class| holds_offset(class.span));
        class.map(|class| class.name.clone()).unwrap_or_default()
    }
}

fn methods_of_file(hierarchy: &Hierarchy, file: usize) -> Vec<MethodRef<'_>> {
    let mut methods: Vec<_> = hierarchy.classes_in(file).flat_map(ClassRef::methods).collect();
    for function in &hierarchy.file(file).module.functions {
        methods.extend(MethodRef::new(hierarchy, file, None, function));
    }
    methods.sort();
    methods
}

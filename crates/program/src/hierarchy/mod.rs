//! Classes linked to their ancestors. Every analysis looks classes and members up through this.
//!
//! A [`Hierarchy`] holds some files and the *lineage* of their classes: a class followed by its
//! ancestors, in the order in which members are looked for. It hands out small copyable handles:
//! [`ClassRef`], [`MemberRef`], [`MethodRef`] and [`FieldRef`]. The handles of two hierarchies must
//! not be compared.

mod class;
mod index;
mod lineage;
mod lookup;
mod method;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::extent::Extent;
use crate::frontend::Frontend;
use crate::model::Base;
use crate::names::bare_type;
use crate::resolve::{ClassLocation, ClassResolver};
use crate::sources::{ParsedFile, ProjectSources};
pub use class::{ClassRef, FieldRef, MemberRef};
pub use index::ExtentIndex;
pub use lineage::{Ancestor, Lineage, Linearisation};
use lineage::{Link, LinkState};
pub use lookup::Candidates;
pub use method::{MethodRef, VariableRef};

/// Some files, with the lineages of their classes.
pub struct Hierarchy {
    sources: Arc<ProjectSources>,
    files: Vec<FileEntry>,
    /// The position in `files` of the file at each path.
    file_positions: HashMap<PathBuf, usize>,
    /// The classes of all the files, file by file. A position here is a class's id.
    classes: Vec<ClassEntry>,
}

struct FileEntry {
    file: Arc<ParsedFile>,
    /// The id of the file's first class.
    first_class: usize,
}

struct ClassEntry {
    /// A position in [`Hierarchy::files`].
    file: usize,
    /// A position among the classes of the file.
    index: usize,
    /// The class and its ancestors. Until the class is linked, this has only the class.
    lineage: Vec<Link>,
    state: LinkState,
    is_abstract: OnceLock<bool>,
}

impl Hierarchy {
    fn empty(sources: &Arc<ProjectSources>) -> Hierarchy {
        Hierarchy {
            sources: sources.clone(),
            files: Vec::new(),
            file_positions: HashMap::new(),
            classes: Vec::new(),
        }
    }

    /// Links some classes, reading their ancestors from wherever those are.
    pub fn of_classes<'l>(
        sources: &Arc<ProjectSources>,
        locations: impl IntoIterator<Item = &'l ClassLocation>,
    ) -> Hierarchy {
        let mut hierarchy = Hierarchy::empty(sources);
        for location in locations {
            let id = hierarchy.add_class(location);
            hierarchy.link(id, 0);
        }
        hierarchy
    }

    /// Links all the classes of some files, reading their ancestors from wherever those are. Each
    /// of the files keeps its position.
    pub fn of_files(sources: &Arc<ProjectSources>, files: &[Arc<ParsedFile>]) -> Hierarchy {
        let mut hierarchy = Hierarchy::empty(sources);
        for file in files {
            hierarchy.push_file(file);
        }
        for id in 0..hierarchy.classes.len() {
            hierarchy.link(id, 0);
        }
        hierarchy
    }

    /// Links the classes of an extent, whose files keep their positions. An ancestor outside the
    /// extent cannot be edited or pointed to, so it counts as having no source.
    pub fn of_extent(sources: &Arc<ProjectSources>, extent: &Extent) -> Hierarchy {
        let files: Vec<_> = extent.texts.iter().map(|text| text.file.clone()).collect();
        let mut hierarchy = Hierarchy::of_files(sources, &files);
        hierarchy.keep_first_files(files.len());
        hierarchy
    }

    /// Drops all but the first `count` files, and makes their classes foreign ancestors.
    fn keep_first_files(&mut self, count: usize) {
        let Some(first_dropped) = self.files.get(count).map(|entry| entry.first_class) else {
            return;
        };
        let as_base = |id| {
            let class = ClassRef::new(self, id);
            Base { name: class.name.clone(), is_interface: class.is_interface }
        };
        let dropped: Vec<Base> = (first_dropped..self.classes.len()).map(as_base).collect();

        self.files.truncate(count);
        self.file_positions.retain(|_, position| *position < count);
        self.classes.truncate(first_dropped);
        for link in self.classes.iter_mut().flat_map(|class| &mut class.lineage) {
            if let Link::Source(id) = *link
                && id >= first_dropped
            {
                *link = Link::Foreign(dropped[id - first_dropped].clone());
            }
        }
    }

    /// Adds a file and its classes, unlinked, and returns the file's position.
    fn push_file(&mut self, file: &Arc<ParsedFile>) -> usize {
        let position = self.files.len();
        self.file_positions.insert(file.path.clone(), position);
        self.files.push(FileEntry { file: file.clone(), first_class: self.classes.len() });
        for index in 0..file.module.classes.len() {
            self.classes.push(ClassEntry {
                file: position,
                index,
                lineage: vec![Link::Source(self.classes.len())],
                state: LinkState::NotTried,
                is_abstract: OnceLock::new(),
            });
        }
        position
    }

    /// The id of a class. Its file is added if it is not here yet.
    fn add_class(&mut self, location: &ClassLocation) -> usize {
        let position = match self.file_positions.get(&location.file.path) {
            Some(&position) => position,
            None => self.push_file(&location.file),
        };
        self.files[position].first_class + location.index
    }

    pub fn frontend(&self) -> &'static Frontend {
        self.sources.frontend
    }

    fn file(&self, position: usize) -> &Arc<ParsedFile> {
        &self.files[position].file
    }

    /// All the classes, file by file.
    pub fn classes(&self) -> impl Iterator<Item = ClassRef<'_>> {
        (0..self.classes.len()).map(|id| ClassRef::new(self, id))
    }

    /// The classes of the file at a position, in the order in which they start.
    pub fn classes_in(&self, file: usize) -> impl DoubleEndedIterator<Item = ClassRef<'_>> {
        let FileEntry { file, first_class } = &self.files[file];
        let ids = *first_class..first_class + file.module.classes.len();
        ids.map(|id| ClassRef::new(self, id))
    }

    /// The class at a location, if its file is in this hierarchy.
    pub fn class_at(&self, location: &ClassLocation) -> Option<ClassRef<'_>> {
        let position = *self.file_positions.get(&location.file.path)?;
        Some(ClassRef::new(self, self.files[position].first_class + location.index))
    }

    /// The class at a location, if it is in this hierarchy and its lineage could be worked out.
    pub fn linked_class(&self, location: &ClassLocation) -> Option<ClassRef<'_>> {
        self.class_at(location).filter(|class| class.is_linked())
    }

    /// The class that a type stands for, where it is written in a file and perhaps in a class.
    fn class_named(
        &self,
        file: usize,
        enclosing: Option<ClassRef>,
        written: &str,
    ) -> Option<ClassRef<'_>> {
        let name = bare_type(written);

        // The classes that are nested in an enclosing class come first, from the innermost out.
        let mut scope = enclosing.map(ClassRef::name);
        while let Some(outer) = scope {
            let nested_name = format!("{outer}.{name}");
            if let Some(nested) = self.classes_in(file).rfind(|class| class.name == nested_name) {
                return Some(nested);
            }
            scope = outer.rsplit_once('.').map(|(next, _)| next);
        }

        self.class_at(&ClassResolver::new(&self.sources).in_file(self.file(file), name)?)
    }
}

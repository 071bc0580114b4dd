//! Which files of a project are read, and which parts of them are the *subject*: the code that is
//! mutated, measured or analysed. The rest of the project is read only to understand the subject.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::frontend::{FoundFile, Syntax};
use crate::hierarchy::Hierarchy;
use crate::names::words;
use crate::resolve::{ClassLocation, ClassResolver};
use crate::sources::{FileText, ParsedFile, ProjectSources, canonical, read_text};
use crate::tree::SyntaxNode;

/// How the subject is chosen.
pub enum SubjectScope<'a> {
    /// These classes, their ancestors outside the standard library, and what those name in the same
    /// files.
    Classes(&'a [String]),
    /// The source in these files and folders, without tests.
    Paths(&'a [PathBuf]),
}

/// The files of a project, with the subject marked in them.
#[derive(Default)]
pub struct Extent {
    /// The files of the subject and of the rest of the project, in the order of their paths.
    pub texts: Vec<SourceText>,
    /// The files of the subject that cannot be parsed, and the classes that have no source.
    pub unread: Vec<String>,
}

/// One file of an [`Extent`].
pub struct SourceText {
    pub path: PathBuf,
    /// The path from the project's folder.
    pub label: String,
    pub source: String,
    /// Whether the file is not UTF-8. `source` then has a character for each byte.
    pub is_raw: bool,
    pub(crate) file: Arc<ParsedFile>,
    /// The ranges of bytes that belong to the subject.
    subject: Vec<Range<usize>>,
}

/// A line of the source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceLine {
    /// A position in [`Extent::texts`].
    pub file: usize,
    /// The line, counted from 1.
    pub line: usize,
}

impl SourceText {
    /// Whether any part of the file belongs to the subject.
    pub fn is_subject(&self) -> bool {
        !self.subject.is_empty()
    }

    pub(crate) fn is_subject_at(&self, offset: usize) -> bool {
        self.subject.iter().any(|range| range.contains(&offset))
    }

    /// The line and the column of a byte offset, both from 1. A column counts units of UTF-16.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.source[..offset];
        let line_start = before.rsplit('\n').next().unwrap_or_default();
        (before.matches('\n').count() + 1, line_start.encode_utf16().count() + 1)
    }

    /// One line, counted from 1, without its indentation.
    pub fn line(&self, number: usize) -> &str {
        self.source.lines().nth(number - 1).unwrap_or_default().trim()
    }
}

/// What a [`SubjectScope`] asks for, once its names are resolved.
#[derive(Default)]
struct ResolvedScope {
    /// The files and folders that belong to the subject as a whole.
    paths: Vec<PathBuf>,
    classes: Vec<ClassLocation>,
    /// The implementations whose source was not found.
    missing: Vec<String>,
}

impl ResolvedScope {
    fn of(sources: &Arc<ProjectSources>, scope: &SubjectScope) -> ResolvedScope {
        let mut selection = ResolvedScope::default();
        match scope {
            SubjectScope::Paths(paths) => {
                selection.paths.extend(paths.iter().map(|path| canonical(path)))
            }
            SubjectScope::Classes(names) => {
                for name in *names {
                    selection.add_implementation(sources, name);
                }
            }
        }
        selection
    }

    fn add_implementation(&mut self, sources: &Arc<ProjectSources>, name: &str) {
        let Some(location) = ClassResolver::new(sources).implementation(name) else {
            // A data type may be bound to a module of functions.
            match sources.imports.implementation_file(name) {
                Some(module) => self.paths.push(module),
                None => self.missing.push(name.to_owned()),
            }
            return;
        };

        let hierarchy = Hierarchy::of_classes(sources, [&location]);
        let Some(class) = hierarchy.linked_class(&location) else {
            self.missing.push(name.to_owned());
            return;
        };
        self.classes.push(location);
        for ancestor in class.ancestors().classes() {
            if !sources.imports.is_standard(&ancestor.file().path) {
                self.classes.push(ancestor.location());
            }
        }
    }
}

impl Extent {
    pub(crate) fn of(sources: &Arc<ProjectSources>, scope: &SubjectScope) -> Extent {
        let ResolvedScope { paths: whole_paths, classes, missing } =
            ResolvedScope::of(sources, scope);
        let mut paths = BTreeSet::from_iter(sources.project_files());
        paths.extend(sources.files_under(&whole_paths));
        paths.extend(classes.iter().map(|class| class.file.path.clone()));

        let mut extent = Extent { texts: Vec::new(), unread: missing };
        for path in paths {
            let Some(FileText { text, is_raw }) = read_text(&path) else { continue };
            let is_under = |start: &PathBuf| is_program_under(sources, start, &path, &text);
            let is_whole = whole_paths.iter().any(is_under);
            let classes_here: Vec<_> =
                classes.iter().filter(|class| class.file.path == path).collect();
            if !is_whole && classes_here.is_empty() && !sources.roots.iter().any(is_under) {
                continue;
            }

            let label = sources.label(&path);
            let Some(file) = sources.file(&path) else {
                if is_whole {
                    extent.unread.push(label);
                }
                continue;
            };

            let source = file.tree.source().to_owned();
            let subject = if is_whole {
                vec![Range { start: 0, end: source.len() }]
            } else {
                reached_statements(sources.frontend.syntax, file.tree.root(), &classes_here)
            };
            extent.texts.push(SourceText { path, label, source, is_raw, file, subject });
        }
        extent
    }
}

/// Whether a file is `start` itself, or lies under it and is neither a test nor part of the build.
fn is_program_under(sources: &ProjectSources, start: &Path, path: &Path, source: &str) -> bool {
    let Ok(relative) = path.strip_prefix(start) else { return false };
    start == path || !(sources.frontend.is_scaffolding)(&FoundFile { start, relative, source })
}

/// The ranges of the top-level statements of a file that define some of its classes, and of the
/// statements that define what those name in turn.
fn reached_statements(
    syntax: &dyn Syntax,
    root: SyntaxNode,
    classes: &[&ClassLocation],
) -> Vec<Range<usize>> {
    let mut unreached = root.children();
    let mut names = HashSet::new();
    for class in classes.iter().map(|location| location.class()) {
        // A nested class brings in the outermost class around it.
        names.extend(words(&class.name).next());
        // The statement may give the class a name of another form, as an export does.
        let statement = unreached.iter().find(|node| node.range().contains(&class.span.start));
        names.extend(statement.and_then(|&statement| syntax.defined_name(statement)));
    }

    let mut ranges = Vec::new();
    loop {
        let is_named = |&statement: &SyntaxNode| {
            syntax.defined_name(statement).is_some_and(|name| names.contains(name))
        };
        let Some(position) = unreached.iter().position(is_named) else { return ranges };

        let statement = unreached.swap_remove(position);
        let nodes = statement.descendants().into_iter();
        names
            .extend(nodes.filter(|node| node.kind().ends_with("identifier")).map(SyntaxNode::text));
        ranges.push(statement.range());
    }
}

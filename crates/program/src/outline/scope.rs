//! Which files are read, and which parts of them are the subject.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::Language;
use crate::lineage::Lineages;
use crate::resolve::Resolver;
use crate::sources::{Sources, canonical, decoded};
use crate::tree::{Node, Tree, among, words};

pub enum Scope<'a> {
    /// These classes, their ancestors outside the language's library, and what they name in the same files.
    Classes(&'a [String]),
    /// The source in these files and folders, without tests.
    Paths(&'a [PathBuf]),
}

pub struct Text {
    pub path: PathBuf,
    /// From the project's folder.
    pub label: String,
    pub source: String,
    /// It was no UTF-8, and has a character for each byte.
    pub is_raw: bool,
    wanted: Vec<Range<usize>>,
}

#[derive(Default)]
pub struct Extent {
    /// The subject, and the rest of the project.
    pub texts: Vec<Text>,
    /// The files of the subject that cannot be parsed, and the classes that have no source.
    pub unread: Vec<String>,
}

/// A part of a text, and what takes its place.
pub type Edit = (Range<usize>, String);

/// A part of a text after some edits inside it, which do not overlap. Insertions at one place keep their order.
pub fn edited(source: &str, within: Range<usize>, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut done) = (String::new(), within.start);
    for (range, text) in edits {
        result.extend([&source[done..range.start.max(done)], &text]);
        done = done.max(range.end);
    }
    result + &source[done..within.end]
}

impl Text {
    pub fn is_subject(&self) -> bool {
        !self.wanted.is_empty()
    }

    pub(crate) fn is_wanted(&self, at: usize) -> bool {
        self.wanted.iter().any(|range| range.contains(&at))
    }

    /// The line and the column of a position, both from 1. A column counts units of UTF-16.
    pub fn position(&self, at: usize) -> (usize, usize) {
        let before = &self.source[..at];
        (
            before.matches('\n').count() + 1,
            before.chars().rev().take_while(|&own| own != '\n').map(char::len_utf16).sum::<usize>()
                + 1,
        )
    }

    /// One line, counted from 1, without its indentation.
    pub fn line(&self, number: usize) -> &str {
        self.source.lines().nth(number - 1).unwrap_or_default().trim()
    }
}

/// `inner` is a path from where the search began.
fn is_scaffolding(language: Language, start: &Path, inner: &Path, source: &str) -> bool {
    let name = inner.file_name().unwrap_or_default().to_string_lossy();
    let mut folders = inner
        .ancestors()
        .skip(1)
        .map(|folder| (folder, folder.file_name().unwrap_or_default().to_string_lossy()));
    if language == Language::Python {
        return name.starts_with("test_")
            || name.ends_with("_test.py")
            || among("conftest.py setup.py tests.py noxfile.py", &name)
            || folders.any(|(folder, name)| {
                among("test tests", &name)
                    || (among("build docs", &name)
                        && !start.join(folder).join("__init__.py").exists())
            });
    }
    let is_built = |folder: &Path| {
        ["pom.xml", "build.gradle", "build.gradle.kts"]
            .iter()
            .any(|it| start.join(folder).with_file_name(it).exists())
    };
    source.lines().any(|line| {
        line.starts_with("import ") && (line.contains("org.junit.") || line.contains("org.testng."))
    }) || folders.any(|(folder, name)| {
        folder.ends_with("src/test") || (among("target build", &name) && is_built(folder))
    })
}

/// The top-level statements that define some names, and those that they name in turn.
fn reached(root: Node, mut names: HashSet<String>) -> Vec<Range<usize>> {
    let (mut left, mut found) = (root.children(), Vec::new());
    let name = |it: Node<'_>| {
        let inner = it.field("definition").or(it.part("assignment")).unwrap_or(it);
        inner.field("name").or(inner.field("left")).map(|own| own.text().to_owned())
    };
    while let Some(at) =
        left.iter().position(|&it| name(it).is_some_and(|own| names.contains(&own)))
    {
        let statement = left.swap_remove(at);
        let used =
            statement.descendants().into_iter().filter(|it| it.kind().ends_with("identifier"));
        names.extend(used.map(|it| it.text().to_owned()));
        found.push(statement.range());
    }
    found
}

impl Extent {
    pub(crate) fn of(sources: &Sources, scope: &Scope) -> Extent {
        let (mut extent, mut named) = (Extent::default(), Vec::<(PathBuf, String)>::new());
        let mut starts: Vec<PathBuf> = Vec::new();
        match scope {
            Scope::Paths(paths) => starts.extend(paths.iter().map(|path| canonical(path))),
            Scope::Classes(classes) => {
                for name in *classes {
                    let class = Resolver::new(sources).implementation(name);
                    // A data type may be bound to a module of functions.
                    let is_module = class.is_none() && sources.language == Language::Python;
                    if let Some(module) =
                        is_module.then(|| sources.python_file(name, Path::new(""))).flatten()
                    {
                        starts.push(canonical(&module));
                        continue;
                    }
                    let lineage =
                        class.and_then(|class| Lineages::default().work_out(sources, &class, 0));
                    extent.unread.extend(lineage.is_none().then(|| name.clone()));
                    let lineage = lineage.unwrap_or_default();
                    let own = lineage.iter().enumerate().filter_map(|(at, it)| {
                        it.class().filter(|it| at == 0 || !sources.is_standard(&it.file.path))
                    });
                    named.extend(own.map(|it| {
                        (
                            it.file.path.clone(),
                            words(&it.name).next().unwrap_or_default().to_owned(),
                        )
                    }));
                }
            }
        }
        let all = sources
            .all()
            .into_iter()
            .chain(sources.under(&starts))
            .chain(named.iter().map(|(path, _)| path.clone()));
        for path in all.collect::<BTreeSet<_>>() {
            let Some((source, is_raw)) = decoded(&path) else { continue };
            let is_inside = |start: &PathBuf| {
                path.strip_prefix(start).is_ok_and(|inner| {
                    *start == path || !is_scaffolding(sources.language, start, inner, &source)
                })
            };
            let names: HashSet<String> = named
                .iter()
                .filter(|(own, _)| *own == path)
                .map(|(_, name)| name.clone())
                .collect();
            let (is_whole, label) = (starts.iter().any(is_inside), sources.label(&path));
            if !is_whole && names.is_empty() && !sources.roots.iter().any(is_inside) {
                continue;
            }
            let Some(tree) = Tree::parse(sources.language, &source) else {
                extent.unread.extend(is_whole.then_some(label));
                continue;
            };
            let wanted = if is_whole {
                std::iter::once(0..source.len()).collect()
            } else {
                reached(tree.root(), names)
            };
            extent.texts.push(Text { path, label, source, is_raw, wanted });
        }
        extent
    }
}

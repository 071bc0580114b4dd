//! A throwaway copy of a folder, for where the kernel gives no layer.
//!
//! What is not copied is linked, so it can still be read. A write through such a link is denied if there is a
//! supervisor, and reaches the real file if there is none.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Component, Path, PathBuf};

/// The folder below which a copy has the same absolute path as its original.
const ROOT: &str = "pertinent-copy";
/// The entries and bytes of a bounded copy. Each new process gets one, so it must take only some milliseconds.
const ENTRIES: usize = 1_000;
const BYTES: u64 = 16 << 20;
/// The neighbours of each folder above the project that are linked, so that paths with `..` can be read.
const NEIGHBOURS: usize = 200;
/// What no test changes.
const ALWAYS_LINKED: [&str; 3] = [".git", ".hg", ".pertinent"];
/// What holds the paths of the original, or is made again when it is missing.
const LEFT_OUT: [&str; 2] = ["__pycache__", ".mypy_cache"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// The first so many entries, the nearest to the top first, and no installed packages.
    Bounded,
    /// All of it, with the installed packages and the folders that it links to.
    Whole,
    /// Only the files at the top, where settings are kept, and an empty folder for caches.
    Home,
}

pub(super) struct Mirror<'a> {
    extent: Extent,
    /// The paths that must stay real, which are left for the caller to link.
    listed: &'a [PathBuf],
    /// It holds the copy, and may lie inside the original.
    scratch: &'a Path,
    entries_left: usize,
    bytes_left: u64,
    /// The folders outside that have been copied through a link. Each is copied once, so that a circle ends.
    followed: HashSet<PathBuf>,
}

#[cfg(unix)]
pub(super) fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(windows)]
pub(super) fn link(target: &Path, path: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() { symlink_dir(target, path) } else { symlink_file(target, path) }
}

/// Where the copy of a real path is, inside a private folder.
pub(super) fn place_of(path: &Path, private: &Path) -> PathBuf {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    private.join(ROOT).join(names.collect::<PathBuf>())
}

/// The reverse of [`place_of`]. Any other path stays as it is.
pub(crate) fn original_path(path: &Path) -> PathBuf {
    let root = path.ancestors().find(|folder| folder.ends_with(Path::new("private").join(ROOT)));
    match (root.and_then(|root| path.strip_prefix(root).ok()), path.ancestors().last()) {
        (Some(below), Some(top)) => top.join(below),
        _ => path.to_owned(),
    }
}

/// Makes the folder for a copy and those above it, with links to what lies beside the originals.
pub(super) fn link_surroundings(original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy)?;
    for (real_folder, copied_folder) in original.ancestors().zip(copy.ancestors()).skip(1) {
        for entry in fs::read_dir(real_folder).into_iter().flatten().flatten().take(NEIGHBOURS) {
            // The way down to the copy is there already.
            _ = link(&entry.path(), &copied_folder.join(entry.file_name()));
        }
    }
    Ok(())
}

pub(super) fn copy_file(original: &Path, copy: &Path) -> io::Result<()> {
    fs::copy(original, copy)?;
    // Builds go by dates.
    _ = File::open(copy).and_then(|file| file.set_modified(original.metadata()?.modified()?));
    Ok(())
}

fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").is_dir()
}

/// The scripts of a Python environment name its interpreter by its absolute path, so `pip` would change the original.
fn redirect_scripts(original: &Path, copy: &Path) -> io::Result<()> {
    let (old, new) = (original.to_string_lossy(), copy.to_string_lossy());
    for entry in fs::read_dir(copy.join("bin")).into_iter().flatten().flatten() {
        if entry.file_type()?.is_file()
            && let Ok(script) = fs::read_to_string(entry.path())
            && script.contains(&*old)
        {
            _ = fs::write(entry.path(), script.replace(&*old, &new));
        }
    }
    Ok(())
}

impl<'a> Mirror<'a> {
    pub fn new(extent: Extent, listed: &'a [PathBuf], scratch: &'a Path) -> Mirror<'a> {
        let (entries_left, bytes_left) =
            if extent == Extent::Whole { (usize::MAX, u64::MAX) } else { (ENTRIES, BYTES) };
        Mirror { extent, listed, scratch, entries_left, bytes_left, followed: HashSet::new() }
    }

    fn leads_to_listed(&self, folder: &Path) -> bool {
        self.listed.iter().any(|path| path.starts_with(folder))
    }

    /// The entries of a folder below the top, unless it is to be linked as a whole.
    fn entries_to_copy(&mut self, folder: &Path) -> Option<Vec<DirEntry>> {
        let entries = fs::read_dir(folder).ok()?.flatten();
        if self.leads_to_listed(folder) {
            return Some(entries.collect());
        }
        let is_linked = match self.extent {
            _ if ALWAYS_LINKED.iter().any(|name| folder.ends_with(name)) => true,
            Extent::Whole => false,
            Extent::Bounded => folder.ends_with("node_modules") || is_python_environment(folder),
            Extent::Home if folder.ends_with(".cache") => return Some(Vec::new()),
            Extent::Home => true,
        };
        if is_linked {
            return None;
        }
        let entries: Vec<DirEntry> = entries.take(self.entries_left.saturating_add(1)).collect();
        self.entries_left = self.entries_left.checked_sub(entries.len())?;
        Some(entries)
    }

    fn copy_or_link_file(
        &mut self,
        entry: &DirEntry,
        copy: &Path,
        is_counted: bool,
    ) -> io::Result<()> {
        let size = entry.metadata()?.len();
        let has_room = size <= self.bytes_left && (is_counted || self.entries_left > 0);
        // A file that cannot be read fails in the same way through a link.
        if !has_room || File::open(entry.path()).is_err() {
            return link(&entry.path(), copy);
        }
        self.bytes_left -= size;
        self.entries_left -= usize::from(!is_counted);
        copy_file(&entry.path(), copy)
    }

    /// Copies a link as a link, into the copy if it leads into the original. Returns true, and copies nothing, if the
    /// link is to be followed.
    fn copy_link(
        &mut self,
        path: &Path,
        copy: &Path,
        (top, copied_top): (&Path, &Path),
    ) -> io::Result<bool> {
        let target = super::real(&path.with_file_name(fs::read_link(path)?));
        if let Ok(below) = target.strip_prefix(top) {
            return link(&copied_top.join(below), copy).map(|()| false);
        }
        let is_other_folder = target.is_dir() && !top.starts_with(&target);
        if self.extent == Extent::Whole && is_other_folder && self.followed.insert(target.clone()) {
            return Ok(true);
        }
        link(&target, copy).map(|()| false)
    }

    /// Fills an empty folder with the copy of another.
    pub fn fill(mut self, top: &Path, copied_top: &Path) -> io::Result<()> {
        let top_entries: Vec<DirEntry> =
            fs::read_dir(top).into_iter().flatten().flatten().collect();
        let mut pending = VecDeque::from([(top_entries, copied_top.to_owned())]);
        let mut environments = Vec::new();
        while let Some((entries, copied_folder)) = pending.pop_front() {
            for entry in entries {
                let (path, copy) = (entry.path(), copied_folder.join(entry.file_name()));
                let is_scratch =
                    path.parent() == self.scratch.parent() && crate::scratch::is_scratch(&path);
                if is_scratch
                    || self.listed.contains(&path)
                    || LEFT_OUT.iter().any(|name| path.ends_with(name))
                {
                    continue;
                }
                let kind = entry.file_type()?;
                if kind.is_file() {
                    self.copy_or_link_file(&entry, &copy, copied_folder != copied_top)?;
                    continue;
                }
                if kind.is_symlink() && !self.copy_link(&path, &copy, (top, copied_top))? {
                    continue;
                }
                let Some(inner_entries) = self.entries_to_copy(&path) else {
                    link(&path, &copy)?;
                    continue;
                };
                fs::create_dir(&copy)?;
                if is_python_environment(&path) {
                    environments.push((path, copy.clone()));
                }
                pending.push_back((inner_entries, copy));
            }
        }
        environments.iter().try_for_each(|(original, copy)| redirect_scripts(original, copy))
    }
}

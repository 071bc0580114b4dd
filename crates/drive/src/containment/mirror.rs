//! Makes a throwaway copy of a folder, for where the kernel cannot cover it with an overlay mount.
//!
//! What is not copied is linked, so it can still be read. A write through such a link is denied if
//! the program has a supervisor, and reaches the real file if it has none.

use std::collections::{HashSet, VecDeque};
use std::fs::{self, DirEntry, File};
use std::io;
use std::path::{Component, Path, PathBuf};

use super::{readable_entries, real_path};

/// The folder below which a copy has the same absolute path as its original.
const ROOT: &str = "pertinent-copy";
/// The most entries in a bounded copy. Each new process gets a copy, so making one must take only
/// some milliseconds.
const MOST_ENTRIES: usize = 1_000;
/// The most bytes in a bounded copy, for the same reason.
const MOST_BYTES: u64 = 16 << 20;
/// How many entries of each folder above the project are linked, so that paths with `..` can be
/// read. The limit keeps a crowded folder such as `/tmp` from slowing every start.
const NEIGHBOURS: usize = 200;
/// The folders that no test changes, and that are therefore never copied.
const ALWAYS_LINKED: [&str; 3] = [".git", ".hg", ".pertinent"];
/// The caches that hold the paths of the original, and that are made again when missing.
const LEFT_OUT: [&str; 2] = ["__pycache__", ".mypy_cache"];

/// How much of a folder is copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CopyExtent {
    /// As much as the limits allow, the nearest to the top first, and no installed packages.
    Bounded,
    /// Everything, with the installed packages and the folders that are linked to.
    Whole,
    /// Only the files at the top, where settings are kept, and an empty folder for caches.
    Home,
}

/// The state of one copy while it is being made.
pub(super) struct Mirror<'a> {
    extent: CopyExtent,
    /// The paths that must stay real, which are left for the caller to link.
    listed: &'a [PathBuf],
    /// The scratch folder that holds the copy. It may lie inside the original.
    scratch: &'a Path,
    entries_left: usize,
    bytes_left: u64,
    /// The folders outside that have been copied through a link. Each is copied once, so that a
    /// circle ends.
    followed: HashSet<PathBuf>,
}

/// Makes a symbolic link at `path` that leads to `target`.
#[cfg(unix)]
pub(super) fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

/// Makes a symbolic link at `path` that leads to `target`.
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
    let marker = Path::new("private").join(ROOT);
    if let Some(copy_root) = path.ancestors().find(|folder| folder.ends_with(&marker))
        && let Ok(below) = path.strip_prefix(copy_root)
        && let Some(system_root) = path.ancestors().last()
    {
        return system_root.join(below);
    }
    path.to_owned()
}

/// Makes the folder for a copy and those above it, with links to what lies beside the originals.
pub(super) fn link_surroundings(original: &Path, copy: &Path) -> io::Result<()> {
    fs::create_dir_all(copy)?;
    for (real_folder, copied_folder) in original.ancestors().zip(copy.ancestors()).skip(1) {
        for entry in readable_entries(real_folder).take(NEIGHBOURS) {
            // This fails for the folder that leads down to the copy, which exists already.
            _ = link(&entry.path(), &copied_folder.join(entry.file_name()));
        }
    }
    Ok(())
}

/// Copies a file with its date, by which build tools decide what is stale.
pub(super) fn copy_file(original: &Path, copy: &Path) -> io::Result<()> {
    fs::copy(original, copy)?;
    _ = File::open(copy).and_then(|file| file.set_modified(original.metadata()?.modified()?));
    Ok(())
}

fn is_python_environment(folder: &Path) -> bool {
    folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").is_dir()
}

/// Makes the scripts in the copy of a Python environment name the copy. They hold the absolute path
/// of their interpreter, so `pip` would otherwise change the original.
fn redirect_scripts(original: &Path, copy: &Path) -> io::Result<()> {
    let old = original.to_string_lossy();
    let new = copy.to_string_lossy();
    for entry in readable_entries(copy.join("bin")) {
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
    pub fn new(extent: CopyExtent, listed: &'a [PathBuf], scratch: &'a Path) -> Mirror<'a> {
        let (entries_left, bytes_left) = match extent {
            CopyExtent::Whole => (usize::MAX, u64::MAX),
            CopyExtent::Bounded | CopyExtent::Home => (MOST_ENTRIES, MOST_BYTES),
        };
        Mirror { extent, listed, scratch, entries_left, bytes_left, followed: HashSet::new() }
    }

    fn leads_to_listed(&self, folder: &Path) -> bool {
        self.listed.iter().any(|path| path.starts_with(folder))
    }

    /// Lists a folder below the top, and counts its entries against the limit. Returns `None` if
    /// the folder is to be linked as a whole.
    fn entries_to_copy(&mut self, folder: &Path) -> Option<Vec<DirEntry>> {
        let entries = fs::read_dir(folder).ok()?.flatten();
        // The caller will put a link inside this folder, so the folder must not be the real one.
        if self.leads_to_listed(folder) {
            return Some(entries.collect());
        }
        if ALWAYS_LINKED.iter().any(|name| folder.ends_with(name)) {
            return None;
        }

        let is_linked = match self.extent {
            CopyExtent::Whole => false,
            CopyExtent::Bounded => {
                folder.ends_with("node_modules") || is_python_environment(folder)
            }
            CopyExtent::Home if folder.ends_with(".cache") => return Some(Vec::new()),
            CopyExtent::Home => true,
        };
        if is_linked {
            return None;
        }

        // One entry past the limit is enough to show that the folder does not fit.
        let entries: Vec<DirEntry> = entries.take(self.entries_left.saturating_add(1)).collect();
        self.entries_left = self.entries_left.checked_sub(entries.len())?;
        Some(entries)
    }

    /// Copies a file if the limits allow, and otherwise links it. `is_counted` says that the entry
    /// was counted when its folder was listed, as all are but those at the top.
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
        if !is_counted {
            self.entries_left -= 1;
        }
        copy_file(&entry.path(), copy)
    }

    /// Where the copy of the link at `path` is to lead: into the copy, if the link leads into the
    /// original. Returns `None` if the folder that it leads to is to be copied in its place.
    fn target_for_copied_link(
        &mut self,
        path: &Path,
        top: &Path,
        copied_top: &Path,
    ) -> io::Result<Option<PathBuf>> {
        let target = real_path(&path.with_file_name(fs::read_link(path)?));
        if let Ok(below) = target.strip_prefix(top) {
            return Ok(Some(copied_top.join(below)));
        }

        let is_other_folder = target.is_dir() && !top.starts_with(&target);
        if self.extent == CopyExtent::Whole
            && is_other_folder
            && self.followed.insert(target.clone())
        {
            return Ok(None);
        }
        Ok(Some(target))
    }

    /// Whether a path is to be neither copied nor linked.
    fn is_left_out(&self, path: &Path) -> bool {
        let is_scratch = path.parent() == self.scratch.parent() && crate::scratch::is_scratch(path);
        is_scratch
            || self.listed.iter().any(|listed| listed == path)
            || LEFT_OUT.iter().any(|name| path.ends_with(name))
    }

    /// Fills the empty folder `copied_top` with the copy of `top`, breadth first.
    pub fn fill(mut self, top: &Path, copied_top: &Path) -> io::Result<()> {
        let top_entries: Vec<DirEntry> = readable_entries(top).collect();
        let mut pending = VecDeque::from([(top_entries, copied_top.to_owned())]);
        let mut python_environments = Vec::new();

        while let Some((entries, copied_folder)) = pending.pop_front() {
            let is_counted = copied_folder != copied_top;
            for entry in entries {
                let path = entry.path();
                if self.is_left_out(&path) {
                    continue;
                }

                let copy = copied_folder.join(entry.file_name());
                let kind = entry.file_type()?;
                if kind.is_file() {
                    self.copy_or_link_file(&entry, &copy, is_counted)?;
                } else if kind.is_symlink()
                    && let Some(target) = self.target_for_copied_link(&path, top, copied_top)?
                {
                    link(&target, &copy)?;
                } else if let Some(inner_entries) = self.entries_to_copy(&path) {
                    fs::create_dir(&copy)?;
                    if is_python_environment(&path) {
                        python_environments.push((path, copy.clone()));
                    }
                    pending.push_back((inner_entries, copy));
                } else {
                    link(&path, &copy)?;
                }
            }
        }

        for (original, copy) in &python_environments {
            redirect_scripts(original, copy)?;
        }
        Ok(())
    }
}

//! Covers folders with overlay file systems, which only the supervisor and the program see.
//!
//! A covered folder reads as the real one, at the same path. A file is copied only when it is first written to, so the
//! cost does not depend on how much the folder holds.

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::sched::{CloneFlags, unshare};
use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind_recursive, mount_change};
use rustix::process::{getegid, geteuid};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use crate::containment::plan::{Abilities, upper_folder};

/// A file or folder that can still be reached after a mount has covered it.
struct Handle(File);

impl Handle {
    fn to(path: &Path) -> io::Result<Handle> {
        File::options().read(true).custom_flags(libc::O_PATH).open(path).map(Handle)
    }

    /// This has no comma or colon either, which the options of a mount could not hold.
    fn path(&self) -> PathBuf {
        PathBuf::from(format!("/proc/self/fd/{}", self.0.as_raw_fd()))
    }
}

/// Which user a namespace's mounts are made as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Privilege {
    Root,
    /// In a user namespace, which knows only this user and group.
    Ordinary,
}

#[derive(Default)]
pub(super) struct Layers {
    abilities: Abilities,
    /// The real folder beneath each layer.
    beneath: Vec<Handle>,
    plan_folder: Option<Handle>,
    knows_one_user: bool,
}

fn enter_namespace() -> io::Result<Privilege> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let privilege = if unshare(CloneFlags::CLONE_NEWNS).is_ok() {
        Privilege::Root
    } else {
        unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS)?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
        Privilege::Ordinary
    };
    // Without this, the layers would appear to every process of the machine.
    mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    Ok(privilege)
}

fn is_of_this_user(metadata: &fs::Metadata) -> bool {
    metadata.uid() == geteuid().as_raw() && metadata.gid() == getegid().as_raw()
}

fn mount_layer(
    folder: &Path,
    real: &Handle,
    plan_folder: &Handle,
    number: usize,
    privilege: Privilege,
) -> io::Result<()> {
    let metadata = real.0.metadata()?;
    if privilege == Privilege::Ordinary
        && !is_of_this_user(&metadata)
        && metadata.mode() & libc::S_ISVTX == 0
    {
        // The kernel cannot copy up what belongs to a user or group that the namespace does not know.
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let upper = upper_folder(&plan_folder.path(), number);
    fs::create_dir_all(&upper)?;
    // The top of a layer shows the owner and the mode of its upper folder.
    _ = std::os::unix::fs::chown(&upper, Some(metadata.uid()), Some(metadata.gid()));
    fs::set_permissions(&upper, metadata.permissions())?;
    // A volatile layer never waits for the disk. It leaves its work folder unfit for another mount.
    let work = upper.with_extension("work");
    crate::scratch::remove(&work);
    fs::create_dir(&work)?;
    let extra = if privilege == Privilege::Root { "redirect_dir=on" } else { "userxattr" };
    let (lower, upper, work) = (real.path(), upper.display(), work.display());
    let options = format!(
        "lowerdir={},upperdir={upper},workdir={work},index=off,volatile,{extra}",
        lower.display()
    );
    Ok(mount("overlay", folder, "overlay", MountFlags::empty(), CString::new(options)?.as_c_str())?)
}

fn mount_points() -> Vec<PathBuf> {
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let unescaped = |field: &str| {
        let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
        escapes.iter().fold(field.to_owned(), |path, (escape, plain)| path.replace(escape, plain))
    };
    String::from_utf8_lossy(&table)
        .lines()
        .filter_map(|line| line.split(' ').nth(4))
        .map(unescaped)
        .map(PathBuf::from)
        .collect()
}

/// Covers as many of some folders as can be. Returns those that have a layer, and the mounts inside them that cannot.
pub(super) fn try_on(
    plan_folder: &Path,
    folders: &[PathBuf],
) -> io::Result<(Vec<PathBuf>, Vec<PathBuf>)> {
    if folders.is_empty() {
        return Ok(Default::default());
    }
    let privilege = enter_namespace()?;
    let plan_folder = Handle::to(plan_folder)?;
    // A layer hides the mounts below its folder, so each of those needs one too.
    let mut mounts = mount_points();
    mounts.retain(|mount| folders.iter().any(|folder| mount.starts_with(folder)));
    let mut candidates = [folders, &mounts].concat();
    candidates.sort();
    candidates.dedup();
    let handles: Vec<io::Result<Handle>> =
        candidates.iter().map(|folder| Handle::to(folder)).collect();
    let mut found = Abilities::default();
    for (attempt, (folder, real)) in candidates.into_iter().zip(handles).enumerate() {
        let is_hidden = found.layer_of(&folder).is_some();
        let Ok(real) = real else { continue };
        if is_hidden && !mounts.contains(&folder) {
            continue;
        }
        if mount_layer(&folder, &real, &plan_folder, attempt, privilege).is_ok() {
            found.layered.push(folder);
        } else if is_hidden {
            mount_bind_recursive(real.path(), &folder)?;
            found.uncovered.push(folder);
        }
    }
    Ok((found.layered, found.uncovered))
}

impl Layers {
    /// Mounts what [`try_on`] has found to work.
    pub fn mount(plan_folder: &Path, abilities: &Abilities) -> io::Result<Layers> {
        if abilities.layered.is_empty() {
            return Ok(Layers::default());
        }
        let privilege = enter_namespace()?;
        let plan_folder = Handle::to(plan_folder)?;
        let handles = |paths: &[PathBuf]| {
            paths.iter().map(|path| Handle::to(path)).collect::<io::Result<Vec<_>>>()
        };
        let (beneath, uncovered) = (handles(&abilities.layered)?, handles(&abilities.uncovered)?);
        let layers = abilities
            .layered
            .iter()
            .zip(&beneath)
            .enumerate()
            .map(|(number, mount)| (mount, Some(number)));
        let others = abilities.uncovered.iter().zip(&uncovered).map(|mount| (mount, None));
        let mut mounts: Vec<_> = layers.chain(others).collect();
        mounts.sort_by_key(|((folder, _), _)| *folder);
        for ((folder, real), layer) in mounts {
            match layer {
                Some(number) => mount_layer(folder, real, &plan_folder, number, privilege)?,
                None => mount_bind_recursive(real.path(), folder)?,
            }
        }
        if privilege == Privilege::Ordinary {
            // What the supervisor does for the program must fail wherever the program's own attempt would.
            let mut sets = capabilities(None)?;
            sets.effective &= CapabilitySet::SYS_ADMIN | CapabilitySet::SYS_PTRACE;
            set_capabilities(None, sets)?;
        }
        let knows_one_user = privilege == Privilege::Ordinary;
        Ok(Layers {
            abilities: abilities.clone(),
            beneath,
            plan_folder: Some(plan_folder),
            knows_one_user,
        })
    }

    pub fn layer_of(&self, path: &Path) -> Option<usize> {
        self.abilities.layer_of(path)
    }

    fn split<'p>(&self, path: &'p Path) -> Option<(usize, &'p Path)> {
        let layer = self.layer_of(path)?;
        Some((layer, path.strip_prefix(&self.abilities.layered[layer]).ok()?))
    }

    /// A path by which the supervisor reaches the real file, under any layer.
    pub fn real(&self, path: &Path) -> PathBuf {
        self.split(path).map_or_else(
            || path.to_owned(),
            |(layer, below)| self.beneath[layer].path().join(below),
        )
    }

    /// Has the program made, changed or removed this very path in its layer?
    pub fn is_changed(&self, path: &Path) -> bool {
        let (Some((layer, below)), Some(plan_folder)) = (self.split(path), &self.plan_folder)
        else {
            return false;
        };
        upper_folder(&plan_folder.path(), layer).join(below).symlink_metadata().is_ok()
    }

    /// Will a change to a path be taken by a layer?
    pub fn take(&self, path: &Path) -> bool {
        let Some((_, below)) = self.split(path) else { return false };
        if !self.knows_one_user {
            return true;
        }
        let copied_up = path.ancestors().take(below.components().count());
        copied_up
            .filter_map(|path| path.symlink_metadata().ok())
            .all(|metadata| is_of_this_user(&metadata))
    }
}

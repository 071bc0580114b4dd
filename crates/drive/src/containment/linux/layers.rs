//! Covers folders with *layers*: overlay file systems that only the supervisor and the program
//! under test see.
//!
//! A covered folder reads as the real one, at the same path, but writes go to an *upper folder*
//! inside the supervisor's plan folder. A file is copied up only when it is first written to, so
//! the cost does not depend on how much the folder holds.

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
struct PathHandle(File);

impl PathHandle {
    fn to(path: &Path) -> io::Result<PathHandle> {
        File::options().read(true).custom_flags(libc::O_PATH).open(path).map(PathHandle)
    }

    /// A path that leads to the file through its descriptor. Unlike the file's usual path, it never
    /// has a comma or a colon, which the options of a mount could not hold.
    fn path(&self) -> PathBuf {
        PathBuf::from(format!("/proc/self/fd/{}", self.0.as_raw_fd()))
    }
}

/// Which user a namespace's mounts are made as.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Privilege {
    /// With the right to mount, and so with no need of a user namespace.
    Root,
    /// In a user namespace, which knows only this user and group.
    Ordinary,
}

/// The layers that have been mounted.
#[derive(Default)]
pub(super) struct Layers {
    abilities: Abilities,
    /// The real folder beneath each layer.
    beneath: Vec<PathHandle>,
    plan_folder: Option<PathHandle>,
    /// The mounts are in a user namespace, so the files of other users cannot be copied up.
    knows_one_user: bool,
}

/// Moves this process into a new mount namespace, and a new user namespace if it needs that.
fn enter_namespace() -> io::Result<Privilege> {
    let user = geteuid().as_raw();
    let group = getegid().as_raw();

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

/// Covers `folder`, whose real content is `real`, with the layer that has this `number`.
fn mount_layer(
    folder: &Path,
    real: &PathHandle,
    plan_folder: &PathHandle,
    number: usize,
    privilege: Privilege,
) -> io::Result<()> {
    let metadata = real.0.metadata()?;
    // The kernel cannot copy up what belongs to a user or group that the namespace does not know. A
    // sticky folder such as `/dev/shm` is meant for every user's files, so it is still covered.
    let is_sticky = metadata.mode() & libc::S_ISVTX != 0;
    if privilege == Privilege::Ordinary && !is_of_this_user(&metadata) && !is_sticky {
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

    let privilege_option = match privilege {
        Privilege::Root => "redirect_dir=on",
        Privilege::Ordinary => "userxattr",
    };
    let options = CString::new(format!(
        "lowerdir={},upperdir={},workdir={},index=off,volatile,{privilege_option}",
        real.path().display(),
        upper.display(),
        work.display(),
    ))?;
    Ok(mount("overlay", folder, "overlay", MountFlags::empty(), options.as_c_str())?)
}

/// The paths at which something is mounted in this namespace.
fn mount_points() -> Vec<PathBuf> {
    let table = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    table.lines().filter_map(|line| line.split(' ').nth(4)).map(unescape_mount_point).collect()
}

/// Undoes the octal escapes of `mountinfo`. The backslash comes last, so that it starts no escape.
fn unescape_mount_point(field: &str) -> PathBuf {
    let path = field.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n");
    PathBuf::from(path.replace("\\134", "\\"))
}

/// Covers as many of `folders` as the kernel allows. The result has only its `layered` and
/// `uncovered` filled in.
pub(super) fn try_on(plan_folder: &Path, folders: &[PathBuf]) -> io::Result<Abilities> {
    let mut found = Abilities::default();
    if folders.is_empty() {
        return Ok(found);
    }
    let privilege = enter_namespace()?;
    let plan_folder = PathHandle::to(plan_folder)?;

    // A layer hides the mounts below its folder, so each of those needs a layer too.
    let mut mounts = mount_points();
    mounts.retain(|mount| folders.iter().any(|folder| mount.starts_with(folder)));
    let mut candidates = [folders, &mounts].concat();
    candidates.sort();
    candidates.dedup();

    // All are opened before the first layer can hide any of them.
    let handles: Vec<io::Result<PathHandle>> =
        candidates.iter().map(|folder| PathHandle::to(folder)).collect();

    for (number, (folder, real)) in candidates.into_iter().zip(handles).enumerate() {
        let Ok(real) = real else { continue };
        let is_under_layer = found.layer_of(&folder).is_some();
        if is_under_layer && !mounts.contains(&folder) {
            continue;
        }

        if mount_layer(&folder, &real, &plan_folder, number, privilege).is_ok() {
            found.layered.push(folder);
        } else if is_under_layer {
            mount_bind_recursive(real.path(), &folder)?;
            found.uncovered.push(folder);
        }
    }
    Ok(found)
}

fn open_handles(paths: &[PathBuf]) -> io::Result<Vec<PathHandle>> {
    paths.iter().map(|path| PathHandle::to(path)).collect()
}

/// Gives up the capabilities that came with a user namespace, except to mount and to read the
/// program's memory. What the supervisor does for the program must fail wherever the program's
/// attempt would.
fn drop_namespace_capabilities() -> io::Result<()> {
    let mut sets = capabilities(None)?;
    sets.effective &= CapabilitySet::SYS_ADMIN | CapabilitySet::SYS_PTRACE;
    Ok(set_capabilities(None, sets)?)
}

/// A mount that is still to be made.
struct PendingMount<'a> {
    folder: &'a Path,
    real: &'a PathHandle,
    /// The number of the layer, or `None` if the real folder is to show through an outer layer.
    layer: Option<usize>,
}

impl Layers {
    /// Mounts what [`try_on`] has found to work.
    pub fn mount(plan_folder: &Path, abilities: &Abilities) -> io::Result<Layers> {
        if abilities.layered.is_empty() {
            return Ok(Layers::default());
        }
        let privilege = enter_namespace()?;
        let plan_folder = PathHandle::to(plan_folder)?;
        let beneath = open_handles(&abilities.layered)?;
        let uncovered = open_handles(&abilities.uncovered)?;

        let mut mounts = Vec::new();
        for (number, (folder, real)) in abilities.layered.iter().zip(&beneath).enumerate() {
            mounts.push(PendingMount { folder, real, layer: Some(number) });
        }
        for (folder, real) in abilities.uncovered.iter().zip(&uncovered) {
            mounts.push(PendingMount { folder, real, layer: None });
        }

        // An outer folder goes first, since its mount would hide those inside it.
        mounts.sort_by_key(|pending| pending.folder);
        for PendingMount { folder, real, layer } in mounts {
            match layer {
                Some(number) => mount_layer(folder, real, &plan_folder, number, privilege)?,
                None => mount_bind_recursive(real.path(), folder)?,
            }
        }

        let knows_one_user = privilege == Privilege::Ordinary;
        if knows_one_user {
            drop_namespace_capabilities()?;
        }
        Ok(Layers {
            abilities: abilities.clone(),
            beneath,
            plan_folder: Some(plan_folder),
            knows_one_user,
        })
    }

    /// The number of the layer over a path, if there is one.
    pub fn layer_of(&self, path: &Path) -> Option<usize> {
        self.abilities.layer_of(path)
    }

    /// The number of the layer over a path, and the rest of the path below that layer's folder.
    fn split<'p>(&self, path: &'p Path) -> Option<(usize, &'p Path)> {
        let layer = self.layer_of(path)?;
        Some((layer, path.strip_prefix(&self.abilities.layered[layer]).ok()?))
    }

    /// A path by which the supervisor reaches the real file, beneath any layer.
    pub fn beneath(&self, path: &Path) -> PathBuf {
        match self.split(path) {
            Some((layer, below)) => self.beneath[layer].path().join(below),
            None => path.to_owned(),
        }
    }

    /// Whether the program has made, changed or removed this very path in its layer.
    pub fn is_changed(&self, path: &Path) -> bool {
        let Some((layer, below)) = self.split(path) else { return false };
        let Some(plan_folder) = &self.plan_folder else { return false };
        upper_folder(&plan_folder.path(), layer).join(below).symlink_metadata().is_ok()
    }

    /// Whether a layer will take a change to a path, so that the real file stays as it is.
    pub fn can_absorb(&self, path: &Path) -> bool {
        let Some((_, below)) = self.split(path) else { return false };
        if !self.knows_one_user {
            return true;
        }

        // The file and each folder above it in the layer must be copied up, and so be this user's.
        let copied_up = path.ancestors().take(below.components().count());
        copied_up
            .filter_map(|path| path.symlink_metadata().ok())
            .all(|metadata| is_of_this_user(&metadata))
    }
}

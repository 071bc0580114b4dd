//! Makes layers and passthroughs behave as plain folders do.
//!
//! A *layer* is an overlay mount that takes the program's writes. A *passthrough* leads from an
//! *entrance*, among the files that are thrown away, to a real file that the program may change. It
//! is a bind mount if the entrance is under a layer, and otherwise a symbolic link.
//!
//! A passthrough cannot lead to a file that does not exist yet, and removing or replacing its
//! entrance would not reach the real file. A layer cannot take a file that is renamed from
//! elsewhere, nor lead to a server's socket. In each case the supervisor does the work of the
//! system call, so that a correct program sees no difference.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, symlink};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::mount::{UnmountFlags, mount_bind_recursive, unmount};
use walkdir::WalkDir;

use super::attempts::FileChange;
use super::layers::Layers;
use super::seccomp::{Reopened, SyscallAnswer};
use super::thread::{OpenFile, ProgramThread};
use crate::containment::mirror::copy_file;
use crate::containment::plan::Passthrough;

/// Unlike `Path::exists`, this does not follow a link at the end of the path.
fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

/// Unlike `Path::is_dir`, this does not follow a link at the end of the path.
fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

fn remove_tree(path: &Path) -> io::Result<()> {
    if is_folder(path) { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

/// Copies a file, a link, or a folder with all that it holds. Special files are left out.
fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let mut folders = Vec::new();
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry?;
        let below = entry.path().strip_prefix(from).map_err(io::Error::other)?;
        let copy = if entry.depth() == 0 { to.to_owned() } else { to.join(below) };

        if entry.file_type().is_dir() {
            fs::create_dir(&copy)?;
            folders.push((copy, entry.metadata()?.permissions()));
        } else if entry.file_type().is_symlink() {
            symlink(fs::read_link(entry.path())?, copy)?;
        } else if entry.file_type().is_file() {
            copy_file(entry.path(), &copy)?;
        }
    }

    // Permissions come last, since a read-only folder could not have been filled.
    for (folder, permissions) in folders {
        fs::set_permissions(folder, permissions)?;
    }
    Ok(())
}

impl Passthrough {
    fn is_mount(&self) -> bool {
        self.entrance == self.real
    }

    /// Leads the entrance to the real file, which exists.
    fn open(&self, layers: &Layers) -> io::Result<()> {
        if !self.is_mount() {
            return symlink(&self.real, &self.entrance);
        }

        let real = layers.beneath(&self.real);
        // A mount needs something of the same kind to be mounted on.
        if !exists(&self.entrance) {
            if real.is_dir() {
                fs::create_dir(&self.entrance)?;
            } else {
                File::create(&self.entrance)?;
            }
        }
        Ok(mount_bind_recursive(real, &self.entrance)?)
    }

    /// Takes the entrance away, and leaves the real file. Call this before removing the real file,
    /// since a layer does not tolerate changes to what it is showing.
    fn close(&self) -> io::Result<()> {
        if self.is_mount() {
            _ = unmount(&self.entrance, UnmountFlags::DETACH);
        }
        if exists(&self.entrance) { remove_tree(&self.entrance) } else { Ok(()) }
    }

    fn make_real_parent(&self, layers: &Layers) -> io::Result<()> {
        match layers.beneath(&self.real).parent() {
            Some(parent) => fs::create_dir_all(parent),
            None => Ok(()),
        }
    }

    /// Whether the entrance is missing from a folder that exists.
    fn can_be_made(&self) -> bool {
        !exists(&self.entrance) && self.entrance.parent().is_some_and(Path::is_dir)
    }

    /// Does the work of `mkdir` on the entrance.
    fn make_folder(&self, layers: &Layers, mode: u32) -> io::Result<SyscallAnswer> {
        self.make_real_parent(layers)?;
        fs::DirBuilder::new().mode(mode).recursive(true).create(layers.beneath(&self.real))?;
        self.open(layers)?;
        Ok(SyscallAnswer::Done)
    }

    /// Does the work of an `open` that creates the entrance.
    fn make_file(&self, layers: &Layers, flags: OFlags, mode: u32) -> io::Result<SyscallAnswer> {
        self.make_real_parent(layers)?;
        let real = layers.beneath(&self.real);
        let file = rustix::fs::open(real, flags | OFlags::CLOEXEC, Mode::from_bits_truncate(mode))?;
        self.open(layers)?;

        // The file exists now, so an exclusive open would fail if the kernel went on to make it.
        if flags.contains(OFlags::EXCL) {
            let closes_on_exec = flags.contains(OFlags::CLOEXEC);
            return Ok(SyscallAnswer::Opened { file, closes_on_exec });
        }
        Ok(SyscallAnswer::Proceed)
    }

    /// Does the work of `rmdir` on the entrance if `expects_folder`, and otherwise of `unlink`.
    fn remove(&self, layers: &Layers, expects_folder: bool) -> io::Result<SyscallAnswer> {
        let real = layers.beneath(&self.real);
        if expects_folder != real.is_dir() {
            let error = if expects_folder { Errno::NOTDIR } else { Errno::ISDIR };
            return Ok(SyscallAnswer::Fail(error));
        }
        if expects_folder && fs::read_dir(&real)?.next().is_some() {
            return Ok(SyscallAnswer::Fail(Errno::NOTEMPTY));
        }

        self.close()?;
        let removed = if expects_folder { fs::remove_dir(real) } else { fs::remove_file(real) };
        if let Err(error) = removed {
            _ = self.open(layers);
            return Err(error);
        }
        Ok(SyscallAnswer::Done)
    }
}

/// Mounts each passthrough that is under a layer and whose real file exists. The passthroughs that
/// are links are made before the supervisor starts.
pub(super) fn mount_existing(layers: &Layers, passthroughs: &[Passthrough]) -> io::Result<()> {
    for passthrough in passthroughs {
        if passthrough.is_mount() && exists(&layers.beneath(&passthrough.real)) {
            passthrough.open(layers)?;
        }
    }
    Ok(())
}

/// Makes or removes the real file of a passthrough, as the program asks of its entrance.
pub(super) fn change(
    layers: &Layers,
    passthrough: &Passthrough,
    change: FileChange,
) -> io::Result<SyscallAnswer> {
    match change {
        FileChange::MakeFolder { mode } if passthrough.can_be_made() => {
            passthrough.make_folder(layers, mode)
        }
        FileChange::Open { flags, mode }
            if flags.contains(OFlags::CREATE) && passthrough.can_be_made() =>
        {
            passthrough.make_file(layers, flags, mode)
        }
        FileChange::Remove { is_folder } if exists(&passthrough.entrance) => {
            passthrough.remove(layers, is_folder)
        }
        _ => Ok(SyscallAnswer::Proceed),
    }
}

/// The passthrough whose entrance is exactly `path`.
pub(super) fn passthrough_at<'p>(
    passthroughs: &'p [Passthrough],
    path: &Path,
) -> Option<&'p Passthrough> {
    passthroughs.iter().find(|passthrough| passthrough.entrance == path)
}

/// Whether the kernel would take two paths to be on different mounts, only because of a layer.
fn are_parted_by_layer(
    layers: &Layers,
    passthroughs: &[Passthrough],
    from: &Path,
    to: &Path,
) -> bool {
    if layers.layer_of(from).is_none() && layers.layer_of(to).is_none() {
        return false;
    }

    let passthrough_over = |path: &Path| {
        passthroughs.iter().position(|passthrough| path.starts_with(&passthrough.entrance))
    };
    layers.layer_of(from) != layers.layer_of(to) || passthrough_over(from) != passthrough_over(to)
}

/// Puts a copy at a path in one step, as a rename would.
fn put_copy(
    layers: &Layers,
    passthroughs: &[Passthrough],
    from: &Path,
    to: &Path,
) -> io::Result<()> {
    let passthrough = passthrough_at(passthroughs, to);
    let destination = match passthrough {
        Some(passthrough) => {
            passthrough.make_real_parent(layers)?;
            layers.beneath(&passthrough.real)
        }
        None => to.to_owned(),
    };

    // The copy is made beside its destination, from where a real rename can move it.
    let drafts = tempfile::tempdir_in(destination.parent().unwrap_or(&destination))?;
    let draft = drafts.path().join("draft");
    copy_tree(from, &draft)?;

    let Some(passthrough) = passthrough else { return fs::rename(draft, destination) };
    passthrough.close()?;
    let renamed = fs::rename(draft, destination);
    passthrough.open(layers).and(renamed)
}

/// Renames by copying and removing, where the kernel would refuse only because of a layer or a
/// passthrough.
pub(super) fn rename(
    layers: &Layers,
    passthroughs: &[Passthrough],
    thread: &ProgramThread,
    from: &Path,
    to: &Path,
) -> io::Result<SyscallAnswer> {
    let source_passthrough = passthrough_at(passthroughs, from);
    let moves_passthrough =
        source_passthrough.is_some() || passthrough_at(passthroughs, to).is_some();
    let moves_layered_folder = layers.layer_of(from).is_some() && is_folder(from);
    let may_be_refused = moves_passthrough
        || moves_layered_folder
        || are_parted_by_layer(layers, passthroughs, from, to);

    // A rename that is wrong in itself is left to the kernel, which gives the right error.
    let is_valid =
        exists(from) && !to.starts_with(from) && (!exists(to) || from.is_dir() == to.is_dir());
    if !is_valid || !may_be_refused {
        return Ok(SyscallAnswer::Proceed);
    }
    if !moves_passthrough {
        match fs::rename(from, to) {
            Ok(()) => return Ok(SyscallAnswer::Done),
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
            Err(error) => return Err(error),
        }
    }

    let open_files = thread.open_files_below(from);
    let source = match source_passthrough {
        Some(passthrough) => layers.beneath(&passthrough.real),
        None => from.to_owned(),
    };
    put_copy(layers, passthroughs, &source, to)?;
    if let Some(passthrough) = source_passthrough {
        passthrough.close()?;
    }
    remove_tree(&source)?;

    // What the program goes on to write through a descriptor must reach the copy.
    let reopened = open_files.iter().filter_map(|open_file| reopen(open_file, to)).collect();
    Ok(SyscallAnswer::Moved(reopened))
}

/// Opens the copy of an open file that has moved to or below `top`, with the same flags and at the
/// same position.
fn reopen(open_file: &OpenFile, top: &Path) -> Option<Reopened> {
    let OpenFile { number, ref below, flags, position } = *open_file;
    // Joining an empty path would add a slash, which only a folder's path may end with.
    let path = if below.as_os_str().is_empty() { top.to_owned() } else { top.join(below) };

    let file = rustix::fs::open(path, flags | OFlags::CLOEXEC, Mode::empty()).ok()?;
    _ = rustix::fs::seek(&file, rustix::fs::SeekFrom::Start(position));
    Some(Reopened { number, file, closes_on_exec: flags.contains(OFlags::CLOEXEC) })
}

/// Makes a copy in place of a hard link that would cross a layer. A copy mostly serves, since
/// programs link in order to publish a file that they have finished.
pub(super) fn link(
    layers: &Layers,
    passthroughs: &[Passthrough],
    from: &Path,
    to: &Path,
) -> io::Result<SyscallAnswer> {
    let is_parted = passthrough_at(passthroughs, to).is_some()
        || are_parted_by_layer(layers, passthroughs, from, to);
    if !is_parted || !from.is_file() || exists(to) {
        return Ok(SyscallAnswer::Proceed);
    }

    put_copy(layers, passthroughs, &from.canonicalize()?, to)?;
    Ok(SyscallAnswer::Done)
}

/// Lets the program reach whoever is at the other end of a socket or a named pipe that lies under a
/// layer.
pub(super) fn reveal_channel(layers: &Layers, path: &Path) -> io::Result<()> {
    if layers.layer_of(path).is_none() {
        return Ok(());
    }

    let real = layers.beneath(path);
    let kind = real.symlink_metadata()?.file_type();
    if (kind.is_socket() || kind.is_fifo()) && !layers.is_changed(path) {
        // A server that has started again has a new socket.
        _ = unmount(path, UnmountFlags::DETACH);
        mount_bind_recursive(real, path)?;
    }
    Ok(())
}

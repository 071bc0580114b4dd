//! Makes layers and passages behave as plain folders do.
//!
//! A passage is a mount or a link. It cannot lead to a file that does not exist yet, and removing or replacing it would
//! not reach the real file. A layer cannot take a file that is renamed from elsewhere, nor lead to a server's socket.
//! In each case the supervisor does the work, so that a correct program sees no difference.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, symlink};
use std::path::Path;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::mount::{UnmountFlags, mount_bind_recursive, unmount};
use walkdir::WalkDir;

use super::layers::Layers;
use super::requests::Change;
use super::seccomp::{Answer, Reopened};
use super::thread::Thread;
use crate::containment::mirror::copy_file;
use crate::containment::plan::Passage;

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
}

fn remove_tree(path: &Path) -> io::Result<()> {
    if is_folder(path) { fs::remove_dir_all(path) } else { fs::remove_file(path) }
}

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
    folders
        .into_iter()
        .try_for_each(|(folder, permissions)| fs::set_permissions(folder, permissions))
}

impl Passage {
    fn is_mount(&self) -> bool {
        self.entrance == self.real
    }

    /// Leads the entrance to the real file, which exists.
    fn open(&self, layers: &Layers) -> io::Result<()> {
        if !self.is_mount() {
            return symlink(&self.real, &self.entrance);
        }
        let real = layers.real(&self.real);
        if !exists(&self.entrance) {
            if real.is_dir() {
                fs::create_dir(&self.entrance)
            } else {
                File::create(&self.entrance).map(drop)
            }?;
        }
        Ok(mount_bind_recursive(real, &self.entrance)?)
    }

    /// Takes the entrance away, and leaves the real file. That must still exist, since a layer does not bear changes to
    /// what it is showing.
    fn close(&self) -> io::Result<()> {
        if self.is_mount() {
            _ = unmount(&self.entrance, UnmountFlags::DETACH);
        }
        if exists(&self.entrance) { remove_tree(&self.entrance) } else { Ok(()) }
    }

    fn make_real_parent(&self, layers: &Layers) -> io::Result<()> {
        layers.real(&self.real).parent().map_or(Ok(()), fs::create_dir_all)
    }
}

/// The mounts are made here. The links to what exists are there before the supervisor starts.
pub(super) fn open_existing(layers: &Layers, passages: &[Passage]) -> io::Result<()> {
    let mut mounts =
        passages.iter().filter(|passage| passage.is_mount() && exists(&layers.real(&passage.real)));
    mounts.try_for_each(|passage| passage.open(layers))
}

/// Makes or removes the real file of a passage, as the program asks of its entrance.
pub(super) fn change(layers: &Layers, passage: &Passage, change: Change) -> io::Result<Answer> {
    let real = layers.real(&passage.real);
    let can_be_made =
        !exists(&passage.entrance) && passage.entrance.parent().is_some_and(Path::is_dir);
    match change {
        Change::MakeFolder { mode } if can_be_made => {
            passage.make_real_parent(layers)?;
            fs::DirBuilder::new().mode(mode).recursive(true).create(real)?;
            passage.open(layers).map(|()| Answer::Done)
        }
        Change::Open { flags, mode } if can_be_made && flags.contains(OFlags::CREATE) => {
            passage.make_real_parent(layers)?;
            let file =
                rustix::fs::open(real, flags | OFlags::CLOEXEC, Mode::from_bits_truncate(mode))?;
            passage.open(layers)?;
            if flags.contains(OFlags::EXCL) {
                return Ok(Answer::Opened {
                    file,
                    closes_on_exec: flags.contains(OFlags::CLOEXEC),
                });
            }
            Ok(Answer::Proceed)
        }
        Change::Remove { is_folder } if exists(&passage.entrance) => {
            if is_folder != real.is_dir() || (is_folder && fs::read_dir(&real)?.next().is_some()) {
                let error = if is_folder && real.is_dir() {
                    Errno::NOTEMPTY
                } else if is_folder {
                    Errno::NOTDIR
                } else {
                    Errno::ISDIR
                };
                return Ok(Answer::Fail(error));
            }
            passage.close()?;
            let removed = if is_folder { fs::remove_dir(real) } else { fs::remove_file(real) };
            removed.inspect_err(|_| _ = passage.open(layers)).map(|()| Answer::Done)
        }
        _ => Ok(Answer::Proceed),
    }
}

fn passage_at<'p>(passages: &'p [Passage], path: &Path) -> Option<&'p Passage> {
    passages.iter().find(|passage| passage.entrance == path)
}

/// Would the kernel take two paths to be on different mounts, only because of a layer?
fn are_parted_by_layer(layers: &Layers, passages: &[Passage], one: &Path, other: &Path) -> bool {
    let passage_to =
        |path: &Path| passages.iter().position(|passage| path.starts_with(&passage.entrance));
    let mount_of = |path: &Path| (layers.layer_of(path), passage_to(path));
    (layers.layer_of(one).is_some() || layers.layer_of(other).is_some())
        && mount_of(one) != mount_of(other)
}

/// Puts a copy at a path in one step, as a rename would.
fn put_copy(layers: &Layers, passages: &[Passage], from: &Path, to: &Path) -> io::Result<()> {
    let passage = passage_at(passages, to);
    let destination = match passage {
        Some(passage) => passage.make_real_parent(layers).map(|()| layers.real(&passage.real))?,
        None => to.to_owned(),
    };
    let drafts = tempfile::tempdir_in(destination.parent().unwrap_or(&destination))?;
    let draft = drafts.path().join("draft");
    copy_tree(from, &draft)?;
    let Some(passage) = passage else { return fs::rename(draft, destination) };
    passage.close()?;
    let renamed = fs::rename(draft, destination);
    passage.open(layers).and(renamed)
}

/// Renames by copying and removing, where the kernel would refuse only because of a layer or a passage.
pub(super) fn rename(
    layers: &Layers,
    passages: &[Passage],
    thread: &Thread,
    from: &Path,
    to: &Path,
) -> io::Result<Answer> {
    let moves_passage = passage_at(passages, from).is_some() || passage_at(passages, to).is_some();
    let moves_layered_folder = layers.layer_of(from).is_some() && is_folder(from);
    let may_be_refused =
        moves_passage || moves_layered_folder || are_parted_by_layer(layers, passages, from, to);
    let is_valid =
        exists(from) && !to.starts_with(from) && (!exists(to) || from.is_dir() == to.is_dir());
    if !is_valid || !may_be_refused {
        return Ok(Answer::Proceed);
    }
    if !moves_passage {
        match fs::rename(from, to) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
            outcome => return outcome.map(|()| Answer::Done),
        }
    }
    let open_files = thread.open_files_below(from);
    let source = passage_at(passages, from)
        .map_or_else(|| from.to_owned(), |passage| layers.real(&passage.real));
    put_copy(layers, passages, &source, to)?;
    passage_at(passages, from).map_or(Ok(()), Passage::close)?;
    remove_tree(&source)?;
    // What the program goes on to write through a descriptor must reach the copy.
    let mut reopened = Vec::new();
    for open in open_files {
        let path =
            if open.below.as_os_str().is_empty() { to.to_owned() } else { to.join(&open.below) };
        let Ok(file) = rustix::fs::open(path, open.flags | OFlags::CLOEXEC, Mode::empty()) else {
            continue;
        };
        _ = rustix::fs::seek(&file, rustix::fs::SeekFrom::Start(open.position));
        reopened.push(Reopened {
            number: open.number,
            file,
            closes_on_exec: open.flags.contains(OFlags::CLOEXEC),
        });
    }
    Ok(Answer::Moved(reopened))
}

/// Gives a copy for a hard link that cannot be made across a layer. Most programs link in order to publish a file that
/// they have finished.
pub(super) fn link(
    layers: &Layers,
    passages: &[Passage],
    from: &Path,
    to: &Path,
) -> io::Result<Answer> {
    let is_parted =
        passage_at(passages, to).is_some() || are_parted_by_layer(layers, passages, from, to);
    if !is_parted || !from.is_file() || exists(to) {
        return Ok(Answer::Proceed);
    }
    put_copy(layers, passages, &from.canonicalize()?, to).map(|()| Answer::Done)
}

/// Lets the program reach whoever is at the other end of a socket or a named pipe that lies under a layer.
pub(super) fn reveal_channel(layers: &Layers, path: &Path) -> io::Result<()> {
    if layers.layer_of(path).is_none() {
        return Ok(());
    }
    let real = layers.real(path);
    let kind = real.symlink_metadata()?.file_type();
    if (kind.is_socket() || kind.is_fifo()) && !layers.is_changed(path) {
        // A server that has started again has a new socket.
        _ = unmount(path, UnmountFlags::DETACH);
        mount_bind_recursive(real, path)?;
    }
    Ok(())
}

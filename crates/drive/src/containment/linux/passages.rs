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
use rustix::mount::{UnmountFlags, mount_bind_recursive, unmount};
use walkdir::WalkDir;

use super::layers::Layers;
use super::requests::Change;
use super::seccomp::Answer;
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
    folders.into_iter().try_for_each(|(folder, permissions)| fs::set_permissions(folder, permissions))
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
            if real.is_dir() { fs::create_dir(&self.entrance) } else { File::create(&self.entrance).map(drop) }?;
        }
        Ok(mount_bind_recursive(real, &self.entrance)?)
    }

    /// Takes the entrance away, and leaves the real file.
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
    let mut mounts = passages.iter().filter(|passage| passage.is_mount() && exists(&layers.real(&passage.real)));
    mounts.try_for_each(|passage| passage.open(layers))
}

/// Makes or removes the real file of a passage, as the program asks of its entrance.
pub(super) fn change(layers: &Layers, passage: &Passage, change: Change) -> io::Result<Answer> {
    let real = layers.real(&passage.real);
    let can_be_made = !exists(&passage.entrance) && passage.entrance.parent().is_some_and(Path::is_dir);
    match change {
        Change::MakeFolder { mode } if can_be_made => {
            passage.make_real_parent(layers)?;
            fs::DirBuilder::new().mode(mode).recursive(true).create(real)?;
            passage.open(layers).map(|()| Answer::Done)
        }
        Change::Open { flags, mode } if can_be_made && flags.contains(OFlags::CREATE) => {
            passage.make_real_parent(layers)?;
            let file = rustix::fs::open(real, flags | OFlags::CLOEXEC, Mode::from_bits_truncate(mode))?;
            passage.open(layers)?;
            if flags.contains(OFlags::EXCL) {
                return Ok(Answer::Opened { file, closes_on_exec: flags.contains(OFlags::CLOEXEC) });
            }
            Ok(Answer::Proceed)
        }
        Change::Remove { is_folder } if exists(&passage.entrance) => {
            if is_folder { fs::remove_dir(real) } else { fs::remove_file(real) }?;
            passage.close().map(|()| Answer::Done)
        }
        _ => Ok(Answer::Proceed),
    }
}

/// Renames by copying and removing, where the kernel would refuse only because of a layer or a passage.
pub(super) fn rename(layers: &Layers, passages: &[Passage], from: &Path, to: &Path) -> io::Result<Answer> {
    let passage_at = |path: &Path| passages.iter().find(|passage| passage.entrance == path);
    let passage_to = |path: &Path| passages.iter().position(|passage| path.starts_with(&passage.entrance));
    let mount_of = |path: &Path| (layers.layer_of(path), passage_to(path));
    let is_layered = layers.layer_of(from).is_some() || layers.layer_of(to).is_some();
    let moves_passage = passage_at(from).is_some() || passage_at(to).is_some();
    let may_be_refused = is_layered && (mount_of(from) != mount_of(to) || is_folder(from));
    let is_valid = exists(from) && !to.starts_with(from) && (!exists(to) || from.is_dir() == to.is_dir());
    if !is_valid || !(moves_passage || may_be_refused) {
        return Ok(Answer::Proceed);
    }
    if !moves_passage {
        match fs::rename(from, to) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
            outcome => return outcome.map(|()| Answer::Done),
        }
    }
    let source = passage_at(from).map_or_else(|| from.to_owned(), |passage| layers.real(&passage.real));
    let destination = match passage_at(to) {
        Some(passage) => passage.make_real_parent(layers).map(|()| layers.real(&passage.real))?,
        None => to.to_owned(),
    };
    // The destination changes in one step, as it would in a plain rename.
    let drafts = tempfile::tempdir_in(destination.parent().unwrap_or(&destination))?;
    copy_tree(&source, &drafts.path().join("draft"))?;
    fs::rename(drafts.path().join("draft"), &destination)?;
    if let Some(passage) = passage_at(to) {
        passage.close()?;
        passage.open(layers)?;
    }
    remove_tree(&source)?;
    passage_at(from).map_or(Ok(()), Passage::close).map(|()| Answer::Done)
}

/// Lets the program connect to a server whose socket lies under a layer.
pub(super) fn reveal_socket(layers: &Layers, path: &Path) -> io::Result<()> {
    if layers.layer_of(path).is_none() || layers.is_changed(path) {
        return Ok(());
    }
    let real = layers.real(path);
    if real.symlink_metadata()?.file_type().is_socket() {
        // A server that has started again has a new socket.
        _ = unmount(path, UnmountFlags::DETACH);
        mount_bind_recursive(real, path)?;
    }
    Ok(())
}

//! Looks into a thread of the program under test, through `/proc`, while the thread waits for the
//! supervisor to answer a system call: its memory, its open files, and what its paths stand for.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use crate::containment::readable_entries;

/// The kernel's limit on the bytes of a path.
const LONGEST_PATH: usize = libc::PATH_MAX as usize;
/// The kernel's limit on the links that it follows in one path.
const MOST_LINKS: usize = 40;

/// A thread of the program, seen from the supervisor.
pub(super) struct ProgramThread {
    /// The thread's folder under `/proc`.
    folder: PathBuf,
    memory: File,
}

/// A file that a process has open.
pub(super) struct OpenFile {
    /// The descriptor.
    pub number: u32,
    /// The file's path, relative to the path that was asked about.
    pub below: PathBuf,
    pub flags: OFlags,
    pub position: u64,
}

/// Whether a supervisor can read its child's memory. The security module Yama forbids that at its
/// two strictest settings.
pub(super) fn memory_can_be_read() -> bool {
    let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    !matches!(scope.trim(), "2" | "3")
}

impl ProgramThread {
    pub fn open(id: u32) -> io::Result<ProgramThread> {
        let folder = PathBuf::from(format!("/proc/{id}"));
        Ok(ProgramThread { memory: File::open(folder.join("mem"))?, folder })
    }

    pub fn bytes(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.memory.read_exact_at(&mut bytes, address)?;
        Ok(bytes)
    }

    /// The 64-bit number at an address.
    pub fn number(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.memory.read_exact_at(&mut bytes, address)?;
        Ok(u64::from_ne_bytes(bytes))
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        File::options().write(true).open(self.folder.join("mem"))?.write_all_at(bytes, address)
    }

    /// The path at an address. A null pointer gives an empty one.
    pub fn path(&self, address: u64) -> io::Result<PathBuf> {
        if address == 0 {
            return Ok(PathBuf::new());
        }

        let mut bytes = vec![0; LONGEST_PATH];
        // The read stops short where the memory ends.
        let read = self.memory.read_at(&mut bytes, address)?;
        let length = bytes[..read]
            .iter()
            .position(|&byte| byte == 0)
            .ok_or(rustix::io::Errno::NAMETOOLONG)?;
        bytes.truncate(length);
        Ok(OsString::from_vec(bytes).into())
    }

    /// A link that leads to what a descriptor stands for, or for `AT_FDCWD` to the working folder.
    pub fn descriptor(&self, descriptor: i32) -> PathBuf {
        if descriptor == libc::AT_FDCWD {
            self.folder.join("cwd")
        } else {
            self.folder.join(format!("fd/{descriptor}"))
        }
    }

    /// The files that the thread's process has open at `top`, or below it.
    pub fn open_files_below(&self, top: &Path) -> Vec<OpenFile> {
        let descriptors = readable_entries(self.folder.join("fd"));
        descriptors.filter_map(|descriptor| self.open_file(&descriptor, top)).collect()
    }

    /// Describes an entry of the folder `fd`, if its file is at or below `top`.
    fn open_file(&self, descriptor: &fs::DirEntry, top: &Path) -> Option<OpenFile> {
        let file = fs::read_link(descriptor.path()).ok()?;
        let below = file.strip_prefix(top).ok()?.to_owned();

        let name = descriptor.file_name();
        let info = fs::read_to_string(self.folder.join("fdinfo").join(&name)).ok()?;
        let field = |label: &str| info.lines().find_map(|line| line.strip_prefix(label));
        let flags = u32::from_str_radix(field("flags:")?.trim(), 8).ok()?;

        Some(OpenFile {
            number: name.to_str()?.parse().ok()?,
            below,
            flags: OFlags::from_bits_retain(flags),
            position: field("pos:")?.trim().parse().ok()?,
        })
    }

    /// Resolves `path` from the descriptor `folder` as the kernel would for this thread, to an
    /// absolute path with no link in it. The result stays under `/proc` for what has no path, such
    /// as a pipe or a deleted file.
    pub fn resolve(&self, folder: i32, path: &Path, follows_last_link: bool) -> PathBuf {
        let written = path.as_os_str().as_bytes();
        let follows_last_link = follows_last_link || written.is_empty() || written.ends_with(b"/");

        // The names that are still to be resolved form a stack, with the next name on top.
        let names = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
        let mut pending = names(&self.descriptor(folder).join(path));
        let mut resolved = PathBuf::new();
        let mut links = 0;

        while let Some(name) = pending.pop() {
            if name == ".." {
                resolved.pop();
                continue;
            }
            if name != "." {
                resolved.push(name);
            }
            // Read from here, these links would lead to the supervisor.
            if resolved == Path::new("/proc/self") || resolved == Path::new("/proc/thread-self") {
                resolved.clone_from(&self.folder);
            }

            if links == MOST_LINKS || (pending.is_empty() && !follows_last_link) {
                continue;
            }
            let Ok(target) = fs::read_link(&resolved) else { continue };
            if resolved.starts_with("/proc")
                && target.as_os_str().as_bytes().ends_with(b" (deleted)")
            {
                continue;
            }
            resolved.pop();
            pending.extend(names(&target));
            links += 1;
        }
        resolved
    }
}

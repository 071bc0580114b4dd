//! A thread of the program that waits for an answer, seen from outside: its memory, and what its paths stand for.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

/// The kernel's own limits on one path.
const LONGEST_PATH: usize = libc::PATH_MAX as usize;
const MOST_LINKS: usize = 40;

pub(super) struct Thread {
    /// Its folder under `/proc`.
    folder: PathBuf,
    memory: File,
}

/// A file that a process has open.
pub(super) struct OpenFile {
    pub number: u32,
    /// Its path from the one that was asked about.
    pub below: PathBuf,
    pub flags: OFlags,
    pub position: u64,
}

/// Above this setting, the security module Yama keeps even a parent from the memory of its child.
pub(super) fn memory_can_be_read() -> bool {
    let scope = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    !matches!(scope.trim(), "2" | "3")
}

impl Thread {
    pub fn open(id: u32) -> io::Result<Thread> {
        let folder = PathBuf::from(format!("/proc/{id}"));
        Ok(Thread { memory: File::open(folder.join("mem"))?, folder })
    }

    pub fn bytes(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.memory.read_exact_at(&mut bytes, address).map(|()| bytes)
    }

    pub fn number(&self, address: u64) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.memory.read_exact_at(&mut bytes, address).map(|()| u64::from_ne_bytes(bytes))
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

    /// The files that its process has open at a path, or below it.
    pub fn open_files_below(&self, top: &Path) -> Vec<OpenFile> {
        let open_file = |entry: fs::DirEntry| {
            let below = fs::read_link(entry.path()).ok()?.strip_prefix(top).ok()?.to_owned();
            let facts =
                fs::read_to_string(self.folder.join("fdinfo").join(entry.file_name())).ok()?;
            let fact =
                |name: &str| facts.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
            Some(OpenFile {
                number: entry.file_name().to_str()?.parse().ok()?,
                below,
                flags: OFlags::from_bits_retain(u32::from_str_radix(fact("flags:")?, 8).ok()?),
                position: fact("pos:")?.parse().ok()?,
            })
        };
        fs::read_dir(self.folder.join("fd"))
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(open_file)
            .collect()
    }

    /// The absolute path, with no link in it, that the kernel would come to from a folder's descriptor. It stays under
    /// `/proc` for what has no path, such as a pipe or a deleted file.
    pub fn resolve(&self, folder: i32, path: &Path, follows_last_link: bool) -> PathBuf {
        let written = path.as_os_str().as_bytes();
        let follows_last_link = follows_last_link || written.is_empty() || written.ends_with(b"/");
        let names = |path: &Path| path.iter().rev().map(OsString::from).collect::<Vec<_>>();
        let mut pending = names(&self.descriptor(folder).join(path));
        let (mut resolved, mut links) = (PathBuf::new(), 0);
        while let Some(name) = pending.pop() {
            if name == ".." {
                resolved.pop();
                continue;
            }
            if name != "." {
                resolved.push(name);
            }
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

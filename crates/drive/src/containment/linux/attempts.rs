//! Decodes a system call of the program into an [`Attempt`]: what the call would do, in terms of
//! paths, addresses and processes.
//!
//! Paths and addresses are read from the memory of the calling thread, which waits meanwhile.
//! Nothing is decided here.

use std::ffi::OsStr;
use std::io;
use std::mem::offset_of;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::fake_machine::MachineFact;
use super::seccomp::Notification;
use super::syscalls::{self, FileOperand, LastLink, Syscall, WRITING};
use super::thread::ProgramThread;

/// The most messages that the kernel sends in one `sendmmsg`.
const MOST_MESSAGES: u64 = 1_024;

/// A way to change the file at a path.
#[derive(Clone, Copy)]
pub(super) enum FileChange {
    /// The file is opened with flags that may change it.
    Open {
        flags: OFlags,
        mode: u32,
    },
    MakeFolder {
        mode: u32,
    },
    /// A link, a socket or a special file is made.
    MakeOther,
    Remove {
        is_folder: bool,
    },
    /// Another file is renamed to this path.
    Replace,
    /// The file's length, mode, owner, dates or attributes are changed.
    Alter,
}

pub(super) enum SocketAddress {
    /// A socket in the file system.
    File(PathBuf),
    /// Any other place where something may listen, as it is written in a message.
    Network(String),
}

/// What a system call would do. Paths are absolute, with their links resolved.
pub(super) enum Attempt {
    /// The call concerns nothing outside the process, or is bound to fail.
    Nothing,
    /// Asks about a file without opening it.
    Look(PathBuf),
    /// Opens a file to read it, or runs it.
    Read(PathBuf),
    /// Asks about the machine, with these arguments.
    AskAboutMachine(MachineFact, [u64; 6]),
    Change(FileChange, PathBuf),
    Rename {
        from: PathBuf,
        to: PathBuf,
        /// No flag asks for more than a move.
        is_plain: bool,
    },
    HardLink {
        from: PathBuf,
        to: PathBuf,
    },
    SetSignalAction {
        signal: i32,
        /// The address of the new `sigaction`.
        action: u64,
    },
    /// Connects or sends to an address.
    Connect(SocketAddress),
    /// Binds or listens at an address.
    Serve(SocketAddress),
    /// Makes a socket that can do nothing until it is given an address.
    PlainSocket,
    /// Signals a process or changes how it runs. A negative id is that of a group, as for `kill`.
    Influence(i32),
    /// Uses a queue, semaphore, segment of memory or key that other processes can have too.
    Share,
    /// Calls `uname`, which is to write the names at this address.
    NameMachine(u64),
}

/// The arguments of a system call, and the thread whose memory they point into.
struct RawCall<'a> {
    thread: &'a ProgramThread,
    arguments: [u64; 6],
}

/// Works out what a system call would do. It is an error if the thread's memory cannot be read.
pub(super) fn decode(notification: &Notification, thread: &ProgramThread) -> io::Result<Attempt> {
    let Some(syscall) = syscalls::lookup(notification.number) else {
        return Ok(Attempt::Nothing);
    };
    RawCall { thread, arguments: notification.arguments }.attempt(syscall)
}

impl RawCall<'_> {
    /// The argument at a position, as a C `int`.
    fn integer(&self, position: usize) -> i32 {
        self.arguments[position] as i32
    }

    /// A path as the program wrote it, after the descriptor of the folder that it starts from.
    fn written_path(&self, operand: FileOperand) -> io::Result<(i32, PathBuf)> {
        Ok(match operand {
            FileOperand::Path(position) => {
                (libc::AT_FDCWD, self.thread.path(self.arguments[position])?)
            }
            FileOperand::PathAt(position) => {
                (self.integer(position), self.thread.path(self.arguments[position + 1])?)
            }
            FileOperand::Descriptor(position) => (self.integer(position), PathBuf::new()),
        })
    }

    /// The file that an operand names. An empty path names none.
    fn file(&self, operand: FileOperand, last_link: LastLink) -> io::Result<Option<PathBuf>> {
        let (folder, path) = self.written_path(operand)?;
        if path.as_os_str().is_empty() {
            return Ok(None);
        }
        Ok(Some(self.thread.resolve(folder, &path, self.follows(last_link))))
    }

    /// Whether this call follows a link at the end of its path.
    fn follows(&self, last_link: LastLink) -> bool {
        match last_link {
            LastLink::Followed => true,
            LastLink::Itself => false,
            LastLink::ByFlags(position) => self.integer(position) & libc::AT_SYMLINK_NOFOLLOW == 0,
        }
    }

    fn change(&self, change: FileChange, operand: FileOperand) -> io::Result<Attempt> {
        match self.file(operand, LastLink::Itself)? {
            Some(path) => Ok(Attempt::Change(change, path)),
            None => Ok(Attempt::Nothing),
        }
    }

    fn open(&self, operand: FileOperand, flags: u64, mode: u64) -> io::Result<Attempt> {
        let flags = OFlags::from_bits_retain(flags as u32);
        let keeps_link =
            flags.contains(OFlags::NOFOLLOW) || flags.contains(OFlags::CREATE | OFlags::EXCL);
        let last_link = if keeps_link { LastLink::Itself } else { LastLink::Followed };

        Ok(match self.file(operand, last_link)? {
            None => Attempt::Nothing,
            Some(path) if flags.bits() & WRITING == 0 => Attempt::Read(path),
            Some(path) => Attempt::Change(FileChange::Open { flags, mode: mode as u32 }, path),
        })
    }

    /// Decodes a call such as `chmod`, in which an empty path stands for the descriptor itself.
    fn alter(&self, operand: FileOperand, last_link: LastLink) -> io::Result<Attempt> {
        let takes_empty_path = match last_link {
            LastLink::ByFlags(position) => self.integer(position) & libc::AT_EMPTY_PATH != 0,
            LastLink::Followed | LastLink::Itself => false,
        };
        let (folder, path) = self.written_path(operand)?;
        if path.as_os_str().is_empty() && folder == libc::AT_FDCWD && !takes_empty_path {
            return Ok(Attempt::Nothing);
        }

        let file = self.thread.resolve(folder, &path, self.follows(last_link));
        Ok(Attempt::Change(FileChange::Alter, file))
    }

    fn hard_link(&self, from: FileOperand, to: FileOperand) -> io::Result<Attempt> {
        match (self.file(from, LastLink::Itself)?, self.file(to, LastLink::Itself)?) {
            (Some(from), Some(to)) => Ok(Attempt::HardLink { from, to }),
            // The source may be a bare descriptor, and the link is made all the same.
            _ => self.change(FileChange::MakeOther, to),
        }
    }

    fn rename(
        &self,
        from: FileOperand,
        to: FileOperand,
        flags_position: Option<usize>,
    ) -> io::Result<Attempt> {
        let from = self.file(from, LastLink::Itself)?;
        let to = self.file(to, LastLink::Itself)?;
        let (Some(from), Some(to)) = (from, to) else { return Ok(Attempt::Nothing) };

        let flags = flags_position.map_or(0, |position| self.arguments[position] as u32);
        let is_plain =
            flags == 0 || (flags == libc::RENAME_NOREPLACE && to.symlink_metadata().is_err());
        Ok(Attempt::Rename { from, to, is_plain })
    }

    /// Reads a `sockaddr`. Returns `None` if there is no address, or one that leads only to the
    /// kernel.
    fn address(&self, pointer: u64, length: u64) -> io::Result<Option<SocketAddress>> {
        let length = (length as u32 as usize).min(size_of::<libc::sockaddr_storage>());
        if pointer == 0 || length < size_of::<libc::sa_family_t>() {
            return Ok(None);
        }
        let mut bytes = self.thread.bytes(pointer, length)?;
        bytes.resize(size_of::<libc::sockaddr_storage>(), 0);

        // The family takes two bytes. An Internet address has its port in the next two.
        let family = i32::from(u16::from_ne_bytes([bytes[0], bytes[1]]));
        let rest = &bytes[2..];
        let port = u16::from_be_bytes([rest[0], rest[1]]);
        let name = |start: usize| rest[start..].split(|&byte| byte == 0).next().unwrap_or_default();

        let shown = match family {
            libc::AF_NETLINK => return Ok(None),
            libc::AF_UNSPEC if port == 0 => return Ok(None),
            libc::AF_UNIX if rest[0] != 0 => {
                let path = Path::new(OsStr::from_bytes(name(0)));
                return Ok(Some(SocketAddress::File(self.thread.resolve(
                    libc::AT_FDCWD,
                    path,
                    true,
                ))));
            }
            // A name that starts with a zero is abstract, and has no file.
            libc::AF_UNIX => format!("@{}", String::from_utf8_lossy(name(1))),
            libc::AF_INET => {
                SocketAddr::from((Ipv4Addr::new(rest[2], rest[3], rest[4], rest[5]), port))
                    .to_string()
            }
            libc::AF_INET6 => {
                // Four bytes of flow information lie between the port and the host.
                let octets: [u8; 16] = std::array::from_fn(|index| rest[6 + index]);
                let host = Ipv6Addr::from(octets);
                SocketAddr::from((host.to_canonical(), port)).to_string()
            }
            _ => "an address".to_owned(),
        };
        Ok(Some(SocketAddress::Network(shown)))
    }

    /// Decodes a call whose arguments hold an address at `position`, and its length after that.
    fn with_address(
        &self,
        position: usize,
        attempt: fn(SocketAddress) -> Attempt,
    ) -> io::Result<Attempt> {
        let address = self.address(self.arguments[position], self.arguments[position + 1])?;
        Ok(address.map_or(Attempt::Nothing, attempt))
    }

    /// Decodes the sending of `count` messages, by the first that has an address.
    fn send_messages(&self, count: u64) -> io::Result<Attempt> {
        const HEADER_SIZE: u64 = size_of::<libc::mmsghdr>() as u64;
        const LENGTH_OFFSET: u64 = offset_of!(libc::msghdr, msg_namelen) as u64;

        for index in 0..count.min(MOST_MESSAGES) {
            // A header starts with the pointer to its address.
            let header = self.arguments[1].wrapping_add(index * HEADER_SIZE);
            let pointer = self.thread.number(header)?;
            let length = self.thread.number(header.wrapping_add(LENGTH_OFFSET))?;
            if let Some(address) = self.address(pointer, length)? {
                return Ok(Attempt::Connect(address));
            }
        }
        Ok(Attempt::Nothing)
    }

    /// Decodes `socket`. A socket of an unusual kind counts as a connection at once, since it may
    /// reach the network without being given an address.
    fn socket(&self) -> Attempt {
        let kind = self.integer(1) & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK);
        match (self.integer(0), kind) {
            (libc::AF_UNIX, _) => Attempt::Nothing,
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM | libc::SOCK_DGRAM) => {
                Attempt::PlainSocket
            }
            (libc::AF_NETLINK, _) if self.integer(2) == libc::NETLINK_ROUTE => Attempt::PlainSocket,
            _ => Attempt::Connect(SocketAddress::Network("a raw socket".to_owned())),
        }
    }

    /// Decodes `listen`, which takes a port if a network socket is not bound yet. A local socket
    /// was judged when it was bound.
    fn listen(&self) -> Attempt {
        let mut protocol = [0; 32];
        _ = rustix::fs::getxattr(
            self.thread.descriptor(self.integer(0)),
            "system.sockprotoname",
            &mut protocol,
        );
        if protocol.starts_with(b"UNIX") {
            Attempt::Nothing
        } else {
            Attempt::Serve(SocketAddress::Network("a port".to_owned()))
        }
    }

    fn attempt(&self, syscall: Syscall) -> io::Result<Attempt> {
        let arguments = self.arguments;
        Ok(match syscall {
            Syscall::Open { file, flags } => {
                self.open(file, arguments[flags], arguments[flags + 1])?
            }
            Syscall::OpenByStructure => {
                // An `open_how` starts with the flags and the mode, of eight bytes each.
                let flags = self.thread.number(arguments[2])?;
                let mode = self.thread.number(arguments[2].wrapping_add(8))?;
                self.open(FileOperand::PathAt(0), flags, mode)?
            }
            #[cfg(target_arch = "x86_64")]
            Syscall::Create => {
                let flags = OFlags::CREATE | OFlags::WRONLY | OFlags::TRUNC;
                self.open(FileOperand::Path(0), flags.bits().into(), arguments[1])?
            }
            Syscall::MakeFolder { folder, mode } => {
                self.change(FileChange::MakeFolder { mode: arguments[mode] as u32 }, folder)?
            }
            Syscall::HardLink { from, to } => self.hard_link(from, to)?,
            Syscall::SetSignalAction => {
                Attempt::SetSignalAction { signal: self.integer(0), action: arguments[1] }
            }
            Syscall::MakeOther(file) => self.change(FileChange::MakeOther, file)?,
            #[cfg(target_arch = "x86_64")]
            Syscall::Remove { file, is_folder } => {
                self.change(FileChange::Remove { is_folder }, file)?
            }
            Syscall::RemoveByFlags => {
                let is_folder = self.integer(2) & libc::AT_REMOVEDIR != 0;
                self.change(FileChange::Remove { is_folder }, FileOperand::PathAt(0))?
            }
            Syscall::Rename { from, to, flags } => self.rename(from, to, flags)?,
            Syscall::Alter(file, last_link) => self.alter(file, last_link)?,
            Syscall::Look(file) => {
                self.file(file, LastLink::Itself)?.map_or(Attempt::Nothing, Attempt::Look)
            }
            Syscall::Execute(file) => {
                self.file(file, LastLink::Followed)?.map_or(Attempt::Nothing, Attempt::Read)
            }
            Syscall::AskAboutMachine(fact) => Attempt::AskAboutMachine(fact, arguments),
            Syscall::Connect => self.with_address(1, Attempt::Connect)?,
            Syscall::Bind => self.with_address(1, Attempt::Serve)?,
            Syscall::SendTo => self.with_address(4, Attempt::Connect)?,
            Syscall::SendMessage => self.send_messages(1)?,
            Syscall::SendMessages => self.send_messages(arguments[2])?,
            Syscall::Socket => self.socket(),
            Syscall::Listen => self.listen(),
            Syscall::Influence => Attempt::Influence(self.integer(0)),
            // A priority can also be set for all the processes of a user, as a signal can be sent
            // to all.
            Syscall::SetPriority if self.integer(0) == libc::PRIO_USER as i32 => {
                Attempt::Influence(-1)
            }
            Syscall::SetPriority => Attempt::Influence(self.integer(1)),
            Syscall::Share => Attempt::Share,
            Syscall::NameMachine => Attempt::NameMachine(arguments[0]),
        })
    }
}

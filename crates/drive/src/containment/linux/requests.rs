//! Turns a system call into what it would do, in terms of paths, addresses and processes.

use std::ffi::OsStr;
use std::io;
use std::mem::offset_of;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;

use super::disguise::Topic;
use super::seccomp::Question;
use super::syscalls::{self, LastLink, Meaning, Operand, WRITING};
use super::thread::Thread;

/// The kernel sends no more in one call.
const MOST_MESSAGES: u64 = 1_024;

#[derive(Clone, Copy)]
pub(super) enum Change {
    Open {
        flags: OFlags,
        mode: u32,
    },
    MakeFolder {
        mode: u32,
    },
    MakeOther,
    Remove {
        is_folder: bool,
    },
    /// Another file is renamed to this path.
    Replace,
    Alter,
}

pub(super) enum Address {
    /// A socket in the file system.
    File(PathBuf),
    /// Any other place where something else may listen, as it is shown.
    Network(String),
}

pub(super) enum Request {
    /// It concerns nothing outside the process, or must fail.
    Nothing,
    Look(PathBuf),
    /// A file is opened to be read, or is run.
    Read(PathBuf),
    /// With the arguments of the call.
    AskAboutMachine(Topic, [u64; 6]),
    Change(Change, PathBuf),
    /// It is plain unless it has flags that ask for more than a move.
    Rename {
        from: PathBuf,
        to: PathBuf,
        is_plain: bool,
    },
    HardLink {
        from: PathBuf,
        to: PathBuf,
    },
    /// With the address of the new action.
    SetSignalAction {
        signal: i32,
        action: u64,
    },
    Connect(Address),
    Serve(Address),
    /// A socket that can do nothing until it is given an address.
    PlainSocket,
    /// With the id of a process, or the negated id of a group.
    Influence(i32),
    Share,
    /// With the address at which the names are to be written.
    NameMachine(u64),
}

struct Call<'c> {
    thread: &'c Thread,
    arguments: [u64; 6],
}

pub(super) fn decode(question: &Question, thread: &Thread) -> io::Result<Request> {
    let call = Call { thread, arguments: question.arguments };
    syscalls::meaning(question.number).map_or(Ok(Request::Nothing), |meaning| call.request(meaning))
}

impl Call<'_> {
    fn integer(&self, position: usize) -> i32 {
        self.arguments[position] as i32
    }

    fn written_path(&self, operand: Operand) -> io::Result<(i32, PathBuf)> {
        Ok(match operand {
            Operand::Path(position) => {
                (libc::AT_FDCWD, self.thread.path(self.arguments[position])?)
            }
            Operand::PathAt(position) => {
                (self.integer(position), self.thread.path(self.arguments[position + 1])?)
            }
            Operand::Descriptor(position) => (self.integer(position), PathBuf::new()),
        })
    }

    /// The file that an operand names. An empty path names none.
    fn file(&self, operand: Operand, follows_last_link: bool) -> io::Result<Option<PathBuf>> {
        let (folder, path) = self.written_path(operand)?;
        Ok((!path.as_os_str().is_empty())
            .then(|| self.thread.resolve(folder, &path, follows_last_link)))
    }

    fn change(&self, change: Change, operand: Operand) -> io::Result<Request> {
        Ok(self
            .file(operand, false)?
            .map_or(Request::Nothing, |path| Request::Change(change, path)))
    }

    fn open(&self, operand: Operand, flags: u64, mode: u64) -> io::Result<Request> {
        let flags = OFlags::from_bits_retain(flags as u32);
        let follows_last_link =
            !flags.contains(OFlags::NOFOLLOW) && !flags.contains(OFlags::CREATE | OFlags::EXCL);
        Ok(match self.file(operand, follows_last_link)? {
            None => Request::Nothing,
            Some(path) if flags.bits() & WRITING == 0 => Request::Read(path),
            Some(path) => Request::Change(Change::Open { flags, mode: mode as u32 }, path),
        })
    }

    /// An empty path stands for the descriptor itself here.
    fn alter(&self, operand: Operand, last_link: LastLink) -> io::Result<Request> {
        let (follows_last_link, takes_empty_path) = match last_link {
            LastLink::Followed => (true, false),
            LastLink::Itself => (false, false),
            LastLink::ByFlags(position) => {
                let flags = self.integer(position);
                (flags & libc::AT_SYMLINK_NOFOLLOW == 0, flags & libc::AT_EMPTY_PATH != 0)
            }
        };
        let (folder, path) = self.written_path(operand)?;
        if path.as_os_str().is_empty() && folder == libc::AT_FDCWD && !takes_empty_path {
            return Ok(Request::Nothing);
        }
        Ok(Request::Change(Change::Alter, self.thread.resolve(folder, &path, follows_last_link)))
    }

    /// `None` if there is no address, or one that leads only to the kernel.
    fn address(&self, pointer: u64, length: u64) -> io::Result<Option<Address>> {
        let length = (length as u32 as usize).min(size_of::<libc::sockaddr_storage>());
        if pointer == 0 || length < size_of::<libc::sa_family_t>() {
            return Ok(None);
        }
        let mut bytes = self.thread.bytes(pointer, length)?;
        bytes.resize(size_of::<libc::sockaddr_storage>(), 0);
        let (family, rest) = (i32::from(u16::from_ne_bytes([bytes[0], bytes[1]])), &bytes[2..]);
        let port = u16::from_be_bytes([rest[0], rest[1]]);
        let name = |start: usize| rest[start..].split(|&byte| byte == 0).next().unwrap_or_default();
        let shown = match family {
            libc::AF_NETLINK => return Ok(None),
            libc::AF_UNSPEC if port == 0 => return Ok(None),
            libc::AF_UNIX if rest[0] != 0 => {
                let path = Path::new(OsStr::from_bytes(name(0)));
                return Ok(Some(Address::File(self.thread.resolve(libc::AT_FDCWD, path, true))));
            }
            libc::AF_UNIX => format!("@{}", String::from_utf8_lossy(name(1))),
            libc::AF_INET => {
                SocketAddr::from((Ipv4Addr::new(rest[2], rest[3], rest[4], rest[5]), port))
                    .to_string()
            }
            libc::AF_INET6 => {
                let host =
                    Ipv6Addr::from(std::array::from_fn::<u8, 16, _>(|position| rest[6 + position]));
                SocketAddr::from((host.to_canonical(), port)).to_string()
            }
            _ => "an address".to_owned(),
        };
        Ok(Some(Address::Network(shown)))
    }

    /// The first address among so many messages.
    fn destination(&self, count: u64) -> io::Result<Request> {
        for position in 0..count.min(MOST_MESSAGES) {
            let header =
                self.arguments[1].wrapping_add(position * size_of::<libc::mmsghdr>() as u64);
            let pointer = self.thread.number(header)?;
            let length = self
                .thread
                .number(header.wrapping_add(offset_of!(libc::msghdr, msg_namelen) as u64))?;
            if let Some(address) = self.address(pointer, length)? {
                return Ok(Request::Connect(address));
            }
        }
        Ok(Request::Nothing)
    }

    fn socket(&self) -> Request {
        let kind = self.integer(1) & !(libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK);
        match (self.integer(0), kind) {
            (libc::AF_UNIX, _) => Request::Nothing,
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM | libc::SOCK_DGRAM) => {
                Request::PlainSocket
            }
            (libc::AF_NETLINK, _) if self.integer(2) == libc::NETLINK_ROUTE => Request::PlainSocket,
            _ => Request::Connect(Address::Network("a raw socket".to_owned())),
        }
    }

    /// To listen on an unbound network socket takes a port. A local one has been judged when it was bound.
    fn listen(&self) -> Request {
        let mut protocol = [0; 32];
        _ = rustix::fs::getxattr(
            self.thread.descriptor(self.integer(0)),
            "system.sockprotoname",
            &mut protocol,
        );
        if protocol.starts_with(b"UNIX") {
            Request::Nothing
        } else {
            Request::Serve(Address::Network("a port".to_owned()))
        }
    }

    fn request(&self, meaning: Meaning) -> io::Result<Request> {
        let arguments = self.arguments;
        Ok(match meaning {
            Meaning::Open { file, flags } => {
                self.open(file, arguments[flags], arguments[flags + 1])?
            }
            Meaning::OpenByStructure => {
                let (flags, mode) = (
                    self.thread.number(arguments[2])?,
                    self.thread.number(arguments[2].wrapping_add(8))?,
                );
                self.open(Operand::PathAt(0), flags, mode)?
            }
            #[cfg(target_arch = "x86_64")]
            Meaning::Create => {
                let flags = OFlags::CREATE | OFlags::WRONLY | OFlags::TRUNC;
                self.open(Operand::Path(0), flags.bits().into(), arguments[1])?
            }
            Meaning::MakeFolder { folder, mode } => {
                self.change(Change::MakeFolder { mode: arguments[mode] as u32 }, folder)?
            }
            Meaning::HardLink { from, to } => {
                match (self.file(from, false)?, self.file(to, false)?) {
                    (Some(from), Some(to)) => Request::HardLink { from, to },
                    _ => self.change(Change::MakeOther, to)?,
                }
            }
            Meaning::SetSignalAction => {
                Request::SetSignalAction { signal: self.integer(0), action: arguments[1] }
            }
            Meaning::MakeOther(file) => self.change(Change::MakeOther, file)?,
            #[cfg(target_arch = "x86_64")]
            Meaning::Remove { file, is_folder } => {
                self.change(Change::Remove { is_folder }, file)?
            }
            Meaning::RemoveByFlags => {
                let is_folder = self.integer(2) & libc::AT_REMOVEDIR != 0;
                self.change(Change::Remove { is_folder }, Operand::PathAt(0))?
            }
            Meaning::Rename { from, to, flags } => {
                match (self.file(from, false)?, self.file(to, false)?) {
                    (Some(from), Some(to)) => {
                        let flags = flags.map_or(0, |position| arguments[position] as u32);
                        let is_plain = flags == 0
                            || (flags == libc::RENAME_NOREPLACE && to.symlink_metadata().is_err());
                        Request::Rename { from, to, is_plain }
                    }
                    _ => Request::Nothing,
                }
            }
            Meaning::Alter(file, last_link) => self.alter(file, last_link)?,
            Meaning::Look(file) => self.file(file, false)?.map_or(Request::Nothing, Request::Look),
            Meaning::Execute(file) => {
                self.file(file, true)?.map_or(Request::Nothing, Request::Read)
            }
            Meaning::AskAboutMachine(topic) => Request::AskAboutMachine(topic, arguments),
            Meaning::Connect => {
                self.address(arguments[1], arguments[2])?.map_or(Request::Nothing, Request::Connect)
            }
            Meaning::Bind => {
                self.address(arguments[1], arguments[2])?.map_or(Request::Nothing, Request::Serve)
            }
            Meaning::SendTo => {
                self.address(arguments[4], arguments[5])?.map_or(Request::Nothing, Request::Connect)
            }
            Meaning::SendMessage => self.destination(1)?,
            Meaning::SendMessages => self.destination(arguments[2])?,
            Meaning::Socket => self.socket(),
            Meaning::Listen => self.listen(),
            Meaning::Influence => Request::Influence(self.integer(0)),
            // A priority can also be set for all the processes of a user, as a signal can be sent to all.
            Meaning::SetPriority if self.integer(0) == libc::PRIO_USER as i32 => {
                Request::Influence(-1)
            }
            Meaning::SetPriority => Request::Influence(self.integer(1)),
            Meaning::Share => Request::Share,
            Meaning::NameMachine => Request::NameMachine(arguments[0]),
        })
    }
}

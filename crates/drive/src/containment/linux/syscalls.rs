//! The tables of the system calls that a supervisor is asked about, and of where each has its
//! operands.
//!
//! The tables serve both x86-64 and ARM64. A call that is in none of them runs unwatched.

use libc::c_long;

use super::fake_machine::MachineFact;
use super::seccomp::FilterRule;
use super::signals;
use crate::containment::plan::SupervisorPlan;

/// The flags with which opening a file may change it.
pub(super) const WRITING: u32 =
    (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) as u32;

// These are newer than the `libc` crate's lists, and have one number on all processors.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;

/// Whether a link at the end of a path stands for its target.
#[derive(Clone, Copy)]
pub(super) enum LastLink {
    Followed,
    Itself,
    /// It is followed unless the argument at this position has `AT_SYMLINK_NOFOLLOW`.
    ByFlags(usize),
}

/// How a file is named, by the position of an argument.
#[derive(Clone, Copy)]
pub(super) enum FileOperand {
    Path(usize),
    /// A descriptor for a folder, with a path from there as the next argument.
    PathAt(usize),
    Descriptor(usize),
}

/// What a system call does. Numbers are the positions of arguments.
#[derive(Clone, Copy)]
pub(super) enum Syscall {
    /// Opens a file. The mode is the argument after the flags.
    Open {
        file: FileOperand,
        flags: usize,
    },
    /// `openat2`, whose flags and mode are in memory.
    OpenByStructure,
    /// `creat`, which opens a file with fixed flags.
    #[cfg(target_arch = "x86_64")]
    Create,
    MakeFolder {
        folder: FileOperand,
        mode: usize,
    },
    HardLink {
        from: FileOperand,
        to: FileOperand,
    },
    /// Makes a symbolic link or a special file.
    MakeOther(FileOperand),
    #[cfg(target_arch = "x86_64")]
    Remove {
        file: FileOperand,
        is_folder: bool,
    },
    /// `unlinkat`, whose flags say whether it removes a folder.
    RemoveByFlags,
    Rename {
        from: FileOperand,
        to: FileOperand,
        flags: Option<usize>,
    },
    /// Changes the length, mode, owner, dates or attributes of a file.
    Alter(FileOperand, LastLink),
    /// Asks about a file without opening it.
    Look(FileOperand),
    Execute(FileOperand),
    /// Asks about the user, the processors or the memory.
    AskAboutMachine(MachineFact),
    Connect,
    Bind,
    Socket,
    Listen,
    SendTo,
    SendMessage,
    SendMessages,
    /// Sends a signal to the process that the first argument names, or changes how that runs.
    Influence,
    SetPriority,
    /// Uses a queue, semaphore, segment of memory or key that other processes can have too.
    Share,
    /// `uname`.
    NameMachine,
    SetSignalAction,
}

use FileOperand::{Descriptor, Path, PathAt};
use LastLink::{ByFlags, Followed, Itself};
use Syscall::*;

/// The calls that can change a file, which every plan watches.
const FILES: &[(c_long, Syscall)] = &[
    (libc::SYS_openat, Open { file: PathAt(0), flags: 2 }),
    (libc::SYS_openat2, OpenByStructure),
    (libc::SYS_mkdirat, MakeFolder { folder: PathAt(0), mode: 2 }),
    (libc::SYS_mknodat, MakeOther(PathAt(0))),
    (libc::SYS_symlinkat, MakeOther(PathAt(1))),
    (libc::SYS_linkat, HardLink { from: PathAt(0), to: PathAt(2) }),
    (libc::SYS_unlinkat, RemoveByFlags),
    (RENAMEAT, Rename { from: PathAt(0), to: PathAt(2), flags: None }),
    (libc::SYS_renameat2, Rename { from: PathAt(0), to: PathAt(2), flags: Some(4) }),
    (libc::SYS_truncate, Alter(Path(0), Followed)),
    (libc::SYS_fchmod, Alter(Descriptor(0), Followed)),
    (libc::SYS_fchmodat, Alter(PathAt(0), Followed)),
    (FCHMODAT2, Alter(PathAt(0), ByFlags(3))),
    (libc::SYS_fchown, Alter(Descriptor(0), Followed)),
    (libc::SYS_fchownat, Alter(PathAt(0), ByFlags(4))),
    (libc::SYS_utimensat, Alter(PathAt(0), ByFlags(3))),
    (libc::SYS_setxattr, Alter(Path(0), Followed)),
    (libc::SYS_lsetxattr, Alter(Path(0), Itself)),
    (libc::SYS_fsetxattr, Alter(Descriptor(0), Followed)),
    (SETXATTRAT, Alter(PathAt(0), ByFlags(2))),
    (libc::SYS_removexattr, Alter(Path(0), Followed)),
    (libc::SYS_lremovexattr, Alter(Path(0), Itself)),
    (libc::SYS_fremovexattr, Alter(Descriptor(0), Followed)),
    (REMOVEXATTRAT, Alter(PathAt(0), ByFlags(2))),
    (FILE_SETATTR, Alter(PathAt(0), ByFlags(4))),
    // A socket can be a file.
    (libc::SYS_connect, Connect),
    (libc::SYS_bind, Bind),
    // A handler decides whether a signal makes a call fail that waits for its answer.
    (libc::SYS_rt_sigaction, SetSignalAction),
];

/// The number of `renameat`, which the `libc` crate does not list for every target.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

/// The calls that ARM64 has only in their `at` forms, such as `openat`.
#[cfg(target_arch = "x86_64")]
const X86_64_ONLY: &[(c_long, Syscall)] = &[
    (libc::SYS_open, Open { file: Path(0), flags: 1 }),
    (libc::SYS_creat, Create),
    (libc::SYS_mkdir, MakeFolder { folder: Path(0), mode: 1 }),
    (libc::SYS_mknod, MakeOther(Path(0))),
    (libc::SYS_symlink, MakeOther(Path(1))),
    (libc::SYS_link, HardLink { from: Path(0), to: Path(1) }),
    (libc::SYS_unlink, Remove { file: Path(0), is_folder: false }),
    (libc::SYS_rmdir, Remove { file: Path(0), is_folder: true }),
    (libc::SYS_rename, Rename { from: Path(0), to: Path(1), flags: None }),
    (libc::SYS_chmod, Alter(Path(0), Followed)),
    (libc::SYS_chown, Alter(Path(0), Followed)),
    (libc::SYS_lchown, Alter(Path(0), Itself)),
    (libc::SYS_utime, Alter(Path(0), Followed)),
    (libc::SYS_utimes, Alter(Path(0), Followed)),
    (libc::SYS_futimesat, Alter(PathAt(0), Followed)),
    (libc::SYS_stat, Look(Path(0))),
    (libc::SYS_lstat, Look(Path(0))),
    (libc::SYS_access, Look(Path(0))),
    (libc::SYS_readlink, Look(Path(0))),
];
#[cfg(not(target_arch = "x86_64"))]
const X86_64_ONLY: &[(c_long, Syscall)] = &[];

/// The calls that only read, which are watched only when every contact is to be noted.
const READS: &[(c_long, Syscall)] = &[
    (libc::SYS_newfstatat, Look(PathAt(0))),
    (libc::SYS_statx, Look(PathAt(0))),
    (libc::SYS_faccessat, Look(PathAt(0))),
    (libc::SYS_faccessat2, Look(PathAt(0))),
    (libc::SYS_readlinkat, Look(PathAt(0))),
    (libc::SYS_chdir, Look(Path(0))),
    (libc::SYS_statfs, Look(Path(0))),
    (libc::SYS_execve, Execute(Path(0))),
    (libc::SYS_getuid, AskAboutMachine(MachineFact::Identity)),
    (libc::SYS_geteuid, AskAboutMachine(MachineFact::Identity)),
    (libc::SYS_getgid, AskAboutMachine(MachineFact::Identity)),
    (libc::SYS_getegid, AskAboutMachine(MachineFact::Identity)),
    (libc::SYS_getgroups, AskAboutMachine(MachineFact::Other)),
    (libc::SYS_sysinfo, AskAboutMachine(MachineFact::Other)),
    (libc::SYS_sched_getaffinity, AskAboutMachine(MachineFact::Affinity)),
];

/// The calls that concern the network, other processes or the machine's name, which are watched
/// only when exploring.
const OUTSIDE_WORLD: &[(c_long, Syscall)] = &[
    (libc::SYS_socket, Socket),
    (libc::SYS_listen, Listen),
    (libc::SYS_sendto, SendTo),
    (libc::SYS_sendmsg, SendMessage),
    (libc::SYS_sendmmsg, SendMessages),
    (libc::SYS_kill, Influence),
    (libc::SYS_tkill, Influence),
    (libc::SYS_tgkill, Influence),
    (libc::SYS_rt_sigqueueinfo, Influence),
    (libc::SYS_rt_tgsigqueueinfo, Influence),
    (libc::SYS_pidfd_open, Influence),
    (libc::SYS_prlimit64, Influence),
    (libc::SYS_sched_setaffinity, Influence),
    (libc::SYS_sched_setscheduler, Influence),
    (libc::SYS_sched_setparam, Influence),
    (libc::SYS_sched_setattr, Influence),
    (libc::SYS_setpriority, SetPriority),
    (libc::SYS_shmget, Share),
    (libc::SYS_shmat, Share),
    (libc::SYS_shmctl, Share),
    (libc::SYS_msgget, Share),
    (libc::SYS_msgsnd, Share),
    (libc::SYS_msgrcv, Share),
    (libc::SYS_msgctl, Share),
    (libc::SYS_semget, Share),
    (libc::SYS_semop, Share),
    (libc::SYS_semtimedop, Share),
    (libc::SYS_semctl, Share),
    (libc::SYS_mq_open, Share),
    (libc::SYS_mq_unlink, Share),
    (libc::SYS_add_key, Share),
    (libc::SYS_request_key, Share),
    (libc::SYS_keyctl, Share),
    (libc::SYS_uname, NameMachine),
];

/// What the system call with this number does, if it is in a table.
pub(super) fn lookup(number: c_long) -> Option<Syscall> {
    let mut entries = FILES.iter().chain(X86_64_ONLY).chain(READS).chain(OUTSIDE_WORLD);
    let (_, syscall) = entries.find(|(known, _)| *known == number)?;
    Some(*syscall)
}

/// The calls that a plan needs to see. All others run at full speed.
pub(super) fn watched(plan: &SupervisorPlan) -> Vec<FilterRule> {
    let notes_reads = plan.isolation.as_ref().is_some_and(|isolation| isolation.notes_contacts);
    let mut rules = Vec::new();

    for &(number, syscall) in FILES.iter().chain(X86_64_ONLY).chain(READS) {
        match syscall {
            Open { flags, .. } if !notes_reads => {
                rules.push(FilterRule::AskIfSet { number, argument: flags, bits: WRITING })
            }
            Look(_) | Execute(_) | AskAboutMachine(_) if !notes_reads => {}
            SetSignalAction => rules.extend(
                signals::OF_INTEREST.map(|value| FilterRule::AskIfFirstIs { number, value }),
            ),
            _ => rules.push(FilterRule::Ask(number)),
        }
    }

    // The operations of io_uring would not pass through seccomp. Runtimes do without it, as they
    // must in most containers.
    rules.push(FilterRule::Hide(libc::SYS_io_uring_setup));

    if plan.isolation.is_some() {
        rules.extend(OUTSIDE_WORLD.iter().map(|&(number, _)| FilterRule::Ask(number)));
        if plan.is_enforced {
            rules.push(FilterRule::HideForeignCalls);
        }
    }
    rules
}

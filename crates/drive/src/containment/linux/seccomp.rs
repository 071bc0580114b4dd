//! The kernel's interface by which one process is asked about the system calls of others: see `seccomp_unotify(2)`.
//!
//! This is the only unsafe code of the project. The crates that wrap this interface need the C library libseccomp.
#![allow(unsafe_code)]

use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use libc::{
    BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, seccomp_data,
    sock_filter,
};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

/// The kernel's `AUDIT_ARCH` for this processor.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xc000_003e } else { 0xc000_00b7 };
/// The numbers from here on are those of the x32 interface.
const FIRST_FOREIGN_NUMBER: u32 = 0x4000_0000;
/// Has the kernel switch straight to the supervisor and back, which halves the cost of a question.
const SYNC_WAKE_UP: libc::c_ulong = 1;
const UNKNOWN_CALL: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    Ask(libc::c_long),
    /// Ask only if the argument at a position has one of some bits.
    AskIfSet {
        number: libc::c_long,
        argument: usize,
        bits: u32,
    },
    /// Ask only if the first argument has this value.
    AskIfFirstIs {
        number: libc::c_long,
        value: i32,
    },
    /// The program is told that the kernel has no such call.
    Hide(libc::c_long),
    /// The same, for all calls that are numbered as on another processor, as those of a 32-bit program are.
    HideForeignCalls,
}

/// A system call that waits for an answer.
pub(super) struct Question {
    id: u64,
    pub thread: u32,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

pub(super) enum Answer {
    /// The kernel makes the call.
    Proceed,
    Fail(Errno),
    /// The supervisor has done what was asked, and the call returns 0.
    Done,
    /// The same, for a rename that has moved open files.
    Moved(Vec<Reopened>),
    /// The call is not made, and returns this number.
    Returns(i64),
    /// The call returns a descriptor for a file that the supervisor has opened.
    Opened {
        file: OwnedFd,
        closes_on_exec: bool,
    },
}

/// A file that is to take the place of one that the asking process has open.
pub(super) struct Reopened {
    pub number: u32,
    pub file: OwnedFd,
    pub closes_on_exec: bool,
}

pub(super) enum Event {
    Asked(Question),
    /// A signal has come to a thread before its question could be taken, and the call was not made.
    Withdrawn,
}

pub(super) struct Listener(OwnedFd);

fn load(offset: usize) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 }
}

/// Skips so many instructions if a test of the loaded value holds, and so many if it does not.
fn skip(test: u32, operand: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test | BPF_K) as u16, jt: if_true, jf: if_false, k: operand }
}

fn decide(action: u32) -> sock_filter {
    sock_filter { code: (BPF_RET | BPF_K) as u16, jt: 0, jf: 0, k: action }
}

fn compile(rules: &[Rule]) -> Vec<sock_filter> {
    let (allow, ask) = (decide(libc::SECCOMP_RET_ALLOW), decide(libc::SECCOMP_RET_USER_NOTIF));
    let hides_foreign = rules.iter().any(|rule| matches!(rule, Rule::HideForeignCalls));
    let foreign = if hides_foreign { decide(UNKNOWN_CALL) } else { allow };
    let mut program =
        vec![load(offset_of!(seccomp_data, arch)), skip(BPF_JEQ, ARCHITECTURE, 1, 0), foreign];
    program.extend([
        load(offset_of!(seccomp_data, nr)),
        skip(BPF_JGE, FIRST_FOREIGN_NUMBER, 0, 1),
        foreign,
    ]);
    for rule in rules {
        match *rule {
            Rule::Ask(number) => program.extend([skip(BPF_JEQ, number as u32, 0, 1), ask]),
            Rule::Hide(number) => {
                program.extend([skip(BPF_JEQ, number as u32, 0, 1), decide(UNKNOWN_CALL)])
            }
            Rule::AskIfSet { number, argument, bits } => {
                // Both processors store the low half of an argument first.
                let low_half = load(offset_of!(seccomp_data, args) + argument * size_of::<u64>());
                program.extend([
                    skip(BPF_JEQ, number as u32, 0, 4),
                    low_half,
                    skip(BPF_JSET, bits, 0, 1),
                    ask,
                    allow,
                ]);
            }
            Rule::AskIfFirstIs { number, value } => {
                let (first, value) = (load(offset_of!(seccomp_data, args)), value.cast_unsigned());
                program.extend([
                    skip(BPF_JEQ, number as u32, 0, 4),
                    first,
                    skip(BPF_JEQ, value, 0, 1),
                    ask,
                ]);
                program.push(load(offset_of!(seccomp_data, nr)));
            }
            Rule::HideForeignCalls => {}
        }
    }
    program.push(allow);
    program
}

impl Listener {
    /// Binds this thread, and all that it starts, by some rules.
    pub fn install(rules: &[Rule]) -> io::Result<Listener> {
        rustix::thread::set_no_new_privs(true)?;
        let mut instructions = compile(rules);
        let program =
            libc::sock_fprog { len: instructions.len() as u16, filter: instructions.as_mut_ptr() };
        let install = |flags: libc::c_ulong| {
            // Some kernels would otherwise slow the program down, to guard it against speculative execution.
            let flags = flags
                | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
                | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
            // SAFETY: `program` and its instructions outlive the call, which only reads them.
            let result = unsafe {
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
            };
            if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as i32) }
        };
        // The first flag keeps a signal from interrupting a call that waits for its answer, and needs Linux 5.19. The
        // second changes nothing here. It needs Linux 5.7, and so rules out the kernels that cannot let a call proceed.
        let older = libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
        let descriptor =
            install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(older))?;
        // SAFETY: The kernel has just opened this descriptor, and nothing else knows of it.
        let listener = Listener(unsafe { OwnedFd::from_raw_fd(descriptor) });
        // SAFETY: This request takes a number, and no pointer. An older kernel refuses it, which does no harm.
        unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Ok(listener)
    }

    fn has_no_askers(&self) -> bool {
        let mut watched = [PollFd::new(&self.0, PollFlags::IN)];
        poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().contains(PollFlags::HUP)
    }

    /// Waits for a question. Once every process that was bound has ended, it gives `None` or waits for ever.
    pub fn next(&self) -> Option<Event> {
        loop {
            let data = seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
            let mut notice = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
            // SAFETY: `notice` is zeroed, and has the type that this request fills.
            if unsafe {
                libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice)
            } == 0
            {
                let (number, arguments) = (notice.data.nr.into(), notice.data.args);
                return Some(Event::Asked(Question {
                    id: notice.id,
                    thread: notice.pid,
                    number,
                    arguments,
                }));
            }
            match Errno::from_io_error(&io::Error::last_os_error()) {
                Some(Errno::INTR) => {}
                Some(Errno::NOENT) if !self.has_no_askers() => return Some(Event::Withdrawn),
                _ => return None,
            }
        }
    }

    /// Gives the asking process a descriptor for a file, under a `wanted` number or else a free one, and returns that.
    fn hand_over(
        &self,
        question: &Question,
        file: &OwnedFd,
        wanted: Option<u32>,
        closes_on_exec: bool,
    ) -> Result<i64, Errno> {
        let newfd_flags = if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 };
        let srcfd = file.as_raw_fd().cast_unsigned();
        let (flags, newfd) =
            wanted.map_or((0, 0), |number| (libc::SECCOMP_ADDFD_FLAG_SETFD as u32, number));
        let request =
            libc::seccomp_notif_addfd { id: question.id, flags, srcfd, newfd, newfd_flags };
        // SAFETY: `request` has the type that this request reads.
        let number =
            unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) };
        if number < 0 { Err(Errno::MFILE) } else { Ok(number.into()) }
    }

    pub fn answer(&self, question: &Question, answer: Answer) {
        let mut response = libc::seccomp_notif_resp { id: question.id, val: 0, error: 0, flags: 0 };
        match answer {
            Answer::Proceed => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Answer::Fail(error) => response.error = -error.raw_os_error(),
            Answer::Done => {}
            Answer::Returns(number) => response.val = number,
            Answer::Moved(files) => {
                for Reopened { number, file, closes_on_exec } in files {
                    _ = self.hand_over(question, &file, Some(number), closes_on_exec);
                }
            }
            Answer::Opened { file, closes_on_exec } => {
                match self.hand_over(question, &file, None, closes_on_exec) {
                    Ok(number) => response.val = number,
                    Err(error) => response.error = -error.raw_os_error(),
                }
            }
        }
        // SAFETY: `response` has the type that this request reads. It fails only if nobody waits for it any more.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
    }
}

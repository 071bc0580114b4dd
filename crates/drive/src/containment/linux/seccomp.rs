//! Wraps the kernel's interface by which one process is asked about the system calls of others: see
//! `seccomp_unotify(2)`.
//!
//! A filter, written in classic BPF, picks the calls to ask about. Each such call waits until the
//! [`Listener`] has answered it.
//!
//! This is the only unsafe code of the project. The crates that wrap this interface need the C
//! library libseccomp.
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
/// Has the kernel switch straight to the supervisor and back, which halves the cost of a
/// notification.
const SYNC_WAKE_UP: libc::c_ulong = 1;
/// The filter's action that fails a call as if the kernel did not have it.
const UNKNOWN_CALL: u32 = libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32;

/// What the filter does with a system call. A call that no rule names is allowed.
#[derive(Clone, Copy)]
pub(super) enum FilterRule {
    /// Always ask about the call with this number.
    Ask(libc::c_long),
    /// Ask only if the argument at the position `argument` has one of `bits`.
    AskIfSet { number: libc::c_long, argument: usize, bits: u32 },
    /// Ask only if the first argument has this value.
    AskIfFirstIs { number: libc::c_long, value: i32 },
    /// The program is told that the kernel has no such call.
    Hide(libc::c_long),
    /// Hide all the calls that are numbered as on another processor, as those of a 32-bit program
    /// are. The other rules would not recognise them.
    HideForeignCalls,
}

/// A system call that waits for an answer.
pub(super) struct Notification {
    id: u64,
    pub thread: u32,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

/// What becomes of a system call that the supervisor was asked about.
pub(super) enum SyscallAnswer {
    /// The kernel makes the call.
    Proceed,
    Fail(Errno),
    /// The supervisor has done what was asked, and the call returns 0.
    Done,
    /// The supervisor has done a rename by copying. The call returns 0, and the files that were
    /// open are replaced by their copies.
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
    /// The descriptor to replace.
    pub number: u32,
    pub file: OwnedFd,
    pub closes_on_exec: bool,
}

pub(super) enum ListenerEvent {
    Asked(Notification),
    /// A signal reached a thread before its notification could be read, and the call was not made.
    Withdrawn,
}

/// The descriptor through which the kernel asks about system calls.
pub(super) struct Listener(OwnedFd);

/// The instruction that loads 32 bits from an offset in `seccomp_data`.
fn load(offset: usize) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 }
}

/// The instruction that tests the loaded value, and skips `if_true` or `if_false` instructions.
fn skip(test: u32, operand: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test | BPF_K) as u16, jt: if_true, jf: if_false, k: operand }
}

/// The instruction that ends the filter with an action.
fn decide(action: u32) -> sock_filter {
    sock_filter { code: (BPF_RET | BPF_K) as u16, jt: 0, jf: 0, k: action }
}

/// Translates rules into a filter. The instructions of each rule start with the number of the call
/// loaded, and leave it loaded if they fall through to the next rule.
fn compile(rules: &[FilterRule]) -> Vec<sock_filter> {
    let allow = decide(libc::SECCOMP_RET_ALLOW);
    let ask = decide(libc::SECCOMP_RET_USER_NOTIF);
    let hide = decide(UNKNOWN_CALL);
    let load_number = load(offset_of!(seccomp_data, nr));
    // Both processors store the low half of an argument first.
    let load_low_half =
        |argument: usize| load(offset_of!(seccomp_data, args) + argument * size_of::<u64>());
    let skip_unless_call_is =
        |number: libc::c_long, count: u8| skip(BPF_JEQ, number as u32, 0, count);

    let hides_foreign = rules.iter().any(|rule| matches!(rule, FilterRule::HideForeignCalls));
    let on_foreign_call = if hides_foreign { hide } else { allow };
    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        skip(BPF_JEQ, ARCHITECTURE, 1, 0),
        on_foreign_call,
        load_number,
        skip(BPF_JGE, FIRST_FOREIGN_NUMBER, 0, 1),
        on_foreign_call,
    ];

    for rule in rules {
        match *rule {
            FilterRule::Ask(number) => program.extend([skip_unless_call_is(number, 1), ask]),
            FilterRule::Hide(number) => program.extend([skip_unless_call_is(number, 1), hide]),
            FilterRule::AskIfSet { number, argument, bits } => program.extend([
                skip_unless_call_is(number, 4),
                load_low_half(argument),
                skip(BPF_JSET, bits, 0, 1),
                ask,
                allow,
            ]),
            // This falls through, since a later rule may name another value for the same call.
            FilterRule::AskIfFirstIs { number, value } => program.extend([
                skip_unless_call_is(number, 4),
                load_low_half(0),
                skip(BPF_JEQ, value.cast_unsigned(), 0, 1),
                ask,
                load_number,
            ]),
            FilterRule::HideForeignCalls => {}
        }
    }

    program.push(allow);
    program
}

impl Listener {
    /// Puts this thread, and all that it starts, under a filter. That cannot be undone.
    pub fn install(rules: &[FilterRule]) -> io::Result<Listener> {
        rustix::thread::set_no_new_privs(true)?;
        let mut instructions = compile(rules);
        let program =
            libc::sock_fprog { len: instructions.len() as u16, filter: instructions.as_mut_ptr() };

        let install = |flags: libc::c_ulong| {
            // Some kernels would otherwise slow the program down, to guard it against speculative
            // execution.
            let flags = flags
                | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER
                | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
            // SAFETY: `program` and its instructions outlive the call, which only reads them.
            let result = unsafe {
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
            };
            if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result as i32) }
        };

        // `WAIT_KILLABLE_RECV` keeps a signal from interrupting a call that waits for its answer,
        // and needs Linux 5.19. `TSYNC_ESRCH` changes nothing here. It needs Linux 5.7, and so
        // rules out the kernels that cannot let a call proceed.
        let older = libc::SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
        let descriptor =
            install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(older))?;

        // SAFETY: The kernel has just opened this descriptor, and nothing else knows of it.
        let listener = Listener(unsafe { OwnedFd::from_raw_fd(descriptor) });
        // SAFETY: This request takes a number, and no pointer. An older kernel refuses it, which
        // does no harm.
        unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Ok(listener)
    }

    /// Whether every process under the filter has ended.
    fn has_no_askers(&self) -> bool {
        let mut watched = [PollFd::new(&self.0, PollFlags::IN)];
        poll(&mut watched, Some(&Timespec::default())).is_ok()
            && watched[0].revents().contains(PollFlags::HUP)
    }

    /// Waits for a system call. Once every process under the filter has ended, this returns `None`
    /// or waits for ever.
    pub fn next(&self) -> Option<ListenerEvent> {
        loop {
            let data = seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
            let mut notice = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
            // SAFETY: `notice` is zeroed, and has the type that this request fills.
            let result = unsafe {
                libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice)
            };
            if result == 0 {
                return Some(ListenerEvent::Asked(Notification {
                    id: notice.id,
                    thread: notice.pid,
                    number: notice.data.nr.into(),
                    arguments: notice.data.args,
                }));
            }

            match Errno::from_io_error(&io::Error::last_os_error()) {
                Some(Errno::INTR) => {}
                Some(Errno::NOENT) if !self.has_no_askers() => {
                    return Some(ListenerEvent::Withdrawn);
                }
                _ => return None,
            }
        }
    }

    /// Gives the asking process a descriptor for a file, and returns its number: the `wanted`
    /// number, or else a free one.
    fn hand_over(
        &self,
        notification: &Notification,
        file: &OwnedFd,
        wanted: Option<u32>,
        closes_on_exec: bool,
    ) -> Result<i64, Errno> {
        let newfd_flags = if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 };
        let srcfd = file.as_raw_fd().cast_unsigned();
        let (flags, newfd) = match wanted {
            Some(number) => (libc::SECCOMP_ADDFD_FLAG_SETFD as u32, number),
            None => (0, 0),
        };
        let request =
            libc::seccomp_notif_addfd { id: notification.id, flags, srcfd, newfd, newfd_flags };

        // SAFETY: `request` has the type that this request reads.
        let number =
            unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) };
        if number < 0 { Err(Errno::MFILE) } else { Ok(number.into()) }
    }

    /// Lets the thread that made a system call go on.
    pub fn answer(&self, notification: &Notification, answer: SyscallAnswer) {
        let mut response =
            libc::seccomp_notif_resp { id: notification.id, val: 0, error: 0, flags: 0 };
        match answer {
            SyscallAnswer::Proceed => {
                response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32
            }
            SyscallAnswer::Fail(error) => response.error = -error.raw_os_error(),
            SyscallAnswer::Done => {}
            SyscallAnswer::Returns(number) => response.val = number,
            SyscallAnswer::Moved(files) => {
                for Reopened { number, file, closes_on_exec } in files {
                    _ = self.hand_over(notification, &file, Some(number), closes_on_exec);
                }
            }
            SyscallAnswer::Opened { file, closes_on_exec } => {
                match self.hand_over(notification, &file, None, closes_on_exec) {
                    Ok(number) => response.val = number,
                    Err(error) => response.error = -error.raw_os_error(),
                }
            }
        }

        // SAFETY: `response` has the type that this request reads. It fails only if nobody waits
        // for it any more.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
    }
}

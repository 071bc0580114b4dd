//! Sets up what the kernel denies by itself: Landlock's rules, and the loss of root's privileges.
//!
//! These hold even if the supervisor misjudges a system call. But they cover neither a file's mode
//! nor a datagram, and they tell nobody what was denied.

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use crate::containment::plan::SupervisorPlan;

/// Devices that keep nothing of what is written to them.
pub(super) const HARMLESS_DEVICES: [&str; 5] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

/// Whether this kernel lets Landlock restrict writes.
pub(super) fn has_landlock() -> bool {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    required.handle_access(AccessFs::WriteFile).and_then(Ruleset::create).is_ok()
}

/// The path that Landlock must grant so that the program can change `path`.
///
/// Landlock has rules only for what exists, and replacing a file needs a right to its folder. So
/// the nearest folder is granted, but only if a supervisor watches and can narrow that to `path`.
fn granted_for(path: &Path, is_watched: bool) -> PathBuf {
    if is_watched && let Some(folder) = path.ancestors().find(|folder| folder.is_dir()) {
        return folder.to_owned();
    }
    path.to_owned()
}

/// Denies every write outside the paths of the plan. When exploring it also denies signals to other
/// processes and, unless the user allows it, the network.
fn restrict_with_landlock(plan: &SupervisorPlan) -> Result<(), RulesetError> {
    let mut writing = AccessFs::from_write(ABI::V3);
    let mut ruleset = Ruleset::default();

    match &plan.isolation {
        None => {
            // The first version of Landlock forbids every rename between folders, which would fail
            // a correct program. The soft requirement turns Landlock off there.
            ruleset = ruleset
                .set_compatibility(CompatLevel::SoftRequirement)
                .handle_access(AccessFs::Refer)?;
            ruleset = ruleset.set_compatibility(CompatLevel::BestEffort);
        }
        Some(isolation) => {
            writing |= AccessFs::IoctlDev;
            ruleset = ruleset.scope(Scope::Signal)?;
            if !isolation.allows_network {
                writing |= AccessFs::ResolveUnix;
                ruleset = ruleset
                    .handle_access(AccessNet::from_all(ABI::V4))?
                    .scope(Scope::AbstractUnixSocket)?;
            }
        }
    }

    let mut granted: Vec<PathBuf> = HARMLESS_DEVICES.map(PathBuf::from).into();
    granted.extend(plan.abilities.layered.iter().chain(&plan.shared).cloned());
    granted.extend(plan.writable.iter().map(|path| granted_for(path, plan.abilities.can_watch)));

    let rules = path_beneath_rules(granted, writing);
    ruleset.handle_access(writing)?.create()?.add_rules(rules)?.restrict_self()?;
    Ok(())
}

/// Gives up the capabilities by which root could set the clock, change the network or reboot. Root
/// can still read every file.
fn drop_privileges() -> io::Result<()> {
    let mut sets = capabilities(None)?;
    let kept = CapabilitySet::DAC_READ_SEARCH | CapabilitySet::DAC_OVERRIDE;
    sets.effective &= kept;
    sets.permitted &= kept;
    sets.inheritable &= kept;
    Ok(set_capabilities(None, sets)?)
}

/// Restricts this thread, and all that it starts, as the plan says.
pub(super) fn apply(plan: &SupervisorPlan) -> io::Result<()> {
    if !plan.is_enforced {
        return Ok(());
    }
    if plan.isolation.is_some() {
        drop_privileges()?;
    }
    if plan.abilities.has_landlock {
        restrict_with_landlock(plan).map_err(io::Error::other)?;
    }
    Ok(())
}

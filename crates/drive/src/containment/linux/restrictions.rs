//! What the kernel denies by itself: Landlock's rules, and the loss of root's privileges.

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use crate::containment::plan::Plan;

/// Devices that keep nothing of what is written to them.
pub(super) const HARMLESS_DEVICES: [&str; 5] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

pub(super) fn has_landlock() -> bool {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    required.handle_access(AccessFs::WriteFile).and_then(Ruleset::create).is_ok()
}

/// Landlock has rules only for what exists, and a file can be replaced only by leave of its folder. The supervisor
/// narrows that to the path itself.
fn granted_for(path: &Path, is_watched: bool) -> PathBuf {
    let folder = path.ancestors().find(|folder| folder.is_dir());
    folder.filter(|_| is_watched).unwrap_or(path).to_owned()
}

fn restrict_with_landlock(plan: &Plan) -> Result<(), RulesetError> {
    let mut writing = AccessFs::from_write(ABI::V3);
    let mut ruleset = Ruleset::default();
    match &plan.isolation {
        None => {
            // The first Landlock forbids every rename between folders, which would fail a correct program.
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
    ruleset
        .handle_access(writing)?
        .create()?
        .add_rules(path_beneath_rules(granted, writing))?
        .restrict_self()
        .map(drop)
}

/// Root could otherwise set the clock, change the network or reboot. It can still read every file.
fn drop_privileges() -> io::Result<()> {
    let mut sets = capabilities(None)?;
    let kept = CapabilitySet::DAC_READ_SEARCH | CapabilitySet::DAC_OVERRIDE;
    sets.effective &= kept;
    sets.permitted &= kept;
    sets.inheritable &= kept;
    Ok(set_capabilities(None, sets)?)
}

/// Binds this thread, and all that it starts.
pub(super) fn apply(plan: &Plan) -> io::Result<()> {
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

//! What a use of a member means on an object of one class.
//!
//! The hierarchy finds the declared members. This file chooses where the search starts, and adds
//! the ways in which a running program can replace a member: an assignment to the object, or a
//! *patch*, which is a change to the class from outside its body.

use std::iter::once;
use std::sync::Arc;

use crate::frontend::ObjectModel;
use crate::hierarchy::{Candidates, ClassRef, Hierarchy, Lineage, MemberRef};
use crate::model::{MemberKind, MemberUse, UseKind, UseReceiver};
use crate::names::last_name;
use crate::resolve::{ClassLocation, ClassResolver};
use crate::sources::{Dependency, ProjectSources};

/// A class that `pertinent.toml` names.
pub struct Implementation {
    pub location: ClassLocation,
    /// A hierarchy of the class and its ancestors.
    pub hierarchy: Hierarchy,
    patches: Vec<AppliedPatch>,
}

/// A patch to a class or to an ancestor, in a file that is loaded along with the class.
#[derive(PartialEq)]
pub struct AppliedPatch {
    /// The member that is replaced, or `None` if it could be any.
    pub member: Option<String>,
    /// The file and the line, as users see them.
    pub place: String,
}

impl Implementation {
    /// `None` if the class is not found, or has no lineage.
    pub fn find(sources: &Arc<ProjectSources>, name: &str) -> Option<Implementation> {
        let location = ClassResolver::new(sources).implementation(name)?;
        let hierarchy = Hierarchy::of_classes(sources, [&location]);
        let patches = find_patches(sources, name, hierarchy.linked_class(&location)?);
        Some(Implementation { location, hierarchy, patches })
    }

    /// A view of the class in a hierarchy, if the class is linked there.
    pub fn view_in<'h>(&'h self, hierarchy: &'h Hierarchy) -> Option<ObjectView<'h>> {
        Some(ObjectView { class: hierarchy.linked_class(&self.location)?, patches: &self.patches })
    }
}

fn find_patches(
    sources: &ProjectSources,
    implementation: &str,
    class: ClassRef,
) -> Vec<AppliedPatch> {
    let mut patches = Vec::new();
    if sources.frontend.objects.members_are_declared {
        return patches;
    }

    let lineage: Vec<_> = class.lineage().classes().map(ClassRef::location).collect();
    let modules = sources.imports.implementation_modules(sources, implementation);
    for dependency in sources.import_closure(modules) {
        let Dependency::Source(path) = dependency else { continue };
        let Some(file) = sources.file(&path) else { continue };
        for patch in &file.module.patches {
            let patched = ClassResolver::new(sources).in_file(&file, &patch.class);
            if patched.is_some_and(|patched| lineage.contains(&patched)) {
                let place = format!("{}:{}", file.label, patch.line);
                patches.push(AppliedPatch { member: patch.member.clone(), place });
            }
        }
    }
    patches
}

/// All that one use of a member may mean.
#[derive(Default, PartialEq)]
pub struct Resolution<'h> {
    pub members: Vec<MemberRef<'h>>,
    /// The members that assign to the name, if it is called or is the name of a method.
    pub assigners: Vec<MemberRef<'h>>,
    /// The names of the ancestors without source that are asked first.
    pub foreign: Vec<&'h str>,
    /// The places of the patches that may replace the member.
    pub patches: Vec<&'h str>,
}

impl<'h> Resolution<'h> {
    pub fn is_empty(&self) -> bool {
        *self == Resolution::default()
    }

    /// Whether any of the members is more than a field.
    pub fn has_code(&self) -> bool {
        self.members.iter().any(|member| member.kind != MemberKind::Field)
    }

    fn add(&mut self, candidates: Candidates<'h>) {
        self.members.extend(candidates.members);
        self.foreign.extend(candidates.foreign.iter().map(|base| base.name.as_str()));
    }
}

/// An object of one class, with all that the class inherits and the patches to it.
#[derive(Clone, Copy)]
pub struct ObjectView<'h> {
    pub class: ClassRef<'h>,
    pub patches: &'h [AppliedPatch],
}

impl<'h> ObjectView<'h> {
    pub fn lineage(self) -> Lineage<'h> {
        self.class.lineage()
    }

    pub fn object_model(self) -> &'static ObjectModel {
        &self.class.frontend().objects
    }

    /// The members that assign to a field of the object.
    pub fn assigners(self, name: &str) -> Vec<MemberRef<'h>> {
        let assigns = |used: &MemberUse| {
            used.kind == UseKind::Write && used.receiver == UseReceiver::This && used.name == name
        };
        self.lineage().members().filter(|member| member.body.uses.iter().any(assigns)).collect()
    }

    /// The classes that a use in the code of `user` is looked up in. `None` if the use names a
    /// class that is no ancestor of `user`.
    pub fn scope(self, user: Option<ClassRef<'h>>, receiver: &UseReceiver) -> Option<Lineage<'h>> {
        match receiver {
            UseReceiver::This | UseReceiver::Other => Some(self.lineage()),
            UseReceiver::Super if self.object_model().has_dynamic_super => {
                self.lineage().after(user?)
            }
            UseReceiver::Super => Some(user?.ancestors()),
            UseReceiver::Class(name) => {
                let mut classes = user?.lineage().classes();
                Some(classes.rfind(|class| class.short_name() == last_name(name))?.lineage())
            }
        }
    }

    /// What a use means. `user` is the class whose code has the use, or `None` for a binding's
    /// call.
    pub fn resolve(self, user: Option<ClassRef<'h>>, used: &MemberUse) -> Resolution<'h> {
        let mut resolution = Resolution::default();
        let Some(scope) = self.scope(user, &used.receiver) else {
            resolution.foreign.push("a class that is called by name");
            return resolution;
        };
        if let Some(bound) = user.and_then(|user| self.bound_statically(user, used)) {
            resolution.add(bound);
            return resolution;
        }

        for name in once(&used.name).chain(&used.fallbacks) {
            resolution.add(scope.lookup(user, name, used.kind));
            for patch in self.patches {
                if patch.member.as_ref().is_none_or(|patched| patched == name) {
                    resolution.patches.push(&patch.place);
                }
            }
            if !resolution.members.is_empty() {
                break;
            }
        }

        // A value that is assigned to the object takes the place of a method.
        let is_method = resolution.members.iter().any(|member| member.kind == MemberKind::Method);
        let calls_value = used.kind.is_call() && !resolution.has_code();
        if !self.object_model().members_are_declared
            && used.kind != UseKind::Write
            && (is_method || calls_value)
        {
            resolution.assigners = self.assigners(&used.name);
        }
        resolution
    }

    /// What a use means, if that is settled where it is written, whatever the object's class.
    fn bound_statically(self, user: ClassRef<'h>, used: &MemberUse) -> Option<Candidates<'h>> {
        if !matches!(used.receiver, UseReceiver::This | UseReceiver::Other) {
            return None;
        }
        let found = user.lineage().lookup(Some(user), &used.name, used.kind);
        let is_bound =
            !found.members.is_empty() && found.members.iter().all(|member| member.is_bound);
        let is_declared_field = self.object_model().members_are_declared && !used.kind.is_call();
        (is_bound || is_declared_field).then_some(found)
    }
}

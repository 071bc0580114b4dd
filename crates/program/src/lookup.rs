//! Which definitions a use of a member can mean, on an object of one class.

use crate::Language;
use crate::lineage::{Ancestor, Lineages};
use crate::model::{Access, Kind, Member, Receiver, Use};
use crate::resolve::{ClassRef, Resolver};
use crate::sources::{Dependency, Sources};
use crate::tree::last_name;

#[derive(Clone, PartialEq)]
pub struct MemberRef {
    pub class: ClassRef,
    index: usize,
}

impl std::ops::Deref for MemberRef {
    type Target = Member;

    fn deref(&self) -> &Member {
        &self.class.members[self.index]
    }
}

impl MemberRef {
    pub fn place(&self) -> String {
        format!("{}:{}", self.class.file.label, self.line)
    }
}

pub fn members(class: &ClassRef) -> impl Iterator<Item = MemberRef> {
    (0..class.members.len()).map(|index| MemberRef { class: class.clone(), index })
}

#[derive(Clone, Default, PartialEq)]
pub struct Found {
    pub members: Vec<MemberRef>,
    /// The members that assign to a name which is called or is a method's.
    pub assigners: Vec<MemberRef>,
    /// The ancestors without source that are asked first.
    pub foreign: Vec<String>,
    /// The places outside any class that may replace it.
    pub patches: Vec<String>,
}

impl Found {
    pub fn is_empty(&self) -> bool {
        *self == Found::default()
    }

    pub fn has_code(&self) -> bool {
        self.members.iter().any(|member| member.kind != Kind::Field)
    }
}

/// A class with all that it inherits.
pub struct View {
    pub language: Language,
    pub lineage: Vec<Ancestor>,
    /// The member, unless it could be any, and the place.
    pub patches: Vec<(Option<String>, String)>,
    lineages: Lineages,
}

impl View {
    pub fn of(sources: &Sources, implementation: &str) -> Option<View> {
        let class = Resolver::new(sources).implementation(implementation)?;
        let mut lineages = Lineages::default();
        let lineage = lineages.work_out(sources, &class, 0)?;
        let mut patches = Vec::new();
        if sources.language != Language::Java {
            for dependency in
                sources.closure(crate::fingerprint::modules_of(sources, implementation))
            {
                let Dependency::Source(path) = dependency else { continue };
                let Some(file) = sources.file(&path) else { continue };
                for patch in &file.module.patches {
                    let patched = Resolver::new(sources).name(&file, &patch.class);
                    if patched.is_some_and(|class| lineage.contains(&Ancestor::Source(class))) {
                        patches
                            .push((patch.member.clone(), format!("{}:{}", file.label, patch.line)));
                    }
                }
            }
        }
        Some(View { language: sources.language, lineage, patches, lineages })
    }

    pub fn classes(&self) -> impl Iterator<Item = &ClassRef> {
        self.lineage.iter().filter_map(Ancestor::class)
    }

    /// The members that assign to a field of the object.
    pub fn assigners(&self, name: &str) -> Vec<MemberRef> {
        let assigns = |it: &Use| {
            it.access == Access::Write && it.receiver == Receiver::This && it.name == name
        };
        self.classes()
            .flat_map(members)
            .filter(|member| member.body.uses.iter().any(assigns))
            .collect()
    }

    /// The ancestors that a use in `owner`'s code is looked up in, or `None` if it names a class that is not one.
    pub fn scope(&self, owner: Option<&ClassRef>, receiver: &Receiver) -> Option<&[Ancestor]> {
        match receiver {
            Receiver::This | Receiver::Other => Some(&self.lineage),
            Receiver::Super if self.language != Language::Python => {
                self.lineages.get(owner?).get(1..)
            }
            Receiver::Super => {
                Some(&self.lineage[self.lineage.iter().position(|it| it.class() == owner)? + 1..])
            }
            Receiver::Class(name) => {
                let mut candidates = self.lineages.get(owner?).iter().filter_map(Ancestor::class);
                Some(
                    self.lineages
                        .get(candidates.rfind(|it| last_name(&it.name) == last_name(name))?),
                )
            }
        }
    }

    /// `owner` is the class whose code has the use, and `None` for a binding's call.
    pub fn lookup(&self, owner: Option<&ClassRef>, used: &Use) -> Found {
        let Some(scope) = self.scope(owner, &used.receiver) else {
            return Found {
                foreign: vec!["a class that is called by name".into()],
                ..Found::default()
            };
        };
        let is_call = matches!(used.access, Access::Call(_));
        if let (Some(owner), Receiver::This | Receiver::Other) = (owner, &used.receiver) {
            let written =
                self.search(self.lineages.get(owner), Some(owner), &used.name, used.access);
            let bound =
                !written.members.is_empty() && written.members.iter().all(|member| member.bound);
            if bound || self.language == Language::Java && !is_call {
                return written;
            }
        }
        let mut found = Found::default();
        for name in [&used.name].into_iter().chain(&used.fallbacks) {
            let next = self.search(scope, owner, name, used.access);
            found.members = next.members;
            found.foreign.extend(next.foreign);
            let patches = self
                .patches
                .iter()
                .filter(|(member, _)| member.as_ref().is_none_or(|it| it == name));
            found.patches.extend(patches.map(|(_, place)| place.clone()));
            if !found.members.is_empty() {
                break;
            }
        }
        let is_method = found.members.iter().any(|member| member.kind == Kind::Method);
        if self.language != Language::Java
            && used.access != Access::Write
            && (is_method || is_call && !found.has_code())
        {
            found.assigners = self.assigners(&used.name);
        }
        found
    }

    fn search(
        &self,
        scope: &[Ancestor],
        owner: Option<&ClassRef>,
        name: &str,
        access: Access,
    ) -> Found {
        let mut found = Found::default();
        // An override may take an array where the inherited method takes any number of arguments.
        let fits = |member: &Member| {
            let mut all = scope.iter().filter_map(Ancestor::class).flat_map(|class| &class.members);
            let is_like = |other: &Member| {
                (&other.name, other.kind, other.parameters.len())
                    == (&member.name, member.kind, member.parameters.len())
            };
            all.any(|other| is_like(other) && self.fits(other, access))
        };
        for ancestor in scope {
            match ancestor {
                Ancestor::Foreign { name, interface } => {
                    if found.members.is_empty() && (!interface || matches!(access, Access::Call(_)))
                    {
                        found.foreign.push(name.clone());
                    }
                }
                Ancestor::Source(class) => {
                    let hidden = |member: &MemberRef| {
                        found.members.iter().any(|it| it.signature == member.signature)
                    };
                    let visible = |member: &MemberRef| {
                        !member.bound
                            || owner.is_none_or(|it| self.lineages.get(it).contains(ancestor))
                    };
                    let more = members(class)
                        .filter(|it| it.name == name && fits(it) && visible(it) && !hidden(it));
                    found.members.extend(more.collect::<Vec<_>>());
                }
            }
        }
        found.members.retain(|member| match member.kind {
            Kind::Getter => access != Access::Write,
            Kind::Setter => access == Access::Write,
            Kind::Method => access != Access::Write,
            Kind::Constructor => self.language == Language::Python,
            Kind::Field | Kind::Initialiser => true,
        });
        found
    }

    fn fits(&self, member: &Member, access: Access) -> bool {
        match access {
            _ if self.language != Language::Java => true,
            Access::Call(_) if member.kind != Kind::Method => false,
            Access::Call(None) => true,
            Access::Call(Some(count)) if member.parameters.last().is_some_and(|it| it.variadic) => {
                count + 1 >= member.parameters.len()
            }
            Access::Call(Some(count)) => count == member.parameters.len(),
            _ => member.kind == Kind::Field,
        }
    }
}

//! The public methods of a program's class that its specification lacks, and that no test therefore calls.

use pertinent_spec::{ClassId, Spec};

use crate::protocol::MemberKind;
use crate::{Binding, BoundClass, Template, convention};

impl Binding {
    /// In alphabetical order. There are none where the driver does not list the members of a class.
    pub fn unspecified(&self, spec: &Spec, class: ClassId) -> Vec<String> {
        let Some(bound) =
            self.classes.iter().find(|bound| bound.class == class && bound.has_objects)
        else {
            return Vec::new();
        };
        let Some(description) = self.descriptions.get(&bound.implementation) else {
            return Vec::new();
        };
        let used: Vec<&str> =
            self.templates_for(spec, bound).into_iter().flat_map(Template::members).collect();
        // A method that is declared with no axiom has a warning instead.
        let idle = spec.classes[class].methods.iter().map(|&method| &spec.methods[method]);
        let idle =
            idle.filter(|method| method.public && !method.implicit && method.cases().is_empty());
        let declared: Vec<String> =
            idle.flat_map(|method| convention::spellings(&method.name, self.language)).collect();
        let mut names = Vec::new();
        for (name, member) in &description.members {
            let is_public_method =
                member.kind != MemberKind::Property && !member.incidental && !name.starts_with('_');
            if is_public_method && !used.contains(&name.as_str()) && !declared.contains(name) {
                names.push(name.clone());
            }
        }
        names
    }

    /// The source that may call a member of a class: its own calls, and every fixture.
    fn templates_for(&self, spec: &Spec, bound: &BoundClass) -> Vec<&Template> {
        let mut templates: Vec<&Template> =
            self.before.iter().chain(&self.after).map(|statement| &statement.template).collect();
        for other in &self.classes {
            for &method in &other.methods {
                // An operation that gives a value of one sort may be a method of another.
                if other.implementation == bound.implementation
                    || spec.owner_of(method) == Some(bound.class)
                {
                    templates.extend(self.methods.get(&method).map(|call| &call.template));
                }
            }
        }
        templates
    }
}

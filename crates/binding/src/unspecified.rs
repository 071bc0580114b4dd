//! Finds the public methods of a program's class that its specification lacks, and that no test
//! therefore calls.
//!
//! A method counts as called if its name follows a dot anywhere in the binding's source. So one
//! that only an operator calls is still listed, unless the driver marks it as incidental.

use pertinent_spec::{ClassId, Spec};

use crate::protocol::MemberKind;
use crate::{Binding, BoundClass, Template, convention};

impl Binding {
    /// The names of the unspecified methods of a class, in alphabetical order. There are none if
    /// the driver does not list the members of a class.
    pub fn unspecified(&self, spec: &Spec, class: ClassId) -> Vec<String> {
        let Some(bound) =
            self.classes.iter().find(|bound| bound.class == class && bound.has_objects)
        else {
            return Vec::new();
        };
        let Some(description) = self.descriptions.get(&bound.implementation) else {
            return Vec::new();
        };

        let called: Vec<&str> =
            self.templates_for(spec, bound).into_iter().flat_map(Template::members).collect();
        // A method that is declared with no axiom has a warning instead.
        let mut declared_without_axioms = Vec::new();
        for &id in &spec.classes[class].methods {
            let method = &spec.methods[id];
            if method.public && !method.implicit && method.cases().is_empty() {
                declared_without_axioms.extend(convention::spellings(&method.name, self.language));
            }
        }

        let mut names = Vec::new();
        for (name, member) in &description.members {
            let is_public_method =
                member.kind != MemberKind::Property && !member.incidental && !name.starts_with('_');
            let is_known =
                called.contains(&name.as_str()) || declared_without_axioms.contains(name);
            if is_public_method && !is_known {
                names.push(name.clone());
            }
        }
        names
    }

    /// The source that may call a member of a class: the calls that are bound to its
    /// implementation, and all that runs before or after a test.
    fn templates_for(&self, spec: &Spec, class: &BoundClass) -> Vec<&Template> {
        let mut templates: Vec<&Template> =
            self.fixtures().map(|fixture| &fixture.template).collect();
        for candidate in &self.classes {
            for &method in &candidate.methods {
                // An operation that gives a value of one sort may be a method of another.
                if candidate.implementation == class.implementation
                    || spec.owner_of(method) == Some(class.class)
                {
                    templates.extend(self.methods.get(&method).map(|call| &call.template));
                }
            }
        }
        templates
    }
}

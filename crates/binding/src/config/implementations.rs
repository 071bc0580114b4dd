//! A class that is bound to several implementations, each of which is tested against the one specification.

use super::{Config, Item, Located, Reader};

/// An implementation after the first.
#[derive(Clone, Debug)]
pub struct Alternative {
    pub implementation: Located<String>,
    pub type_name: Option<Located<String>>,
}

impl Reader {
    /// The entries of `implementation`, each with its entry of `type`, or with the one that they share.
    pub(super) fn implementations(
        &mut self,
        names: &Item,
        types: Option<&Item>,
    ) -> Vec<Alternative> {
        let (listed, types) =
            (self.strings(names), types.map(|types| (self.span(types), self.strings(types))));
        if Self::items(names).is_empty() {
            self.error(
                self.span(names),
                "this lists no implementation",
                "write it as in `\"module.Class\"`",
            );
        }
        if let Some((span, types)) =
            types.as_ref().filter(|(_, types)| types.len() != 1 && types.len() != listed.len())
        {
            let message = format!(
                "`type` has {} entries, and `implementation` has {}",
                types.len(),
                listed.len()
            );
            self.error(*span, message, "give one type for them all, or one for each");
        }
        let (types, mut all) =
            (types.map(|(_, types)| types).unwrap_or_default(), Vec::<Alternative>::new());
        for (at, implementation) in listed.into_iter().enumerate() {
            if all.iter().any(|earlier| earlier.implementation.value == implementation.value) {
                self.error(
                    implementation.span,
                    format!("`{}` is listed twice", implementation.value),
                    "delete one",
                );
            }
            all.push(Alternative {
                implementation,
                type_name: types.get(at).or(types.first()).cloned(),
            });
        }
        all
    }
}

impl Config {
    /// For each implementation after a class's first: the class's name, and the binding with that one in its place.
    pub fn alternatives(&self) -> impl Iterator<Item = (&str, Config)> {
        self.bind.iter().enumerate().flat_map(move |(at, class)| {
            class.alternatives.iter().cloned().map(
                move |Alternative { implementation, type_name }| {
                    let mut config = self.clone();
                    (config.bind[at].implementation, config.bind[at].type_name) =
                        (implementation, type_name);
                    (class.name.value.as_str(), config)
                },
            )
        })
    }

    pub fn implementations(&self) -> impl Iterator<Item = &String> {
        let all = self.bind.iter().filter(|class| !class.stub).flat_map(|class| {
            std::iter::once(&class.implementation)
                .chain(class.alternatives.iter().map(|own| &own.implementation))
        });
        all.map(|implementation| &implementation.value)
    }
}

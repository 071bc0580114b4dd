//! Classes as Petri nets, in the manner of figure 13 of the thesis.
//!
//! A class has *places*, which hold its state as tokens, and methods, which take and put tokens.
//! All that the axioms of a method do to one place is drawn as one arc. This file works out what a
//! net has; `svg` and `dot` draw it.

mod dot;
mod svg;

use pertinent_analysis::reached_methods;
use pertinent_spec::{Arc, ClassId, MethodId, MethodKind, PlaceId, SortShape, Spec};

/// What is drawn of some classes.
pub struct Net<'a> {
    spec: &'a Spec,
    classes: Vec<ClassNet>,
}

struct ClassNet {
    class: ClassId,
    /// The creations come first.
    bars: Vec<MethodBar>,
    /// The names of the other modules that define the sorts of the places and the parameters.
    used_modules: Vec<String>,
}

/// A method, which is drawn as a bar.
struct MethodBar {
    method: MethodId,
    arcs: Vec<PlaceArc>,
    /// The methods that this method calls.
    callees: Vec<MethodId>,
}

/// All that one method does to one place.
struct PlaceArc {
    place: PlaceId,
    /// The tokens that each axiom takes and puts, such as `n → n + 1 | ?n`.
    label: String,
    takes: bool,
    puts: bool,
}

/// The items without repetitions, in the order of their first occurrences.
fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

impl<'a> Net<'a> {
    /// The net of the classes in `focus`, and of the classes that they call. Data types have none.
    pub fn of(spec: &'a Spec, focus: &[ClassId]) -> Net<'a> {
        let focus_methods = focus.iter().flat_map(|&class| spec.classes[class].methods.clone());
        let called_methods = reached_methods(spec, focus_methods);
        let called_classes = called_methods.into_iter().map(|method| spec.methods[method].class);

        let classes = distinct(focus.iter().copied().chain(called_classes))
            .into_iter()
            .filter(|&class| spec.classes[class].data_type.is_none())
            .map(|class| ClassNet::of(spec, class))
            .collect();
        Net { spec, classes }
    }

    pub fn is_empty(&self) -> bool {
        self.classes.is_empty()
    }
}

impl ClassNet {
    fn of(spec: &Spec, class: ClassId) -> ClassNet {
        let is_creation = |method: MethodId| spec.methods[method].kind == MethodKind::Creation;

        // An implicit creation is shown, since it puts the initial tokens.
        let mut bars = Vec::new();
        for &method in &spec.classes[class].methods {
            if !spec.methods[method].implicit || is_creation(method) {
                bars.push(MethodBar::of(spec, method));
            }
        }
        bars.sort_by_key(|bar| !is_creation(bar.method));

        ClassNet { class, bars, used_modules: used_modules(spec, class) }
    }
}

fn used_modules(spec: &Spec, class: ClassId) -> Vec<String> {
    let class = &spec.classes[class];
    let place_sorts = class.places.iter().flat_map(|&place| &spec.places[place].components);
    let parameter_sorts = class.methods.iter().flat_map(|&method| &spec.methods[method].parameters);

    let data_sorts = place_sorts
        .chain(parameter_sorts)
        .map(|&sort| &spec.sorts[sort])
        .filter(|sort| !matches!(sort.shape, SortShape::Object(_)) && sort.module != class.module);
    distinct(data_sorts.map(|sort| spec.modules[sort.module].name.clone()))
}

impl MethodBar {
    fn of(spec: &Spec, method: MethodId) -> MethodBar {
        let places = &spec.classes[spec.methods[method].class].places;
        let axioms = spec.methods[method].axioms.iter().map(|&axiom| &spec.axioms[axiom]);
        let requests = axioms.flat_map(|axiom| axiom.requests());
        MethodBar {
            method,
            arcs: places.iter().filter_map(|&place| PlaceArc::of(spec, method, place)).collect(),
            callees: distinct(requests.map(|request| request.method)),
        }
    }
}

/// The tokens that one axiom takes from a place and puts there. Either text may be empty.
#[derive(PartialEq)]
struct TokenMove {
    taken: String,
    put: String,
}

impl TokenMove {
    fn label(&self) -> String {
        let TokenMove { taken, put } = self;
        let arrow = if taken.is_empty() || put.is_empty() { "" } else { " → " };
        format!("{taken}{arrow}{put}")
    }
}

impl PlaceArc {
    /// The arc between a method and a place, if the method uses the place.
    fn of(spec: &Spec, method: MethodId, place: PlaceId) -> Option<PlaceArc> {
        let method = &spec.methods[method];
        let mut moves = Vec::new();
        if method.kind == MethodKind::Creation {
            let put = tokens_text(spec, &spec.classes[method.class].initial, place);
            moves.push(TokenMove { taken: String::new(), put });
        }
        for &axiom in &method.axioms {
            moves.push(TokenMove {
                taken: tokens_text(spec, &spec.axioms[axiom].pre, place),
                put: tokens_text(spec, &spec.axioms[axiom].post, place),
            });
        }

        let takes = moves.iter().any(|tokens| !tokens.taken.is_empty());
        let puts = moves.iter().any(|tokens| !tokens.put.is_empty());
        if !takes && !puts {
            return None;
        }

        let mut labels: Vec<String> = distinct(moves).iter().map(TokenMove::label).collect();
        labels.retain(|label| !label.is_empty());
        Some(PlaceArc { place, label: labels.join(" | "), takes, puts })
    }
}

/// The tokens that some arcs have for one place, as written. A token that is only read has a `?`.
fn tokens_text(spec: &Spec, arcs: &[Arc], place: PlaceId) -> String {
    let place_prefix = format!("{} ", spec.places[place].name);
    let mut tokens = Vec::new();
    for arc in arcs.iter().filter(|arc| arc.place == place) {
        // A token of several components has the place's name in its span.
        let text = spec.sources.excerpt(arc.token.span);
        let token = text.trim_start_matches('?').strip_prefix(&place_prefix).unwrap_or(&text);
        tokens.push(if arc.read { format!("?{token}") } else { token.to_owned() });
    }
    tokens.join(", ")
}

/// The name of a place, and the name of its sort.
fn place_labels(spec: &Spec, place: PlaceId) -> [&str; 2] {
    let place = &spec.places[place];
    [&place.name, &spec.sorts[place.sort].name]
}

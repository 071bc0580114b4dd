//! The state of a system: its objects, and the tokens on their places.

use pertinent_spec::{ClassId, ObjectId, PlaceId, Value};

/// Objects that an axiom creates are numbered from here, until a test names them.
const FIRST_ANONYMOUS: u32 = 1 << 30;

pub fn is_anonymous(object: ObjectId) -> bool {
    object.0 >= FIRST_ANONYMOUS
}

/// A counter that plays no part in what a state is: any two are equal.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counter(pub u32);

impl PartialEq for Counter {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Counter {}

impl std::hash::Hash for Counter {
    fn hash<H: std::hash::Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token<V> {
    pub object: ObjectId,
    pub place: PlaceId,
    pub value: V,
    /// The state's clock when it was put there.
    pub(crate) since: Counter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Object {
    id: ObjectId,
    class: ClassId,
    alive: bool,
}

/// Objects and tokens are kept sorted, so that equal states are equal as data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State<V = Value> {
    objects: Vec<Object>,
    pub(crate) tokens: Vec<Token<V>>,
    /// Advances at each `//`, to tell the tokens that one side makes from those that both may use.
    pub(crate) clock: Counter,
    created: Counter,
}

impl<V> Default for State<V> {
    fn default() -> Self {
        State { objects: Vec::new(), tokens: Vec::new(), clock: Counter(0), created: Counter(0) }
    }
}

impl<V: Ord> State<V> {
    pub fn tokens(&self) -> &[Token<V>] {
        &self.tokens
    }

    /// The objects that have been created and not destroyed.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, ClassId)> {
        self.objects.iter().filter(|object| object.alive).map(|object| (object.id, object.class))
    }

    pub fn class_of(&self, id: ObjectId) -> Option<ClassId> {
        self.find(id).filter(|object| object.alive).map(|object| object.class)
    }

    /// Has the object been created, even if it is destroyed since?
    pub fn knows(&self, id: ObjectId) -> bool {
        self.find(id).is_some()
    }

    fn find(&self, id: ObjectId) -> Option<&Object> {
        self.objects.binary_search_by_key(&id, |object| object.id).ok().map(|at| &self.objects[at])
    }

    /// The positions of the tokens on one place of one object.
    pub fn on(&self, object: ObjectId, place: PlaceId) -> std::ops::Range<usize> {
        let start =
            self.tokens.partition_point(|token| (token.object, token.place) < (object, place));
        start
            ..start
                + self.tokens[start..]
                    .iter()
                    .take_while(|token| (token.object, token.place) == (object, place))
                    .count()
    }

    pub(crate) fn put(&mut self, object: ObjectId, place: PlaceId, value: V) {
        self.insert(Token { object, place, value, since: self.clock });
    }

    /// A token goes before its equals, so that the newest of them is the one to be taken.
    pub(crate) fn insert(&mut self, token: Token<V>) {
        let at = self.tokens.partition_point(|other| {
            (other.object, other.place, &other.value) < (token.object, token.place, &token.value)
        });
        self.tokens.insert(at, token);
    }

    pub(crate) fn next_anonymous(&mut self) -> ObjectId {
        self.created.0 += 1;
        ObjectId(FIRST_ANONYMOUS + self.created.0)
    }

    pub(crate) fn add_object(&mut self, id: ObjectId, class: ClassId) {
        self.objects.insert(
            self.objects.partition_point(|object| object.id < id),
            Object { id, class, alive: true },
        );
    }

    pub(crate) fn destroy(&mut self, id: ObjectId) {
        self.objects
            .iter_mut()
            .filter(|object| object.id == id)
            .for_each(|object| object.alive = false);
        self.tokens.retain(|token| token.object != id);
    }

    /// The same objects, with each token's value changed.
    pub fn map<W: Ord>(&self, mut f: impl FnMut(&V) -> W) -> State<W> {
        let Ok(state) = self.try_map(|_, value| Ok::<_, std::convert::Infallible>(f(value)));
        state
    }

    pub fn try_map<W: Ord, X>(
        &self,
        mut f: impl FnMut(PlaceId, &V) -> Result<W, X>,
    ) -> Result<State<W>, X> {
        let mut state = State {
            objects: self.objects.clone(),
            tokens: Vec::new(),
            clock: self.clock,
            created: self.created,
        };
        for &Token { object, place, ref value, since } in &self.tokens {
            state.insert(Token { object, place, value: f(place, value)?, since });
        }
        Ok(state)
    }
}

impl State {
    /// The state with another value for one token, or without it.
    pub fn with_token(&self, at: usize, value: Option<Value>) -> State {
        let mut state = self.clone();
        let token = state.tokens.remove(at);
        value.into_iter().for_each(|value| state.insert(Token { value, ..token.clone() }));
        state
    }

    pub fn renamed(&self, rename: &mut impl FnMut(ObjectId) -> ObjectId) -> State {
        let mut state = self.clone();
        state.objects.iter_mut().for_each(|object| object.id = rename(object.id));
        state.objects.sort();
        state.tokens.iter_mut().for_each(|token| token.object = rename(token.object));
        state.map(|value| value.map_objects(rename))
    }
}

//! The state of a system: its objects, and the tokens on their places.
//!
//! A *place* is an attribute of a class, which holds any number of values, its *tokens*. The type
//! parameter `V` is the type of those values, which are ground or symbolic.

use pertinent_spec::{ClassId, ObjectId, PlaceId, Value};

/// Objects that an axiom creates are numbered from here, until a test names them. No test has
/// nearly so many names.
const FIRST_ANONYMOUS: u32 = 1 << 30;

/// Whether an axiom created the object, and no test has named it yet.
pub fn is_anonymous(object: ObjectId) -> bool {
    object.0 >= FIRST_ANONYMOUS
}

/// A counter that plays no part in what a state is: any two counters are equal.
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

/// One value on one place of one object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Token<V> {
    pub object: ObjectId,
    pub place: PlaceId,
    pub value: V,
    /// The state's clock when the token was last put or read.
    pub(crate) since: Counter,
}

/// An object that has been created. It stays after it is destroyed, so that its name is not reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct ObjectEntry {
    id: ObjectId,
    class: ClassId,
    alive: bool,
}

/// The objects of a system and their tokens. Both are kept sorted, so that equal states are equal
/// as data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct State<V = Value> {
    objects: Vec<ObjectEntry>,
    pub(crate) tokens: Vec<Token<V>>,
    /// Advances at the start of each `//`, whose operands happen at once. It tells the tokens that
    /// one operand has touched from those that all may use.
    pub(crate) clock: Counter,
    /// How many anonymous objects have been created.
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

    /// The class of an object, if the object has been created and not destroyed.
    pub fn class_of(&self, id: ObjectId) -> Option<ClassId> {
        self.find(id).filter(|object| object.alive).map(|object| object.class)
    }

    /// Whether the object has been created, even if it has been destroyed since.
    pub fn knows(&self, id: ObjectId) -> bool {
        self.find(id).is_some()
    }

    fn find(&self, id: ObjectId) -> Option<&ObjectEntry> {
        let index = self.objects.binary_search_by_key(&id, |object| object.id).ok()?;
        Some(&self.objects[index])
    }

    /// The positions of the tokens on one place of one object.
    pub fn on(&self, object: ObjectId, place: PlaceId) -> std::ops::Range<usize> {
        let location = |token: &Token<V>| (token.object, token.place);
        let start = self.tokens.partition_point(|token| location(token) < (object, place));
        let following = self.tokens[start..].iter();
        let count = following.take_while(|token| location(token) == (object, place)).count();
        start..start + count
    }

    /// Adds a new token.
    pub(crate) fn put(&mut self, object: ObjectId, place: PlaceId, value: V) {
        self.insert(Token { object, place, value, since: self.clock });
    }

    /// Adds a token before its equals, so that the newest of them is the one to be taken.
    pub(crate) fn insert(&mut self, token: Token<V>) {
        let position = self.tokens.partition_point(|held| {
            (held.object, held.place, &held.value) < (token.object, token.place, &token.value)
        });
        self.tokens.insert(position, token);
    }

    /// An identifier for a new anonymous object.
    pub(crate) fn next_anonymous(&mut self) -> ObjectId {
        self.created.0 += 1;
        ObjectId(FIRST_ANONYMOUS + self.created.0)
    }

    pub(crate) fn add_object(&mut self, id: ObjectId, class: ClassId) {
        let position = self.objects.partition_point(|object| object.id < id);
        self.objects.insert(position, ObjectEntry { id, class, alive: true });
    }

    pub(crate) fn destroy(&mut self, id: ObjectId) {
        for object in &mut self.objects {
            if object.id == id {
                object.alive = false;
            }
        }
        self.tokens.retain(|token| token.object != id);
    }

    /// The same objects, with each token's value converted.
    pub fn map<W: Ord>(&self, mut convert: impl FnMut(&V) -> W) -> State<W> {
        let Ok(state) = self.try_map(|_, value| Ok::<_, std::convert::Infallible>(convert(value)));
        state
    }

    /// As [`State::map`], for a conversion that needs the token's place or can fail.
    pub fn try_map<W: Ord, E>(
        &self,
        mut convert: impl FnMut(PlaceId, &V) -> Result<W, E>,
    ) -> Result<State<W>, E> {
        let mut state = State {
            objects: self.objects.clone(),
            tokens: Vec::new(),
            clock: self.clock,
            created: self.created,
        };
        for &Token { object, place, ref value, since } in &self.tokens {
            state.insert(Token { object, place, value: convert(place, value)?, since });
        }
        Ok(state)
    }
}

impl State {
    /// The state with another value for the token at `position`, or without that token.
    pub fn with_token(&self, position: usize, value: Option<Value>) -> State {
        let mut state = self.clone();
        let token = state.tokens.remove(position);
        if let Some(value) = value {
            state.insert(Token { value, ..token });
        }
        state
    }

    /// The state with every object renamed, also within the values of tokens.
    pub fn renamed(&self, rename: &mut impl FnMut(ObjectId) -> ObjectId) -> State {
        let mut state = self.clone();
        for object in &mut state.objects {
            object.id = rename(object.id);
        }
        state.objects.sort();
        for token in &mut state.tokens {
            token.object = rename(token.object);
        }
        // This sorts the tokens again too.
        state.map(|value| value.map_objects(rename))
    }
}

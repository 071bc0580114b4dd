"""Gives each test the program's state as it was on import, and then puts back what the test found.

The program is the packages that are named, and the modules that they use which are neither standard
nor installed. Its state is whatever can be reached from those modules. That is restored in place,
so references to it stay good. The timers that a test has started are cancelled, and the exit
handlers that the program has added during the test are dropped.

A `Snapshot` finds each `Holder` of state, such as a dictionary or a slot, and notes what it holds.
Holders are read and written through the methods of the built-in types, so that no override in the
program runs. Generators, and the insides of compiled objects and of other libraries, are not
restored.
"""

# Each file of regression tests has a copy of this module inside a function, so it has no
# `__future__` import. The copy lacks any unindented comment that stands alone, as this one does.

import atexit
import collections
import contextlib
import functools
import itertools
import operator
import os
import sys
import threading
import types
import warnings
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

# The most objects that a snapshot covers. Each is compared before and after every test, so a huge
# table must not be taken whole.
MOST_OBJECTS = 100_000
SCALARS = {type(None), bool, int, float, complex, str, bytes}
# The objects of these packages are tied to the system or to the test runner, and must not be set
# back.
LEFT_ALONE = {
    "__main__",
    "_pytest",
    "asyncio",
    "concurrent",
    "importlib",
    "logging",
    "multiprocessing",
    "os",
    "pluggy",
    "pytest",
    "selectors",
    "socket",
    "ssl",
    "subprocess",
    "sys",
    "threading",
    "typing",
}
# The type of a function that has `lru_cache`.
CACHE: Any = type(functools.lru_cache(len))
# The attributes through which an object that has no dictionary for them leads to more state.
LINKS: dict[type, tuple[str, ...]] = {
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset"),
    functools.partial: ("func", "args", "keywords"),
    types.MethodType: ("__self__", "__func__"),
    types.BuiltinMethodType: ("__self__",),
    types.MethodWrapperType: ("__self__",),
    types.FunctionType: ("__closure__", "__kwdefaults__"),
}
ITERATORS: tuple[type, ...] = (type(iter([])), type(iter(())), type(iter(range(0))))
UNSET = object()


class Holder(NamedTuple):
    """A place that holds state."""

    # Lists the objects that it holds now.
    read: Callable[[], list[Any]]
    # Makes it hold the objects of such a list.
    write: Callable[[list[Any]], object]


def package_of(module_name: object) -> str:
    return str(module_name).partition(".")[0]


def file_of(module: object) -> str:
    """The file of a module, or an empty string."""
    if not issubclass(type(module), types.ModuleType):
        return ""
    # Any other way to ask would make a lazy module load itself.
    return str(object.__getattribute__(module, "__dict__").get("__file__") or "")


@functools.cache
def has_libraries(folder: str) -> bool:
    """Whether a folder that modules are imported from has standard or installed ones."""
    standard_folder = os.path.dirname(os.__file__) + os.sep
    if "-packages" in folder or (folder + os.sep).startswith(standard_folder):
        return True
    return os.path.isdir(folder) and any(name.endswith(".dist-info") for name in os.listdir(folder))


def is_test(module_name: object) -> bool:
    name = str(module_name).rpartition(".")[2]
    return name == "conftest" or name.startswith("test_") or name.endswith("_test")


def is_of_project(module_name: str) -> bool:
    """Whether a loaded module is the user's source, and neither a test nor a library."""
    file = file_of(sys.modules.get(module_name))
    if not file.endswith(".py") or package_of(module_name) in LEFT_ALONE or is_test(module_name):
        return False

    # Each part of the name is one step below the folder that the module was imported from.
    depth = len(module_name.split("."))
    if file.endswith("__init__.py"):
        depth += 1
    folder = file
    for _ in range(depth):
        folder = os.path.dirname(folder)
    return not has_libraries(folder)


def are_same(left: list[Any], right: list[Any]) -> bool:
    """Whether two lists have the very same objects. `==` could run the program's code."""
    return len(left) == len(right) and all(map(operator.is_, left, right))


def is_dead(value: Any) -> bool:
    """Whether a value is a weak reference to an object that is gone."""
    return issubclass(type(value), weakref.ref) and weakref.ref.__call__(value) is None


def paired(keys_then_values: list[Any]) -> list[tuple[Any, Any]]:
    half = len(keys_then_values) // 2
    return list(zip(keys_then_values[:half], keys_then_values[half:]))


def dictionary_holder(dictionary: Any) -> Holder:
    """It lists all the keys, and then all the values."""
    is_ordered = issubclass(type(dictionary), collections.OrderedDict)
    base: Any = collections.OrderedDict if is_ordered else dict

    def read() -> list[Any]:
        return [*base.keys(dictionary), *base.values(dictionary)]

    def write(saved: list[Any]) -> None:
        pairs = [pair for pair in paired(saved) if not any(map(is_dead, pair))]

        # The globals of a module are not emptied without need, since another thread may be using
        # them.
        while base.__len__(dictionary) > len(pairs):
            base.popitem(dictionary)
        if not are_same(list(base.keys(dictionary)), [key for key, _ in pairs]):
            base.clear(dictionary)

        for key, value in pairs:
            base.__setitem__(dictionary, key, value)

    return Holder(read, write)


def collection_holder(collection: Any, base: Any) -> Holder:
    """`base` is the built-in type of the collection, such as `list`."""

    def write(saved: list[Any]) -> None:
        base.clear(collection)
        if base is set:
            base.update(collection, itertools.filterfalse(is_dead, saved))
        else:
            base.extend(collection, saved)

    return Holder(lambda: list(base.__iter__(collection)), write)


def class_holder(kind: type) -> Holder:
    """It lists the names of all the members of a class, and then their values."""

    def write(saved: list[Any]) -> None:
        members = dict(paired(saved))
        for name in vars(kind).keys() - members.keys():
            type.__delattr__(kind, name)
        for name, member in members.items():
            if vars(kind).get(name, UNSET) is not member:
                type.__setattr__(kind, name, member)

    return Holder(lambda: [*vars(kind), *vars(kind).values()], write)


def field_holder(field: Any, owner: object) -> Holder:
    """`field` is the descriptor of a slot, or of the content of a cell. Either may be empty."""

    def read() -> list[Any]:
        try:
            return [field.__get__(owner)]
        except (AttributeError, ValueError):
            return []

    def write(saved: list[Any]) -> None:
        if saved:
            field.__set__(owner, saved[0])
        else:
            field.__delete__(owner)

    return Holder(read, write)


def defaults_holder(function: Any) -> Holder:
    """The default arguments of a function, which may be mutable."""

    def write(saved: list[Any]) -> None:
        function.__defaults__ = tuple(saved)

    return Holder(lambda: list(function.__defaults__ or ()), write)


def variable_holder(variable: Any) -> Holder:
    """A context variable. If it had no value and has no default, it cannot be emptied again."""

    def read() -> list[Any]:
        try:
            return [variable.get()]
        except LookupError:
            return []

    return Holder(read, lambda saved: variable.set(saved[0]))


def options_holder(library: Any) -> Holder:
    """The public numbers, texts and flags of a module or a class that is not the program's."""
    if isinstance(library, type):
        members = vars(library)
    else:
        members = object.__getattribute__(library, "__dict__")
    names = [
        name
        for name, value in members.items()
        if type(value) in SCALARS and not str(name).startswith("_")
    ]

    def write(saved: list[Any]) -> None:
        for name, value in zip(names, saved):
            if members.get(name) is not value:
                setattr(library, name, value)

    return Holder(lambda: [members.get(name) for name in names], write)


def holders_in(value: Any) -> Iterator[Holder]:
    """The holders of an object that is neither a module nor a class."""
    kind = type(value)
    if issubclass(kind, dict):
        yield dictionary_holder(value)
    elif kind is types.CellType:
        yield field_holder(vars(kind)["cell_contents"], value)
    elif kind is types.FunctionType and value.__defaults__:
        yield defaults_holder(value)
    elif kind.__name__ == "ContextVar" and kind.__module__ == "_contextvars":
        yield variable_holder(value)

    for base in kind.__mro__:
        if base in (list, set, bytearray, collections.deque):
            yield collection_holder(value, base)
        elif base.__module__ == "_thread" and base.__name__ == "_local":
            yield dictionary_holder(value.__dict__)
        elif "__slots__" in vars(base):
            for member in vars(base).values():
                if type(member) is types.MemberDescriptorType:
                    yield field_holder(member, value)

    # The offset is 0 for a class whose objects have no `__dict__`.
    if kind.__dictoffset__:
        yield dictionary_holder(object.__getattribute__(value, "__dict__"))


def copier(value: Any) -> Any:
    """A function that makes a stand-in for a counter, a cache or an iterator, or else None.

    These cannot be set back, so each test uses up a stand-in and leaves the original alone.
    """
    if type(value) is itertools.count:
        # A counter shows its next number and its step only in its text.
        texts = repr(value).removeprefix("count(").removesuffix(")").split(", ")
        numbers = [float(text) if "." in text else int(text) for text in texts]
        return functools.partial(itertools.count, *numbers)

    if type(value) is CACHE:
        return lambda: functools.lru_cache(**value.cache_parameters())(value.__wrapped__)

    if type(value) in ITERATORS:
        # An iterator that is used up has no position.
        _, (sequence,), *position = value.__reduce__()
        start = position[0] if position and position[0] else 0
        return functools.partial(iter, sequence[start:])
    return None


def rewrapped(wrapper: Any, stand_ins: dict[int, Any]) -> Any:
    """A copy of a method, a property or a partial, around the stand-in for what it wraps.

    It is None if what is wrapped has no stand-in.
    """
    kind = type(wrapper)
    if kind in (staticmethod, classmethod) and id(wrapper.__func__) in stand_ins:
        return kind(stand_ins[id(wrapper.__func__)])
    if kind is property and id(wrapper.fget) in stand_ins:
        return wrapper.getter(stand_ins[id(wrapper.fget)])
    if kind is types.MethodWrapperType and id(wrapper.__self__) in stand_ins:
        return getattr(stand_ins[id(wrapper.__self__)], wrapper.__name__)
    if kind is functools.partial:
        parts = (wrapper.func, *wrapper.args)
        if any(id(part) in stand_ins for part in parts):
            return kind(*(stand_ins.get(id(part), part) for part in parts), **wrapper.keywords)
    return None


class Snapshot:
    """The state of the program at one time."""

    def __init__(self, packages: list[str], also: list[Any]) -> None:
        """It covers the objects in `also` too, even if the program no longer reaches them."""
        # The packages of the program, and their modules by name.
        self.packages: set[str] = set()
        self.modules: dict[str, Any] = {}
        # The names of all the modules that are loaded, the program's or not.
        self.loaded = set(sys.modules)
        # Each holder, with what it held.
        self.saved: list[tuple[Holder, list[Any]]] = []
        # What makes a stand-in, by the id of the object that it replaces.
        self.copiers: dict[int, Callable[[], Any]] = {}
        # The methods, properties and the like, which may wrap an object that has a stand-in.
        self.wrappers: list[Any] = []
        self.random_sources: list[Any] = []
        # The objects that have been reached, in order, and the ids that are not to be added again.
        self.objects: list[Any] = []
        self.seen = {id(sys.modules), id(vars(sys.modules["builtins"]))}

        for package in packages:
            self.add_package(package)
        self.add(also)

        # The list grows as it is read, so what is nearest to a module comes first.
        for value in itertools.islice(self.objects, MOST_OBJECTS):
            # An object that cannot be read is left as it is.
            with contextlib.suppress(Exception):
                self.visit(value)

    def add(self, values: Any) -> None:
        """Queues objects to be visited."""
        for value in values:
            if type(value) not in SCALARS and id(value) not in self.seen:
                self.seen.add(id(value))
                self.objects.append(value)

    def add_package(self, package: str) -> None:
        if package in self.packages or package in LEFT_ALONE:
            return
        self.packages.add(package)

        modules = {
            name: module
            for name, module in list(sys.modules.items())
            if package_of(name) == package and not is_test(name)
        }
        self.modules.update(modules)
        self.add(modules.values())

    def is_of_program(self, module_name: Any) -> bool:
        """Whether a module is the program's. A project's module joins when first asked about."""
        if package_of(module_name) not in self.packages and is_of_project(module_name):
            self.add_package(package_of(module_name))
        return package_of(module_name) in self.packages and not is_test(module_name)

    def save(self, holder: Holder) -> list[Any]:
        """Notes what a holder holds, and returns that."""
        held = holder.read()
        self.saved.append((holder, held))
        return held

    def visit(self, value: Any) -> None:
        """Notes the state of one object, and queues the objects that it leads to."""
        kind = type(value)
        if issubclass(kind, types.ModuleType):
            members = object.__getattribute__(value, "__dict__")
            if self.is_of_program(members["__name__"]):
                self.add(self.save(dictionary_holder(members)))
            else:
                self.save(options_holder(value))
        elif issubclass(kind, type):
            self.add([*value.__mro__, kind])
            if self.is_of_program(value.__module__):
                self.add(self.save(class_holder(value)))
            else:
                self.save(options_holder(value))
        elif package_of(kind.__module__) not in LEFT_ALONE:
            self.visit_object(value)

    def visit_object(self, value: Any) -> None:
        kind = type(value)
        self.add([kind])

        if kind is types.FunctionType and self.is_of_program(value.__module__):
            # The function may import a module only when it runs.
            for name in sys.modules.keys() & value.__code__.co_names:
                self.is_of_program(name)

        if kind in LINKS:
            self.add(getattr(value, name) for name in LINKS[kind])
            self.wrappers.append(value)
        if issubclass(kind, tuple):
            self.add(tuple.__iter__(value))
        elif issubclass(kind, frozenset):
            self.add(frozenset.__iter__(value))

        if any(base.__module__ == "_random" for base in kind.__mro__):
            self.random_sources.append(value)
        if make_stand_in := copier(value):
            self.copiers[id(value)] = make_stand_in
        for holder in holders_in(value):
            self.add(self.save(holder))

    def owns(self, module_name: str) -> bool:
        """Whether a module is in one of the program's packages, or in the project."""
        return package_of(module_name) in self.packages or is_of_project(module_name)

    def is_current(self) -> bool:
        """Whether the program still has the modules and the state that were saved."""
        loaded_or_unloaded = sys.modules.keys() ^ self.loaded
        if any(map(self.owns, loaded_or_unloaded)):
            return False
        return all(are_same(holder.read(), held) for holder, held in self.saved)

    def stand_ins(self) -> dict[int, Any]:
        """New objects for a test to use up, by the id of the object that each replaces."""
        stand_ins = {identity: make_stand_in() for identity, make_stand_in in self.copiers.items()}
        if not stand_ins:
            return stand_ins

        # A wrapper was found before what it wraps, which may be a wrapper too.
        for wrapper in reversed(self.wrappers):
            if (replacement := rewrapped(wrapper, stand_ins)) is not None:
                stand_ins[id(wrapper)] = replacement
        return stand_ins

    def restore(self, stand_ins: dict[int, Any]) -> None:
        """Puts the saved state back, with stand-ins in place of the objects that have them."""
        for holder, held in self.saved:
            wanted = held
            if stand_ins:
                # This is `stand_ins.get(id(value), value)` for each value, without a Python loop.
                wanted = list(map(stand_ins.get, map(id, held), held))
            if not are_same(holder.read(), wanted):
                # One holder that refuses must not keep the others from being restored.
                with contextlib.suppress(Exception):
                    holder.write(wanted)
        sys.modules.update(self.modules)

    def unload(self, module_names: Any) -> None:
        """Makes the program's modules among these run again when they are next imported.

        They must, since restoring the state undoes what they did on import.
        """
        sources = [name for name in module_names if file_of(sys.modules.get(name)).endswith(".py")]
        for name in list(filter(self.owns, sources)):
            del sys.modules[name]


def link_submodules(module_names: Any) -> None:
    """Gives each module that stays loaded its place in its package again."""
    for name in module_names:
        parent, _, child = name.rpartition(".")
        if file_of(sys.modules.get(parent)) and name in sys.modules:
            vars(sys.modules[parent]).setdefault(child, sys.modules[name])


def return_to(folder: str) -> None:
    """Changes the working folder, unless it is that folder already."""
    with contextlib.suppress(OSError):
        if os.getcwd() == folder:
            return
    os.chdir(folder)


def keep_environment(undo: contextlib.ExitStack) -> None:
    """Has `undo` restore the environment variables, the umask and the working folder."""

    def restore(variables: dict[str, str]) -> None:
        time_zone = os.environ.get("TZ")
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables.items() - os.environ.items())
        time = sys.modules["time"]
        if time_zone != variables.get("TZ") and hasattr(time, "tzset"):
            time.tzset()

    undo.callback(restore, dict(os.environ))

    # The umask can be read only by setting it.
    mask = os.umask(0o077)
    os.umask(mask)
    undo.callback(os.umask, mask)
    with contextlib.suppress(OSError):
        undo.callback(return_to, os.getcwd())


def keep_interpreter(undo: contextlib.ExitStack) -> None:
    """Has `undo` restore the filters of warnings and the settings in `sys`."""
    undo.enter_context(warnings.catch_warnings())
    undo.callback(sys.setrecursionlimit, sys.getrecursionlimit())
    for name in ("path", "argv", "stdin", "stdout", "stderr", "excepthook"):
        undo.callback(setattr, sys, name, getattr(sys, name))
    for items in (sys.path, sys.argv):
        undo.callback(operator.setitem, items, slice(None), list(items))


def keep_logging(undo: contextlib.ExitStack, logging: Any) -> None:
    """Has `undo` restore the settings of every logger, and reset those that are new."""

    def loggers() -> list[Any]:
        entries = logging.root.manager.loggerDict.values()
        return [logging.root, *(entry for entry in entries if isinstance(entry, logging.Logger))]

    def settings_of(logger: Any) -> tuple[Any, ...]:
        return (
            logger.level,
            logger.disabled,
            logger.propagate,
            logger.handlers[:],
            logger.filters[:],
        )

    def default_settings(logger: Any) -> tuple[Any, ...]:
        # A library that was imported meanwhile keeps the handler that silences it.
        silencers = [
            handler for handler in logger.handlers if isinstance(handler, logging.NullHandler)
        ]
        return logging.NOTSET, False, True, silencers, []

    def restore(saved: dict[Any, tuple[Any, ...]], disabled_level: int) -> None:
        for logger in loggers():
            level, disabled, propagate, handlers, filters = saved.get(logger) or default_settings(
                logger
            )
            logger.level = level
            logger.disabled = disabled
            logger.propagate = propagate
            logger.handlers[:] = handlers
            logger.filters[:] = filters
        # This also empties each logger's cache of levels.
        logging.disable(disabled_level)

    saved = {logger: settings_of(logger) for logger in loggers()}
    undo.callback(restore, saved, logging.root.manager.disable)


def keep_libraries(undo: contextlib.ExitStack) -> None:
    """Has `undo` restore the settings of the well-known libraries that are loaded."""

    def library(name: str) -> Any:
        return None if is_of_project(name) else sys.modules.get(name)

    if logging := library("logging"):
        keep_logging(undo, logging)
    if decimal := library("decimal"):
        undo.enter_context(decimal.localcontext())
    if locale := library("locale"):
        undo.callback(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
    if socket := library("socket"):
        undo.callback(socket.setdefaulttimeout, socket.getdefaulttimeout())
    if numpy_random := library("numpy.random"):
        undo.callback(numpy_random.set_state, numpy_random.get_state())
        numpy_random.seed()
    if random := library("random"):
        keep_random(undo, random)


def keep_random(undo: contextlib.ExitStack, source: Any) -> None:
    """Gives a source of random numbers a new seed, and has `undo` restore its state.

    With the same numbers in every test, a result of chance would look certain.
    """
    # The system's source has no state.
    with contextlib.suppress(NotImplementedError, TypeError):
        undo.callback(source.setstate, source.getstate())
        source.seed()


def drop_later_work(undo: contextlib.ExitStack, is_of_program: Callable[[Any], bool]) -> None:
    """Drops the exit handlers that the program adds, and has `undo` cancel its new timers.

    They would otherwise run among other tests, or after them in the user's folder.
    """
    register = atexit.register
    earlier_threads = set(threading.enumerate())
    # A module may keep the stand-in for `register` beyond the test.
    is_in_test = True

    def register_for_libraries(handler: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if is_in_test and is_of_program(sys._getframe(1).f_globals.get("__name__")):
            return handler
        return register(handler, *arguments, **keywords)

    def end() -> None:
        nonlocal is_in_test
        is_in_test = False
        vars(atexit)["register"] = register
        for thread in set(threading.enumerate()) - earlier_threads:
            # The test runner may have a timer too, for its timeout.
            if isinstance(thread, threading.Timer) and "pytest" not in thread.name:
                thread.cancel()
                thread.join(1)

    vars(atexit)["register"] = register_for_libraries
    undo.callback(end)


class Isolation:
    """Isolates tests from each other. It must be made just after the program is imported."""

    def __init__(self, packages: list[str]) -> None:
        self.packages = packages
        # The state that each test starts from.
        self.imported = Snapshot(packages, [])
        # The state that is put back after a test. It differs if other code has used the program.
        self.found = self.imported

    @contextlib.contextmanager
    def one_test(self) -> Iterator[None]:
        """Runs the body of a `with` statement as one test."""
        if not self.found.is_current():
            self.found = Snapshot(self.packages, self.imported.objects[:MOST_OBJECTS])

        with contextlib.ExitStack() as undo:
            keep_environment(undo)
            keep_interpreter(undo)
            keep_libraries(undo)
            for source in self.found.random_sources:
                keep_random(undo, source)
            undo.callback(self.put_back, set(sys.modules))

            # A module that was imported after the program must run again if the test needs it.
            later_modules = self.found.modules.keys() - self.imported.modules.keys()
            self.found.unload(later_modules)
            self.imported.restore(self.imported.stand_ins())
            link_submodules(later_modules)
            drop_later_work(undo, self.found.is_of_program)
            yield

    def put_back(self, earlier_modules: set[str]) -> None:
        """Restores what a test found. `earlier_modules` were loaded before the test."""
        new_modules = sys.modules.keys() - earlier_modules
        self.found.unload(new_modules)
        self.found.restore({})
        link_submodules(new_modules)

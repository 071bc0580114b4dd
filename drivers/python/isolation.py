"""Gives each test the program's state as it was on import, and afterwards puts back what the test found.

The program is the packages that are named, and the modules that they use which are neither standard nor installed.
Its state is whatever can be reached from those modules. It is restored in place, so references to it stay good.
The timers that a test has started are cancelled, and the exit handlers that the program has added in it are dropped.
Generators, and the insides of compiled objects and of other libraries, are not restored.
"""

# Each file of regression tests has a copy of this module inside a function, so it has no `__future__` import.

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
from typing import Any

MOST_OBJECTS = 100_000
SCALARS = {type(None), bool, int, float, complex, str, bytes}
# The objects of these packages are tied to the system or to the test runner, and must not be set back.
LEFT_ALONE = {
    "__main__",
    "_pytest",
    "asyncio",
    "concurrent",
    "importlib",
    "logging",
    "multiprocessing",
    "os",
}
LEFT_ALONE |= {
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
UNSET = object()

# A holder of state has a function that lists what it holds, and a function that makes it hold such a list.
Holder = tuple[Callable[[], list[Any]], Callable[[list[Any]], object]]


def package_of(module_name: object) -> str:
    return str(module_name).partition(".")[0]


def file_of(module: object) -> str:
    if not issubclass(type(module), types.ModuleType):
        return ""
    # Any other way to ask would make a lazy module load itself.
    return str(object.__getattribute__(module, "__dict__").get("__file__") or "")


@functools.cache
def has_libraries(folder: str) -> bool:
    if "-packages" in folder or (folder + os.sep).startswith(os.path.dirname(os.__file__) + os.sep):
        return True
    return os.path.isdir(folder) and any(name.endswith(".dist-info") for name in os.listdir(folder))


def is_test(module_name: object) -> bool:
    name = str(module_name).rpartition(".")[2]
    return name == "conftest" or name.startswith("test_") or name.endswith("_test")


def is_of_project(module_name: str) -> bool:
    file = file_of(sys.modules.get(module_name))
    if not file.endswith(".py") or package_of(module_name) in LEFT_ALONE or is_test(module_name):
        return False
    for _ in range(module_name.count(".") + 1 + file.endswith("__init__.py")):
        file = os.path.dirname(file)
    return not has_libraries(file)


def are_same(left: list[Any], right: list[Any]) -> bool:
    return len(left) == len(right) and all(map(operator.is_, left, right))


def is_dead(value: object) -> bool:
    return issubclass(type(value), weakref.ref) and weakref.ref.__call__(value) is None  # type: ignore[arg-type]


def paired(keys_then_values: list[Any]) -> list[tuple[Any, Any]]:
    half = len(keys_then_values) // 2
    return list(zip(keys_then_values[:half], keys_then_values[half:]))


def dictionary_holder(dictionary: Any) -> Holder:
    base: Any = (
        collections.OrderedDict if issubclass(type(dictionary), collections.OrderedDict) else dict
    )

    def write(saved: list[Any]) -> None:
        pairs = [pair for pair in paired(saved) if not any(map(is_dead, pair))]
        # The globals of a module are not emptied without need, since another thread may be using them.
        while base.__len__(dictionary) > len(pairs):
            base.popitem(dictionary)
        if not are_same(list(base.keys(dictionary)), [key for key, _ in pairs]):
            base.clear(dictionary)
        for key, value in pairs:
            base.__setitem__(dictionary, key, value)

    return lambda: [*base.keys(dictionary), *base.values(dictionary)], write


def collection_holder(collection: Any, base: Any) -> Holder:
    def write(saved: list[Any]) -> None:
        base.clear(collection)
        if base is set:
            base.update(collection, itertools.filterfalse(is_dead, saved))
        else:
            base.extend(collection, saved)

    return lambda: list(base.__iter__(collection)), write


def class_holder(kind: type) -> Holder:
    def write(saved: list[Any]) -> None:
        members = dict(paired(saved))
        for name in vars(kind).keys() - members.keys():
            type.__delattr__(kind, name)
        for name, member in members.items():
            if vars(kind).get(name, UNSET) is not member:
                type.__setattr__(kind, name, member)

    return lambda: [*vars(kind), *vars(kind).values()], write


def field_holder(field: Any, owner: object) -> Holder:
    """`field` is the descriptor of a slot, or of the content of a cell. Either may be empty."""

    def read() -> list[Any]:
        try:
            return [field.__get__(owner)]
        except (AttributeError, ValueError):
            return []

    return read, lambda saved: field.__set__(owner, saved[0]) if saved else field.__delete__(owner)


def defaults_holder(function: Any) -> Holder:
    return lambda: list(function.__defaults__ or ()), lambda saved: setattr(
        function, "__defaults__", tuple(saved)
    )


def variable_holder(variable: Any) -> Holder:
    """A context variable that had no value, and has no default, cannot be emptied again."""

    def read() -> list[Any]:
        try:
            return [variable.get()]
        except LookupError:
            return []

    return read, lambda saved: variable.set(saved[0])


def options_holder(library: Any) -> Holder:
    """The public numbers, texts and flags of a module or a class that is not the program's."""
    members = (
        vars(library) if isinstance(library, type) else object.__getattribute__(library, "__dict__")
    )
    names = [
        name
        for name, value in members.items()
        if type(value) in SCALARS and not str(name).startswith("_")
    ]

    def write(saved: list[Any]) -> None:
        for name, value in zip(names, saved):
            if members.get(name) is not value:
                setattr(library, name, value)

    return lambda: [members.get(name) for name in names], write


def holders_in(value: Any) -> Iterator[Holder]:
    """The holders of an object that is neither a module nor a class. None of them runs the program's code."""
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
            slots = [
                member
                for member in vars(base).values()
                if type(member) is types.MemberDescriptorType
            ]
            yield from (field_holder(slot, value) for slot in slots)
    if kind.__dictoffset__:
        yield dictionary_holder(object.__getattribute__(value, "__dict__"))


def copier(value: Any) -> Any:
    """For a counter or a cache, which cannot be set back, a function that makes a stand-in. Otherwise None."""
    if type(value) is itertools.count:
        numbers = repr(value).removeprefix("count(").removesuffix(")").split(", ")
        return functools.partial(
            itertools.count, *(float(text) if "." in text else int(text) for text in numbers)
        )
    if type(value) is CACHE:
        return lambda: functools.lru_cache(**value.cache_parameters())(value.__wrapped__)
    if type(value) in (type(iter([])), type(iter(())), type(iter(range(0)))):
        remaining = value.__reduce__()
        start = remaining[2] if len(remaining) > 2 and remaining[2] else 0
        return functools.partial(iter, remaining[1][0][start:])
    return None


def rewrapped(wrapper: Any, stand_ins: dict[int, Any]) -> Any:
    """The like of a method or a property, around the stand-in for what it wraps. None if that has no stand-in."""
    kind = type(wrapper)
    if kind in (staticmethod, classmethod) and id(wrapper.__func__) in stand_ins:
        return kind(stand_ins[id(wrapper.__func__)])
    if kind is property and id(wrapper.fget) in stand_ins:
        return wrapper.getter(stand_ins[id(wrapper.fget)])
    if kind is types.MethodWrapperType and id(wrapper.__self__) in stand_ins:
        return getattr(stand_ins[id(wrapper.__self__)], wrapper.__name__)
    if kind is functools.partial and any(
        id(part) in stand_ins for part in (wrapper.func, *wrapper.args)
    ):
        parts = [stand_ins.get(id(part), part) for part in (wrapper.func, *wrapper.args)]
        return kind(*parts, **wrapper.keywords)
    return None


class Snapshot:
    """The state of the program at one time. It also covers the objects in `also`, reachable or not."""

    def __init__(self, packages: list[str], also: list[Any]) -> None:
        self.packages: set[str] = set()
        self.modules: dict[str, Any] = {}
        self.loaded = set(sys.modules)
        self.saved: list[tuple[Holder, list[Any]]] = []
        self.copiers: dict[int, Callable[[], Any]] = {}
        self.wrappers: list[Any] = []
        self.random_sources: list[Any] = []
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
        for value in values:
            if type(value) not in SCALARS and id(value) not in self.seen:
                self.seen.add(id(value))
                self.objects.append(value)

    def add_package(self, package: str) -> None:
        if package not in self.packages and package not in LEFT_ALONE:
            self.packages.add(package)
            names = [
                name
                for name in list(sys.modules)
                if package_of(name) == package and not is_test(name)
            ]
            modules = {name: sys.modules[name] for name in names}
            self.modules.update(modules)
            self.add(modules.values())

    def is_of_program(self, module_name: Any) -> bool:
        """A module of the project joins the program when it is first asked about."""
        if package_of(module_name) not in self.packages and is_of_project(module_name):
            self.add_package(package_of(module_name))
        return package_of(module_name) in self.packages and not is_test(module_name)

    def save(self, holder: Holder) -> list[Any]:
        read, _ = holder
        self.saved.append((holder, read()))
        return self.saved[-1][1]

    def visit(self, value: Any) -> None:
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
        if issubclass(kind, (tuple, frozenset)):
            self.add((tuple if issubclass(kind, tuple) else frozenset).__iter__(value))
        if any(base.__module__ == "_random" for base in kind.__mro__):
            self.random_sources.append(value)
        if make_stand_in := copier(value):
            self.copiers[id(value)] = make_stand_in
        for holder in holders_in(value):
            self.add(self.save(holder))

    def is_current(self) -> bool:
        if any(
            package_of(name) in self.packages or is_of_project(name)
            for name in sys.modules.keys() ^ self.loaded
        ):
            return False
        return all(are_same(read(), held) for (read, _), held in self.saved)

    def stand_ins(self) -> dict[int, Any]:
        """New objects for a test to use up, by the id of the object that each replaces."""
        stand_ins = {identity: make_stand_in() for identity, make_stand_in in self.copiers.items()}
        # A wrapper was found before what it wraps, which may be a wrapper too.
        for wrapper in reversed(self.wrappers) if stand_ins else ():
            if (replacement := rewrapped(wrapper, stand_ins)) is not None:
                stand_ins[id(wrapper)] = replacement
        return stand_ins

    def restore(self, stand_ins: dict[int, Any]) -> None:
        for (read, write), held in self.saved:
            wanted = list(map(stand_ins.get, map(id, held), held)) if stand_ins else held
            if not are_same(read(), wanted):
                # One holder that refuses must not keep the others from being restored.
                with contextlib.suppress(Exception):
                    write(wanted)
        sys.modules.update(self.modules)

    def unload(self, module_names: Any) -> None:
        """Has these modules run again when they are next imported, since what they did on import is undone."""
        sources = [name for name in module_names if file_of(sys.modules.get(name)).endswith(".py")]
        for name in [
            name for name in sources if package_of(name) in self.packages or is_of_project(name)
        ]:
            del sys.modules[name]


def link_submodules(module_names: Any) -> None:
    """Gives each module that stays loaded its place in its package again."""
    for name in module_names:
        parent, _, child = name.rpartition(".")
        if file_of(sys.modules.get(parent)) and name in sys.modules:
            vars(sys.modules[parent]).setdefault(child, sys.modules[name])


def return_to(folder: str) -> None:
    with contextlib.suppress(OSError):
        if os.getcwd() == folder:
            return
    os.chdir(folder)


def keep_environment(undo: contextlib.ExitStack) -> None:
    def restore(variables: dict[str, str]) -> None:
        time_zone = os.environ.get("TZ")
        for name in os.environ.keys() - variables.keys():
            del os.environ[name]
        os.environ.update(variables.items() - os.environ.items())
        if time_zone != variables.get("TZ"):
            getattr(sys.modules["time"], "tzset", lambda: None)()

    undo.callback(restore, dict(os.environ))
    mask = os.umask(0o077)
    os.umask(mask)
    undo.callback(os.umask, mask)
    with contextlib.suppress(OSError):
        undo.callback(return_to, os.getcwd())


def keep_interpreter(undo: contextlib.ExitStack) -> None:
    undo.enter_context(warnings.catch_warnings())
    undo.callback(sys.setrecursionlimit, sys.getrecursionlimit())
    for name in ("path", "argv", "stdin", "stdout", "stderr", "excepthook"):
        undo.callback(setattr, sys, name, getattr(sys, name))
    for items in (sys.path, sys.argv):
        undo.callback(operator.setitem, items, slice(None), list(items))


def keep_logging(undo: contextlib.ExitStack, logging: Any) -> None:
    def settings() -> dict[Any, tuple[Any, ...]]:
        named = [
            logger
            for logger in logging.root.manager.loggerDict.values()
            if isinstance(logger, logging.Logger)
        ]
        return {
            logger: (
                logger.level,
                logger.disabled,
                logger.propagate,
                logger.handlers[:],
                logger.filters[:],
            )
            for logger in (logging.root, *named)
        }

    def restore(saved: dict[Any, tuple[Any, ...]], disabled_level: int) -> None:
        for logger in settings():
            # A library that was imported meanwhile keeps the handler that silences it.
            silencers = [
                handler for handler in logger.handlers if isinstance(handler, logging.NullHandler)
            ]
            wanted = saved.get(logger, (logging.NOTSET, False, True, silencers, []))
            (
                logger.level,
                logger.disabled,
                logger.propagate,
                logger.handlers[:],
                logger.filters[:],
            ) = wanted
        # This also empties each logger's cache of levels.
        logging.disable(disabled_level)

    undo.callback(restore, settings(), logging.root.manager.disable)


def keep_libraries(undo: contextlib.ExitStack) -> None:
    """Keeps the settings of the well-known libraries that are loaded."""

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
    """Each test gets a new seed. With the same numbers every time, a result of chance would look certain."""
    # The system's source has no state.
    with contextlib.suppress(NotImplementedError, TypeError):
        undo.callback(source.setstate, source.getstate())
        source.seed()


def drop_later_work(undo: contextlib.ExitStack, is_of_program: Callable[[Any], bool]) -> None:
    """What a test leaves for later would run among other tests, or after them in the user's folder."""
    register, earlier_threads = atexit.register, set(threading.enumerate())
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
            # The test runner may have a timer of its own.
            if isinstance(thread, threading.Timer) and "pytest" not in thread.name:
                thread.cancel()
                thread.join(1)

    vars(atexit)["register"] = register_for_libraries
    undo.callback(end)


class Isolation:
    """It is made just after the program is imported."""

    def __init__(self, packages: list[str]) -> None:
        self.packages = packages
        self.imported = Snapshot(packages, [])
        self.found = self.imported

    @contextlib.contextmanager
    def one_test(self) -> Iterator[None]:
        if not self.found.is_current():
            self.found = Snapshot(self.packages, self.imported.objects[:MOST_OBJECTS])
        with contextlib.ExitStack() as undo:
            keep_environment(undo)
            keep_interpreter(undo)
            keep_libraries(undo)
            for source in self.found.random_sources:
                keep_random(undo, source)
            undo.callback(self.put_back, set(sys.modules))
            later_modules = self.found.modules.keys() - self.imported.modules.keys()
            self.found.unload(later_modules)
            self.imported.restore(self.imported.stand_ins())
            link_submodules(later_modules)
            drop_later_work(undo, self.found.is_of_program)
            yield

    def put_back(self, earlier_modules: set[str]) -> None:
        new_modules = sys.modules.keys() - earlier_modules
        self.found.unload(new_modules)
        self.found.restore({})
        link_submodules(new_modules)

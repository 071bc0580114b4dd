"""Starts the driver from sources that arrive on standard input, so that nothing is installed or written to disk.

The first line is a JSON list of `[name, source]`, each module after those that it imports.
"""

import sys

# No file in the current folder may pose as a module that the driver needs.
sys.path[:] = [folder for folder in sys.path if folder]


def boot() -> None:
    import json
    import os

    requests = os.fdopen(os.dup(0), "rb")
    sources = json.loads(requests.readline())
    for name, source in sources:
        module = sys.modules[name] = type(sys)(name)
        exec(compile(source, f"<pertinent {name}>", "exec"), vars(module))  # noqa: S102
    # The program is free to have modules of the same names.
    modules = {name: sys.modules.pop(name) for name, _ in sources}
    modules["driver"].serve(requests)


boot()

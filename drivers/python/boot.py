"""Starts the driver, and leaves no trace of its modules, so that the program is free to have the same names."""

import gc
import os
import sys


def boot() -> None:
    home = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [home, *(folder for folder in sys.path if folder != home)]
    sys.dont_write_bytecode = False
    # Nothing that the driver loads is garbage, so the collector need never look at it.
    gc.disable()
    import driver

    # A test run starts sooner without the modules for exploring. They cannot wait until the program's are loaded.
    player_class = None
    if sys.argv[1:] == ["explore"]:
        import play

        player_class = play.Player
    del sys.argv[1:]

    gc.freeze()
    gc.enable()
    del sys.path[0]
    # Bytecode has a coarse date, so that a quick change to the program's source could go unseen.
    sys.dont_write_bytecode = True
    for file in os.listdir(home):
        sys.modules.pop(file.removesuffix(".py"), None)
    driver.serve(os.fdopen(os.dup(0), "rb"), player_class)


boot()

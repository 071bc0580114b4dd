"""Starts the driver, and then hides its modules, so that the program may use the same names.

The only argument is `explore`, if pertinent is going to explore a class.
"""

import gc
import os
import sys


def boot() -> None:
    # The driver's folder comes first, but only while the driver loads.
    home = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [home, *(folder for folder in sys.path if folder != home)]
    sys.dont_write_bytecode = False

    # Nothing that the driver loads is garbage, so the collector need never look at it.
    gc.disable()
    import driver

    # A test run starts sooner without the modules for exploring. They cannot be imported on demand,
    # since by then the program's modules may have their names.
    player_class = None
    if sys.argv[1:] == ["explore"]:
        import play

        player_class = play.Player
    del sys.argv[1:]

    gc.freeze()
    gc.enable()
    del sys.path[0]
    # The program's bytecode is not written. It is dated to the second, so a quick change to the
    # source could go unseen.
    sys.dont_write_bytecode = True
    for file in os.listdir(home):
        sys.modules.pop(file.removesuffix(".py"), None)

    # The requests get a new descriptor, since the program's standard input will be emptied.
    driver.serve(os.fdopen(os.dup(0), "rb"), player_class)


boot()

"""The launcher's script. It takes the folder to import from, and then the arguments of `launch.main`."""

import ctypes
import gc
import sys
from types import ModuleType

if __name__ == "__main__":
    gc.disable()
    sys.path.append(sys.argv.pop(1))
    # py_landlock asks this module only where libc is. The real one runs ldconfig, and takes a third of our start.
    finder = ModuleType("ctypes.util")
    vars(finder)["find_library"] = lambda _: "libc.so.6"
    sys.modules["ctypes.util"] = vars(ctypes)["util"] = finder

    from skill_evals.sandbox.launch import main

    main()

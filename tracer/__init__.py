"""A CPU ray tracer that follows *Computer Graphics from Scratch*.

The public names are in __init__.pyi. Each is imported when it is first used, so a program pays only for what it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.1.0"

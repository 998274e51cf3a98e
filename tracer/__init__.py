"""A CPU ray tracer that follows *Computer Graphics from Scratch*.

Names are imported on first use, so that `import tracer` costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracer.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("cgfs-tracer")
    if name in ("raycast", "light2d"):
        return importlib.import_module(f"tracer.{name}")
    if name == "__all__" or name[0].isupper() or name in ("load", "render"):
        api = importlib.import_module("tracer.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'tracer' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __getattr__("__all__")

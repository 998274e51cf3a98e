"""The scenes that ship with tracer, by names such as `book/reflections`."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# A wheel holds them inside the package; a checkout, beside it.
FOLDER = _PACKAGE / "scenes" if (_PACKAGE / "scenes").is_dir() else _PACKAGE.parent / "scenes"


def bundled_scenes() -> dict[str, Path]:
    return {path.relative_to(FOLDER).with_suffix("").as_posix(): path for path in sorted(FOLDER.rglob("*.toml"))}

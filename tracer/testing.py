"""A pytest plugin for golden images: the `golden` fixture and `--update-goldens`.

pytest loads this wherever tracer is installed, so numpy and Pillow are imported only when a test uses the fixture.
"""

import re
import zlib
from pathlib import Path
from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tracer", "golden images")
    group.addoption("--update-goldens", action="store_true", help="accept each picture given to `golden` as right")


class Golden:
    """`golden(picture)` fails the test unless the picture matches its file in `goldens/`, beside the test's file."""

    def __init__(self, test_file: Path, test_name: str, root: Path, update: bool) -> None:
        self.folder = test_file.parent / "goldens"
        inside = test_file.parent.relative_to(root) if test_file.is_relative_to(root) else Path()
        self.failures = root / "golden-failures" / inside
        self.default_name = f"{test_file.stem}/{_as_file_name(test_name)}"
        self.update = update
        self.unnamed_calls = 0

    def __call__(self, picture: Any, name: str | None = None, **limits: float) -> None:
        """`picture` is an Image, a Pillow image, an array or a path. The limits are those of `compare`."""
        __tracebackhide__ = True
        from tracer.image.compare import compare
        from tracer.image.picture import read_picture

        name = name.removesuffix(".png") if name else self._next_name()
        path, actual = self.folder / f"{name}.png", read_picture(picture, "RGBA")
        evidence = {kind: self.failures / f"{name}.{kind}.png" for kind in ("expected", "actual", "difference")}
        for stale in evidence.values():
            stale.unlink(missing_ok=True)

        if self.update:
            _save(actual, path)
        if not path.exists():
            _save(actual, evidence["actual"])
            remedy = f"look at {evidence['actual']}, and if it is right, run pytest with --update-goldens"
            pytest.fail(f"the golden {path} does not exist; {remedy}")
        if not (comparison := compare(path, actual, **limits)):
            _save(comparison.expected, evidence["expected"])
            _save(actual, evidence["actual"])
            _save(comparison.difference().pixels, evidence["difference"])
            pytest.fail("\n".join([f"{path}: {comparison}", *(f"  {kind}: {at}" for kind, at in evidence.items())]))

    def _next_name(self) -> str:
        self.unnamed_calls += 1
        return self.default_name + (f".{self.unnamed_calls}" if self.unnamed_calls > 1 else "")


@pytest.fixture
def golden(request: pytest.FixtureRequest) -> Golden:
    """Checks a picture against its stored golden image: `golden(picture, name=None, **limits)`."""
    test_name = request.node.nodeid.partition("::")[2].replace("::", ".")
    return Golden(request.path, test_name, request.config.rootpath, request.config.getoption("update_goldens"))


def _as_file_name(test_name: str) -> str:
    """Safe on any system, and different for different tests."""
    plain = re.sub(r"[^\w.\[\]-]", "_", test_name, flags=re.ASCII)[:120]
    return plain if plain == test_name else f"{plain}-{zlib.crc32(test_name.encode()):08x}"


def _save(pixels: Any, path: Path) -> None:
    import PIL.Image

    from tracer.files import saving

    path.parent.mkdir(parents=True, exist_ok=True)
    with saving(path) as temporary:  # Goldens are kept in repositories, so size matters more than speed.
        PIL.Image.fromarray(pixels[..., :3] if (pixels[..., 3:] == 255).all() else pixels).save(
            temporary, optimize=True
        )

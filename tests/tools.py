"""Outside programs that some tests need."""

import os
import shutil

import pytest


def require(*programs):
    """Skips the test if one is missing. With TRACER_REQUIRE_TOOLS=1, as in CI, fails it instead."""
    if missing := [program for program in programs if not shutil.which(program)]:
        stop = pytest.fail if os.environ.get("TRACER_REQUIRE_TOOLS") == "1" else pytest.skip
        stop(f"needs {' and '.join(missing)}, which .ci/run installs on Debian")

"""The golden fixture, as someone else's project meets it."""

import os
import subprocess
import sys

import pytest

from tracer.image.picture import read_picture

TESTS = """
import os, sys, pytest

def test_nothing_heavy_is_imported_before_use():
    assert "tracer.testing" in sys.modules and not {"numpy", "numba", "PIL"} & set(sys.modules)

@pytest.mark.parametrize("case", ["a/b", "a_b"])
def test_grey(golden, case):
    golden([[int(os.environ["LEVEL"]) + (case == "a_b") * 50] * 4] * 3)
    golden([[9] * 4] * 3)

def test_named(golden):
    golden([[int(os.environ["LEVEL"])] * 4] * 3, "by/name", tolerance=20, drift=20)
"""


@pytest.fixture
def run_pytest(tmp_path):
    (tmp_path / "test_mine.py").write_text(TESTS)

    def run(level, *flags):
        line, env = (
            [sys.executable, "-m", "pytest", "-q", *flags],
            os.environ | {"LEVEL": str(level), "PYTEST_ADDOPTS": ""},
        )
        return subprocess.run(line, cwd=tmp_path, env=env, capture_output=True, text=True).stdout

    return run


def test_the_life_of_a_golden(run_pytest, tmp_path):
    goldens, failures = tmp_path / "goldens", tmp_path / "golden-failures"
    report = run_pytest(100)
    assert "3 failed, 1 passed" in report and "--update-goldens" in report and not goldens.exists()

    assert "4 passed" in run_pytest(100, "--update-goldens")
    assert len(list(goldens.rglob("*.png"))) == 5 and (goldens / "by/name.png").exists()

    assert "2 failed, 2 passed" in run_pytest(110)
    evidence = {path.suffixes[-2]: read_picture(path)[0, 0].tolist() for path in failures.rglob("test_grey?a_b?.*")}
    assert evidence == {".expected": [150] * 3, ".actual": [160] * 3, ".difference": [255, 0, 0]}

    assert "4 passed" in run_pytest(100)
    assert not list(failures.rglob("*.png"))

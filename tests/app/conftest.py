from types import SimpleNamespace

import pytest

from tracer.app import cli


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        capsys.readouterr()
        status = cli.run(line.split())
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=[e for e in err.splitlines() if "Compiling" not in e])

    return run


@pytest.fixture
def refused(command, tmp_path):
    """Runs a command line that must fail in one line and change no file. Gives the line."""

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def run(line):
        before, result = files(), command(line)
        assert (result.status, result.out, len(result.err)) == (2, "", 1), result
        assert files() == before
        return result.err[0]

    return run

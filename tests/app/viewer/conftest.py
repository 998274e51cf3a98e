import pytest

from tests.app.viewer.desktop import TOOLS, Viewer, virtual_screen
from tests.tools import require


@pytest.fixture(scope="session")
def display():
    require(*TOOLS)
    with virtual_screen() as name:
        yield name


@pytest.fixture
def view(display, tmp_path):
    """`view(SOURCE, FLAGS...)` starts the viewer in `tmp_path`, and gives it once it shows a picture."""
    viewers = []

    def start(*arguments, loaded=True, **environment):
        viewer = Viewer(display, tmp_path, *arguments, **environment)
        viewers.append(viewer)
        viewer.find_window()
        if loaded:
            viewer.wait_until_loaded()
        return viewer

    yield start
    for viewer in viewers:
        viewer.close()
        assert "Traceback" not in viewer.errors()

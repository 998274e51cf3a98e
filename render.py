"""`python render.py SCENE` is `tracer render SCENE`."""

import sys

from tracer.app.cli import main

if __name__ == "__main__":
    main(["render", *sys.argv[1:]])

"""`python viewer.py SCENE` is `tracer view SCENE`."""

import sys

from tracer.app.cli import main

if __name__ == "__main__":
    main(["view", *sys.argv[1:]])

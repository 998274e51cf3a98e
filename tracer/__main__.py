"""`python -m tracer` is the `tracer` command."""

from tracer.app.cli import main

main()

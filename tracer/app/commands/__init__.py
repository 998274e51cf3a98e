"""One module for each subcommand: its docstring is the help, `add_arguments` its flags, and `run` gives its status.

They import numpy and the engines inside `run`, so that `--help` and mistyped flags answer at once.
"""

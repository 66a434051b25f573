"""The command line: parse the options, call a stage, report.

There is a module for each group of commands in `birdhmm --help`. Numerical libraries are imported inside the command
that needs them, so that help and mistakes in usage are quick.
"""

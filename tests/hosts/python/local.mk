# The host for CPython.

# The cost of the host for CPython.

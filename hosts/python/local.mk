# The preload for CPython.

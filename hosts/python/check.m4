dnl What the host for CPython is built with.

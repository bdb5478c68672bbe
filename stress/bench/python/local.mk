# The cost of the host for CPython.

bench_scripts += stress/bench/python/overhead.sh
EXTRA_DIST += stress/bench/python/work.py

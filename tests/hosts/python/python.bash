# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# What the tests of the Python host share.

# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

here=$top_srcdir/tests/hosts/python
export PYTHONHASHSEED=1 PYTHONDONTWRITEBYTECODE=1 PYTHONUTF8=1
unset PYTHONMALLOC PYTHONDEVMODE PYTHONTRACEMALLOC PYTHONPATH

read -ra pythons < <(sed -n 's/^PYTHON_FOUND = //p' "$top_builddir/Makefile")
if ((${#pythons[@]} == 0)); then
	skip "not installed: python3-dev"
	tap_done
fi
have jq || tap_done

# each_python FUNCTION...: sets $python, and $v for the checks' names.
each_python() {
	local python v check
	for python in "${pythons[@]}"; do
		python=$("$python" -c 'import sys; print(sys.executable)')
		v=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
		for check; do "$check"; done
	done
}

# look [OPTION...] -- ARGUMENT...: records $python.
look() {
	local options=()
	while [[ $1 != -- ]]; do options+=("$1") && shift; done
	record --host=python "${options[@]}" -- "$python" "${@:2}"
}

# figure WORD...: what follows those words on a line of r.htr's counters.
figure() { counters | tr -s ' ' | sed -n "s/^$* \([^ ]*\).*/\1/p"; }

# near NAME GOT WANT SLACK
near() { between "$1: $2 for $3" "$2" $(($3 - $4)) $(($3 + $4)); }

config() { "$python" -c "import sysconfig as c; print(c.$1)"; }

# census_of TYPE FIELD [TARGET]
census_of() {
	"$heaptally" pages --json "${3-r.htr}" 2>/dev/null | jq --arg type "$1" \
		"[.types[] | select(.name == \$type).$2] | add // 0"
}

has_census() { ! grep -q '^CENSUS_CFLAGS = .' "$top_builddir/Makefile"; }

# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# What the tests of the host for the JVM share. The JVM draws the samples, and
# takes no seed, so each tolerance is at least five standard deviations.

# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

[[ ${JAVA_HOME:-no} == no ]] || PATH=$JAVA_HOME/bin:$PATH
unset JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS _JAVA_OPTIONS
agent=$top_builddir/heaptally-jvm.so
source=$top_srcdir/tests/hosts/jvm/Subject.java
mib=$((1 << 20))

if [[ ! -e $agent ]]; then
	skip "not installed: a JDK"
	tap_done
fi
have java javac jq || tap_done
if ! javac -J-XX:TieredStopAtLevel=1 -d . "$source"; then
	echo "Bail out! javac failed"
	exit 1
fi
version=$(javac -version 2>&1 | sed -n 's/^javac \([0-9]*\).*/\1/p')
# What it takes for the JVM's sampler to be unbiased.
fair=(-XX:+UseG1GC)
((version >= 25)) || fair+=(-XX:-UseTLAB)

# jvm OPTIONS JAVA-ARGUMENT...: as record.
jvm() { record --host=jvm ${1:+-O "$1"} -- java "${@:2}"; }

# said NAME: a figure that the program printed.
said() { awk -v name="$1" '$1 == name { print $2 }' <<<"$out"; }

# row SPACE NAME COLUMN: 4 is live, 6 added and 8 the peak.
row() {
	counters | awk -v space="$1" -v name="$2" -v column="$3" '
		$1 != "unaccounted" && $2 == space && $3 == name { print $column }'
}

# near NAME VALUE TRUTH PERCENT
near() {
	between "$1" "$2" $(($3 - $3 * $4 / 100)) $(($3 + $3 * $4 / 100))
}

# holders OPTION...: the table of r.htr's.
holders() { "$heaptally" profile -n 0 "$@" r.htr 2>&1; }

# held REGEX: as stacks_hold, in the view that users get by default.
held() {
	"$heaptally" export --format=folded r.htr 2>/dev/null |
		awk -v want="$1" '$0 ~ want { sum += $NF } END { printf "%.0f\n", sum }'
}

# events FILTER: jq on the array of r.htr's records.
events() { "$heaptally" export --format=json r.htr 2>/dev/null | jq -rs "$1"; }

# line_of TEXT: in the program's source.
line_of() { grep -n "$1" "$source" | cut -d: -f1; }

# proceed: lets a waiting program go on, and waits for its next line.
proceed() { echo >&"$feed" && read -r -t 60 -u "$from" reply; }

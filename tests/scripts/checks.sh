#!/bin/bash
# SPDX-License-Identifier: MIT
# CI's own checks can fail: the judge of test results, and each linter.

# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?run this through make check}/tests/lib/tap.sh"
unset MAKEFLAGS
cd "$tmp" || exit

# judge TAP...: one test for each, through automake's real driver. A TAP that
# ends in .sh is a script to run.
judge() {
	local tap test n=0
	rm -rf results && mkdir results
	for tap; do
		n=$((n + 1))
		test=(printf "$tap")
		[[ $tap != *.sh ]] || test=(bash "$tap")
		sh "$top_srcdir/build-aux/tap-driver.sh" --test-name "$n" \
			--log-file "results/$n.log" --trs-file "results/$n.trs" \
			-- "${test[@]}" >/dev/null
	done
	out=$("$top_srcdir/scripts/test-results" results)
	verdict="$? ${out##*$'\n'}"
}

good='ok 1\nok 2\nok 3 # SKIP no such CPU\n1..3\n'
judge "$good" "$good"
is "totals add up" "$verdict" "0 4 passed, 0 failed, 2 skipped"
judge "$good" 'not ok 1\n# the cause\n1..1\n'
is "a failure fails" "$verdict" "1 2 passed, 1 failed, 1 skipped"
like "and its log is shown" "$out" '^# the cause'
judge 'ok 1\n'
is "a test that stops short fails" "$verdict" "1 1 passed, 1 failed, 0 skipped"
judge 'ok 1\nok 2 # SKIP not installed: x\n1..2\n'
is "a missing program fails" "$verdict" "1 1 passed, 0 failed, 1 skipped"
judge "$good" '1..0 # SKIP not installed: x\n'
is "also for a whole test" "$verdict" "1 2 passed, 0 failed, 2 skipped"
for slip in "echo \$((\$1 * 2))" no_such_helper; do
	printf '%s\n' 'echo ok 1' "$slip" 'echo 1..1' >slip.sh
	judge ./slip.sh
	is "a script's own error fails: $slip" "$verdict" \
		"1 1 passed, 0 failed, 0 skipped"
done
for check in 'is x "" ""' 'is x a b' 'none x a' 'like x a ""'; do
	printf '%s\n' ". '$top_srcdir/tests/lib/tap.sh'" 'is y a a' "$check" \
		tap_done >check.sh
	judge ./check.sh
	like "tap.sh fails: $check" "$verdict" '^1 1 passed, [1-9] failed'
done
judge
is "no test at all fails" "$verdict" "1 0 passed, 0 failed, 0 skipped"

have clang-format clang-tidy sparse shellcheck || tap_done

# lint FILE: prints the status, and the linters that failed.
lint() {
	BUILD_DIR=$top_builddir "$top_srcdir/scripts/lint" "$1" >said 2>&1
	echo "$?$(sed -En 's/^lint:( [a-z-]+) failed.*/\1/p' said)"
}

printf '#include "f.h"\n\nint f(int x)\n{\n\treturn x / N;\n}\n' >f.c
printf '#define N 2\nint f(int x);\n' >f.h
is "a clean file passes" "$(lint f.c)" 0
printf '#define N 2\n' >f.h
is "sparse fails it once its header changes" "$(lint f.c)" "1 sparse"
is "and again" "$(lint f.c)" "1 sparse"
printf 'int g(int x);\nint g(int x)\n{\n\treturn x && x;\n}\n' >g.c
is "clang-tidy fails" "$(lint g.c)" "1 clang-tidy"
echo 'int  f();' >f.cc
is "clang-format fails" "$(lint f.cc)" "1 clang-format"
echo '/* [pool] Pairs with the release. */' >o.h
is "an ordering must name its instruction" "$(lint o.h)" "1 check-orderings"
printf '#!/bin/sh\nrm %s\n' "\$1" >script
is "shellcheck fails" "$(lint script)" "1 shellcheck"
if have tsc; then
	cp "$top_srcdir/tools/report/page/tsconfig.json" .
	echo 'function untyped(x) { return x; }' >f.js
	is "tsc fails" "$(lint f.js)" "1 tsc"
fi
is "a missing file is an error" "$(lint gone.c)" 2
tap_done

#!/bin/bash
# SPDX-License-Identifier: MIT
# A newcomer's first hour, with nothing but an installation: job.sh PREFIX.
# scripts/check-release runs it, in an empty folder. It stops at a failure.
set -Eeuo pipefail
trap 'echo "job.sh: failed at line $LINENO: $BASH_COMMAND" >&2' ERR

export PATH=$1/bin:$PATH LC_ALL=C
export PKG_CONFIG_PATH=$1/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
export HEAPTALLY_DIR=$PWD/recordings
[[ $(command -v heaptally) == "$1/bin/heaptally" ]]
[[ $(id -u) != 0 ]]

cat >host.c <<'END'
#include <heaptally/heaptally.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally_purpose *nodes;
	struct htally_space *blocks;
	struct htally *tally;

	if (htally_opts_parse(&opts, "record=auto", NULL, 0) ||
	    htally_new(&opts, &tally) ||
	    htally_space_add(tally, "blocks", 4096, &blocks) ||
	    htally_purpose_add(blocks, "nodes", &nodes))
		return 1;
	htally_count_map(blocks, 100);
	htally_count_alloc(nodes, 60);
	htally_sample(tally, NULL);
	htally_count_free(nodes, 20);
	dprintf(1, "%d\n", (int)getpid());
	raise(SIGKILL);
}
END
cat >leak.c <<'END'
#include <stdlib.h>

void *volatile kept;

void hoard(void)
{
	kept = malloc(1000);
}

int main(void)
{
	for (int i = 0; i < 500; i++)
		hoard();
	return 3;
}
END
read -ra flags < <(pkg-config --cflags --libs heaptally)
cc host.c "${flags[@]}" -o host
cc -g leak.c -o leak

# A host of one's own, read after it was killed.
pid=$(./host || :)
heaptally list >out
grep -Eq "^ *$pid .*died" out
heaptally cat "$pid" >out
grep -Eq '^purpose +blocks +nodes +40 +40 +60 +20 +60 +4096' out
heaptally export --format=mpl "$pid" >out
grep -Eq '^  nodes +60 \(60%\) \(= 60 - 0\)' out

# An unmodified program.
status=0
heaptally run -O sample-bytes=all,budget=off -o leak.htr -- ./leak 2>out ||
	status=$?
((status == 3))
grep -q hoard out
heaptally cat leak.htr >out
grep -q '^purpose ' out
heaptally export --format=folded --profile=live leak.htr >out
grep -q 'main;hoard.* 500000$' out
for format in text mpl mpl-record json prometheus perfetto pprof; do
	heaptally export --format="$format" -o "leak.$format" leak.htr
	[[ -s leak.$format ]]
done
heaptally report leak.htr -o leak.html
grep -q hoard leak.html

[[ -s $1/share/man/man1/heaptally.1 && -s $1/share/man/man3/htally_new.3 ]]

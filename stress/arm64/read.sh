#!/bin/bash
# SPDX-License-Identifier: MIT
# read.sh FOLDER KIB: this machine's $HEAPTALLY reads what record.sh left, as the
# guest's own did.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

cd "$1" || exit
export HEAPTALLY_DEBUG_PATH=$PWD:$top_builddir/root/lib/aarch64-linux-gnu
said() { "${HEAPTALLY:?}" "$@" r.htr 2>/dev/null; }

is "the counters" "$(said cat)" "$(<counters)"
is "the stacks, named from arm64's binaries" \
	"$(said export --format=folded --profile=allocated)" "$(<stacks)"
is "the pages" "$(said pages --json)" "$(<pages.json)"
is "which are of $2 KiB" "$(said pages --json | jq .sample.page_size)" $(($2 << 10))
is "the account of RSS" "$(said explain --json | jq .accounts)" "$(<account)"
like "the finding, with its line" "$(said explain)" ' take \(shop.c:[0-9]+, from remember:[0-9]+'
tap_done

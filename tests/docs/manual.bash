# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Reads the manual. Source it after tap.sh.

# pages ROOT: every Markdown page under a source tree, relative to it.
pages() {
	local page
	for page in "$1"/{README.md,CONTRIBUTING.md,docs/*.md,examples/README.md}; do
		[[ ! -f $page ]] || echo "${page#"$1"/}"
	done
}

# prose FILE: the page, with blank lines in place of its fenced blocks.
prose() { awk '/^ *```/ { fenced = !fenced; $0 = "" } { print fenced ? "" : $0 }' "$1"; }

# blocks ROOT FOLDER: writes each fenced block to FOLDER/PAGE/LINE.LANGUAGE.
# LINE is that of its first line, with zeros in front, so globs are in order.
blocks() {
	local page
	for page in $(pages "$1"); do
		mkdir -p "$2/$page"
		awk -v to="$2/$page" '
			/^ *```/ && file { close(file); file = ""; next }
			/^ *```/ {
				indent = index($0, "`")
				language = substr($1, 4)
				file = sprintf("%s/%04d.%s", to, NR + 1,
					language ? language : "text")
				next
			}
			file { print substr($0, indent) >file }
		' "$1/$page"
	done
}

# written FOLDER LANGUAGE...: the blocks in these languages, in the order read.
written() {
	local IFS='|'
	find "$1" -type f | grep -E "\.(${*:2})\$" | sort
}

# where BLOCK: its page and line, as docs/run.md:8.
where() {
	local page=${1%/*} line=${1##*/}
	echo "${page##*/blocks/}:$((10#${line%.*}))"
}

# fails NAME MESSAGE-REGEX COMMAND...: a check must refuse a planted fault.
fails() {
	local said
	said=$("${@:3}" 2>&1) && said="it passed"
	like "refused: $1" "$said" "$2"
}

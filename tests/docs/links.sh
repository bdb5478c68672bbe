#!/bin/bash
# SPDX-License-Identifier: MIT
# The manual's links resolve, what it names exists, and it leaves nothing out.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/docs/manual.bash
. "$top_srcdir/tests/docs/manual.bash"

heaptally=$top_builddir/heaptally

# silent CHECK ROOT: each check prints its complaints.
silent() { ! "$@" 2>&1 | grep .; }

# anchors FILE: as GitHub makes them from headings.
anchors() {
	prose "$1" | sed -n 's/^##* //p' | tr '[:upper:] ' '[:lower:]-' |
		tr -cd 'a-z0-9_\n-' | awk '{ print $0 (seen[$0]++ ? "-" seen[$0] - 1 : "") }'
}

# links ROOT: "PAGE FILE ANCHOR" for each relative link.
links() {
	local page link file
	for page in $(pages "$1"); do
		prose "$1/$page" | grep -oE '\]\([^)]*\)' | grep -v '://' |
			while read -r link; do
				link=${link:2:-1}
				file=${link%%#*}
				echo "$page $(realpath -ms --relative-to="$1" \
					"$1/$(dirname "$page")/${file:-${page##*/}}") ${link:${#file}+1}"
			done
	done
}

broken_links() {
	local page file anchor
	links "$1" | while read -r page file anchor; do
		if [[ ! -e $1/$file ]]; then
			echo "$page: no file $file"
		elif [[ $anchor ]] && ! anchors "$1/$file" | grep -qxF -- "$anchor"; then
			echo "$page: no heading #$anchor in $file"
		fi
	done
}

orphans() {
	links "$1" | awk '$1 != $2 { print $2 }' >"$tmp/linked"
	pages "$1" | grep ^docs/ | grep -vxFf "$tmp/linked" | sed 's/^/no link to /'
}

# A name that ends in _ stands for a family, as in htally_count_*.
unknown_names() {
	local page
	(cd "$top_srcdir" && grep -rhoiE 'htally_\w+' include hosts lib sampler \
		stats export purposes --include='*.h') | sort -u >"$tmp/names"
	for page in $(pages "$1"); do
		grep -oE '\b(htally|HTALLY)_\w+' "$1/$page" | awk -v page="$page" '
			NR == FNR { all = all " " $0 " "; next }
			!index(all, " " $0 (/_$/ ? "" : " ")) { print page ": no " $0 }
		' "$tmp/names" -
	done
}

# Paths in the source tree, as the map and the guide for contributors name them.
# shellcheck disable=SC2016
missing_files() {
	local page path
	for page in $(pages "$1"); do
		grep -oE '`(include|lib|purposes|stats|export|sampler|tools|hosts|tests|stress|scripts|docs)/[a-z0-9_./-]*`' \
			"$1/$page" | tr -d '`' | grep -Ev '^lib/(lib|cmake|pkgconfig)|torture/torture|step/step' |
			while read -r path; do
				[[ -e $top_srcdir/$path ]] || echo "$page: no $path"
			done
	done
}

# undocumented ROOT PAGE PREFIX WORD...: each needs a mention that starts so.
undocumented() {
	local word
	(($# > 3)) || echo "found nothing to look for in $2"
	for word in "${@:4}"; do
		grep -Eq -- "$3${word}[^a-z-]" "$1/$2" || echo "$2 lacks $word"
	done
}

keys() {
	tr -d '\n\t' <"$top_srcdir/sampler/instance/options.c" |
		grep -oE '"[a-z-]+", ?FIELD' | cut -d'"' -f2
}

commands() { "$heaptally" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p'; }
formats() { "$heaptally" export --help | awk 'listing { print $1 } /^Formats:/ { listing = 1 }'; }
hosts() { sed -n 's/^HOST("\([a-z]*\)".*/\1/p' "$top_srcdir/tools/run/hosts.def"; }

flags() {
	local command
	for command in $(commands); do "$heaptally" "$command" --help; done |
		sed -En 's/^  (-(.), |    )(--[a-z-]+).*/\3 -\2/p' | sort -u
}

# Either spelling will do, on any page.
missing_flags() {
	local long short
	flags | while read -r long short; do
		[[ $short != - ]] || short=$long
		grep -Eq -- "[\` []($long|$short)[^a-z-]" "$1"/docs/*.md || echo "no page has $long"
	done
}

# shellcheck disable=SC2046,SC2016 # lists of words, and Markdown's backticks
omissions() {
	undocumented "$1" docs/options.md '^\| `' $(keys)
	undocumented "$1" docs/command.md '^\| \[`' $(commands)
	undocumented "$1" docs/formats.md '^\| [^|]*`' $(formats)
	undocumented "$1" docs/run.md '^\| `--host.*`' $(hosts)
	sed -n 's/^| `\([a-z-]*\)=.*/\1/p' "$1/docs/options.md" |
		grep -vxFf <(keys) | sed 's/^/no such option: /'
}

ok "every link and anchor resolves" silent broken_links "$top_srcdir"
ok "every page is linked to" silent orphans "$top_srcdir"
ok "every function and constant exists" silent unknown_names "$top_srcdir"
ok "and every file" silent missing_files "$top_srcdir"
ok "every option, command, format and host is there" silent omissions "$top_srcdir"
ok "and every flag" silent missing_flags "$top_srcdir"

bad=$tmp/bad
mkdir -p "$bad/docs"
cp "$top_srcdir"/docs/{options,command,formats,run}.md "$bad/docs"
chmod u+w "$bad"/docs/*
# shellcheck disable=SC2016
sed -i '/^| `history=/d; /^| \[`clean/d; s/^| `seed=/| `sead=/' "$bad"/docs/*.md
# shellcheck disable=SC2016
echo '[a](gone.md) [b](run.md#gone) htally_gone() `lib/gone.c`' >"$bad/docs/lone.md"
fails "a missing file" 'lone.md: no file docs/gone.md' silent broken_links "$bad"
fails "a missing heading" 'lone.md: no heading #gone' silent broken_links "$bad"
fails "a page with no link to it" 'no link to docs/lone.md' silent orphans "$bad"
fails "an unknown function" 'no htally_gone$' silent unknown_names "$bad"
fails "a file that has moved" 'no lib/gone.c' silent missing_files "$bad"
fails "a missing option" 'options.md lacks history' silent omissions "$bad"
fails "a missing command" 'command.md lacks clean' silent omissions "$bad"
fails "a missing flag" 'no page has --lifetimes' silent missing_flags "$bad"
fails "an unknown option" 'no such option: sead' silent omissions "$bad"

tap_done

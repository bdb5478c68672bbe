#!/bin/bash
# SPDX-License-Identifier: MIT
# Which perf map is a process's own, and which is not.
# shellcheck source=tests/tools/jit/jit.bash
. "${top_srcdir:?}/tests/tools/jit/jit.bash"

# As if the process had written it.
write_map() {
	rm -f "$map"
	three outer large small >"$map"
	touch -d "@$moment" "$map"
}

generate
folded
is_unnamed "with no map" "generator has frames in no module.* no /tmp/perf-PID.map"
write_map
folded
is_named "the map in /tmp"

touch -d "@$((${moment%.*} - 3600))" "$map"
folded
is_unnamed "an earlier process's" "$map is older than the process"
touch -d "@$((${moment%.*} + 3600))" "$map"
folded
is_unnamed "a later process's" "$map was written after the process ended"
HEAPTALLY_DEBUG_PATH=/tmp folded
is_named "unless the user vouches for it"

if ((EUID == 0)); then
	write_map && chown 65534 "$map"
	folded
	is_unnamed "another user's" "$map belongs to user 65534, and the process to 0"
	HEAPTALLY_DEBUG_PATH=/tmp folded
	is_unnamed "even in the user's folders" "belongs to user 65534"
else
	skip "another user's file needs root"
fi

write_map && mv "$map" linked && ln -s "$tmp/linked" "$map"
folded
is_unnamed "a link in /tmp" "$map is a symbolic link"
rm "$map" && mkfifo "$map"
folded
is_unnamed "a FIFO" "$map is not a regular file"
write_map && truncate -s 5G "$map" && touch -d "@$moment" "$map"
folded
is_unnamed "one past the limit" "$map is over the limit of 4.00 GiB"

three outer large small >"$beside"
folded
is_named "a copy beside the recording serves instead"
rm "$map"
mkdir moved elsewhere && cp r.htr moved && mv "$beside" moved
folded moved/r.htr
is_named "beside a recording in another folder"
mv "moved/$beside" elsewhere
HEAPTALLY_DEBUG_PATH=nowhere:elsewhere folded
is_named "in HEAPTALLY_DEBUG_PATH"
touch -d "@$((${moment%.*} - 3600))" "elsewhere/$beside"
HEAPTALLY_DEBUG_PATH=elsewhere folded
is_unnamed "but not if it is older than the process" "elsewhere/$beside is older"

generate die
write_map
folded
is_named "a killed process's"

launch -q -o r.htr -O sample-bytes=all,budget=off -- "$generator" wait
meet "$reply"
three outer large small >"$map"
folded "$id"
is_named "a live process's"
run top --count=1 "$id"
like "top has its names" "$out" "4.00 MiB .* large"
land

# shellcheck disable=SC2016 # the command's shell expands it
run run -q --children -o tree/ -O sample-bytes=all,budget=off -- \
	sh -c '"$0"; "$0"; true' "$generator"
mapfile -t children <<<"$out"
for n in 0 1; do
	meet "${children[n]}"
	three outer "large$n" small >"$map" && touch -d "@$moment" "$map"
done
run profile --by=function tree/
is "each child has its own" "$(grep -o 'large[01]' <<<"$out" | sort | xargs)" "large0 large1"

tap_done

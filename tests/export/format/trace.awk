# SPDX-License-Identifier: MIT
# Turns protoc's text for a trace into a line for each event:
#   PID|TRACK|MILLISECONDS|VALUE   or   PID|TRACK|MILLISECONDS|TYPE NAME ARG=VALUE...
# A line that starts with "error" tells of a trace that Perfetto would misread.

function flush(track, what) {
	if ("uuid" in field) {
		track = field["uuid"]
		if (track in pids)
			print "error: a second track " track
		pids[track] = "pid" in field ? field["pid"] : pids[field["parent_uuid"]]
		names[track] = field["name"]
		counters[track] = "counter" in field
		if ("pid" in field)
			print field["pid"] "|process|0|" field["process_name"]
	} else if ("type" in field) {
		track = field["track_uuid"]
		if (!pids[track] || counters[track] != (field["type"] == "COUNTER"))
			print "error: an event on the wrong track " track
		open[track] += (field["type"] == "BEGIN") - (field["type"] == "END")
		if (open[track] < 0 || open[track] > depth ||
		    field["timestamp"] + 0 < last[track])
			print "error: events cross on track " track
		last[track] = field["timestamp"] + 0
		what = field["counter_value"] field["double_counter_value"]
		if (what == "")
			what = field["type"] (field["name"] ? " " field["name"] : "") args
		printf "%s|%s|%d|%s\n", pids[track], names[track],
			field["timestamp"] / 1e6, what
	}
	split("", field)
	args = ""
}

/^ *[0-9]+[: ]/ { print "error: an unknown field" $0 }
/^}/ { flush() }
/^    counter \{/ { field["counter"] = 1 }
/^    debug_annotations \{/ { inside = 1 }
/^    }/ { inside = 0 }

$1 ~ /:$/ {
	key = substr($1, 1, length($1) - 1)
	value = substr($0, index($0, ":") + 2)
	gsub(/^"|"$/, "", value)
	if (!inside)
		field[key] = value
	else if (key == "name")
		args = args " " value "=" argument
	else
		argument = value
}

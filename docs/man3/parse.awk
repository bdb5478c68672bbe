# SPDX-License-Identifier: MIT
# Reads public headers, for write.awk. POSIX awk.
#
# A comment belongs to the declaration right under it, and the one above the
# include guard describes the header. What is inside any other #if is skipped.
#
# header[1..headers]  paths, each with its intro[]
# item[1..items]      keys: a function's name, "struct X", "enum X", a typedef's
#                     name, or the first of a run of #defines
# By key: kind[], home[] (its header), code[], and comment[] less its stars.
# owner[NAME] is the key of the item that defines a type or constant.

function add(key, what, text)
{
	item[++items] = key
	kind[key] = what
	home[key] = FILENAME
	code[key] = text
	comment[key] = pending
	pending = ""
	if (what != "function")
		owner[key] = key
}

function found(text, pattern)
{
	return match(text, pattern) ? substr(text, RSTART, RLENGTH) : ""
}

function add_declaration(text,    key, lines, count, i)
{
	sub(/^HTALLY_API[ \n]/, "", text)
	sub(/^HTALLY_SSIZE[ \n]/, "ssize_t ", text)
	if (text !~ /^(struct|enum) [a-z_]+ [{]/)
		sub(/[(]\n[ \t]*/, "(", text)
	key = found(text, "^(struct|enum) htally_[a-z0-9_]+ [{]")
	if (key != "") {
		sub(/ [{]/, "", key)
		if (pending ~ /not API/)
			text = key " { /* private */ };"
		add(key, "type", text)
		count = key ~ /^enum/ ? split(text, lines, "\n") : 0
		for (i = 2; i < count; i++)
			owner[found(lines[i], "HTALLY_[A-Z0-9_]+")] = key
		return
	}
	key = found(text, "htally_[a-z0-9_]+[(]")
	sub(/[(]/, "", key)
	if (key != "")
		add(key, text ~ /^typedef/ ? "type" : "function", text)
	pending = ""
}

FNR == 1 {
	header[++headers] = FILENAME
	depth = in_comment = in_body = 0
	pending = declaration = defines = ""
	next
}

in_comment || (declaration == "" && /^\/\*/) {
	if (!in_comment)
		pending = defines = ""
	in_comment = !sub(/ *\*\/$/, "")
	if (sub(/^(\/\*+| \*) ?/, "") && ($0 != "" || pending != ""))
		pending = pending $0 "\n"
	next
}

/^#if/ {
	if (!depth++)
		intro[FILENAME] = pending
	pending = ""
	next
}

/^#endif/ { depth--; next }
depth != 1 { next }
in_body { in_body = $0 != "}"; next }

/^#define HTALLY_/ {
	if (defines == "")
		add(defines = $2, "constant", $0)
	else
		code[defines] = code[defines] "\n" $0
	owner[$2] = defines
	next
}

declaration == "" && /^(#|$|HTALLY_(BEGIN|END)_DECLS)/ {
	pending = defines = ""
	next
}

# An inline function's body. Its prototype came earlier.
$0 == "{" { in_body = 1; declaration = ""; next }

{
	declaration = declaration (declaration == "" ? "" : "\n") $0
	if (declaration ~ /^[^\n]*[{]\n/ ? $0 == "};" : $0 ~ /;$/) {
		add_declaration(declaration)
		declaration = ""
	}
}

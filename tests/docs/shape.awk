# SPDX-License-Identifier: MIT
# awk -f shape.awk SHOWN PRINTED: each line that the manual shows must have
# been printed, in that order. Figures and graphs may differ, and nothing else:
# a line number in a source file is not a figure.

function shape(line,    words, n, i, word, out) {
	gsub(/ (B|[KMGT]iB)/, "", line)
	gsub(/[^ ]+ +[0-9-]+T[0-9:]+/, "0", line) # a user and a date
	n = split(line, words)
	for (i = 1; i <= n; i++) {
		word = words[i]
		if (word ~ /^(-|\?|<1%|[_\342\226\201-\210]+|\/.*\.htr)$/)
			word = "0"
		if (word !~ /\.[a-z]+:[0-9]+$/)
			gsub(/[-+]?[0-9][0-9.]*(%|[num]?s|B|[KMGT]iB)?/, "0", word)
		if (word != "0" || out !~ / 0$/)
			out = out " " word
	}
	return out
}

FILENAME == ARGV[1] {
	if (NF && $1 != "...") {
		shown[++count] = $0
		wanted[count] = shape($0)
	}
	next
}

found < count && shape($0) == wanted[found + 1] { found++ }

END {
	if (found < count) {
		print "not printed: " shown[found + 1]
		exit 1
	}
}

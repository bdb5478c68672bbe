// SPDX-License-Identifier: MIT
/* Words for a shell, on one line and safe for a terminal. */
#include <string.h>

#include "export/format/escape.h"
#include "tools/run/run.h"

static const char plain[] = "abcdefghijklmnopqrstuvwxyz"
			    "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
			    "0123456789%+,-./:=@_";

/* The bytes of the character at @text; 0 if it must be escaped. */
static size_t printable(const char *text)
{
	uint32_t code = 0;

	if (*text == '\\')
		return 1;
	return htally_escape_keeps(text, HTALLY_AS_TERMINAL, &code);
}

static bool is_printable(const char *word)
{
	size_t len = 1;

	for (; *word && len; word += len)
		len = printable(word);
	return len;
}

/* As $'...', which bash, zsh and POSIX.1-2024 have. */
static void put_escaped(FILE *file, const char *word)
{
	fputs("$'", file);
	while (*word) {
		const size_t len = printable(word);

		if (*word == '\'' || *word == '\\')
			fputc('\\', file);
		if (len)
			fwrite(word, 1, len, file);
		else if (*word == '\n')
			fputs("\\n", file);
		else
			fprintf(file, "\\%03o", (uint8_t)*word);
		word += len ?: 1;
	}
	fputc('\'', file);
}

void run_put_word(FILE *file, const char *word)
{
	/* zsh expands a leading equals sign. */
	if (*word && *word != '=' && !word[strspn(word, plain)]) {
		fputs(word, file);
	} else if (!is_printable(word)) {
		put_escaped(file, word);
	} else {
		fputc('\'', file);
		for (; *word; word++)
			if (*word == '\'')
				fputs("'\\''", file);
			else
				fputc(*word, file);
		fputc('\'', file);
	}
}

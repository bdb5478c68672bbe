/* SPDX-License-Identifier: MIT */
/*
 * Names are any bytes, and every output takes only UTF-8. A byte that a syntax
 * can't hold becomes the four characters \ooo. Other text is unchanged, and
 * distinct names stay distinct, which they would not with U+FFFD. All of these
 * are wait-free.
 */
#ifndef HTALLY_EXPORT_FORMAT_ESCAPE_H
#define HTALLY_EXPORT_FORMAT_ESCAPE_H

#include "lib/text.h"

enum htally_syntax {
	HTALLY_AS_PLAIN,    /* no control characters */
	HTALLY_AS_FIELD,    /* one field of a line that splits on spaces */
	HTALLY_AS_FRAME,    /* one frame of a folded stack */
	HTALLY_AS_TERMINAL, /* nothing that steers a terminal */
	HTALLY_AS_CELL,	    /* the same, and no spaces */
	HTALLY_AS_LABEL,    /* a Prometheus label value, with its quotes */
	HTALLY_AS_JSON,	    /* with its quotes; safe inside <script> too */
};

/* Without quotes, escaped text is at most this many times as long. */
#define HTALLY_ESCAPE_GROWTH 4

void htally_escape(struct htally_text *out, const char *str,
		   enum htally_syntax syntax);
/* The same into @buf, as snprintf(): returns the length of the whole. */
size_t htally_escape_to(char *buf, size_t size, const char *str,
			enum htally_syntax syntax);

/*
 * For a caller that cuts text to fit. Gives the length and @code of the first
 * character of @str if it stays as it is. Otherwise gives 0, and its first byte
 * should be written with htally_escape_byte().
 */
size_t htally_escape_keeps(const char *str, enum htally_syntax syntax,
			   uint32_t *code);
/* Stores \ooo, with no terminator. */
void htally_escape_byte(char octal[HTALLY_ESCAPE_GROWTH], char byte);

#endif

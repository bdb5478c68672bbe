// SPDX-License-Identifier: MIT
#include "lib/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__cold void htally_explain(const struct htally_error *error, int cause,
			   const char *fmt, ...)
{
	va_list args;

	if (!error->text || !error->size)
		return;
	va_start(args, fmt);
	vsnprintf(error->text, error->size, fmt, args);
	va_end(args);
	if (cause) {
		const size_t len = strlen(error->text);

		errno = -cause;
		snprintf(error->text + len, error->size - len, ": %m");
	}
	/* Messages quote their input, which must not break the line. */
	for (char *c = error->text; *c; c++)
		if ((uint8_t)*c < ' ' || *c == 0x7f)
			*c = '?';
}

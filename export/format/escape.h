/* SPDX-License-Identifier: MIT */
/*
 * Names are any bytes, and these formats take only UTF-8. A byte that a format
 * can't hold becomes the four characters \ooo, and so does a backslash before
 * three octal digits. Other names are unchanged, and distinct ones stay
 * distinct, which they would not with U+FFFD. All of these are wait-free.
 */
#ifndef HTALLY_EXPORT_FORMAT_ESCAPE_H
#define HTALLY_EXPORT_FORMAT_ESCAPE_H

#include "lib/text.h"

/* A JSON string with its quotes. Safe in a terminal and inside <script>. */
void htally_json_string(struct htally_text *out, const char *str);

/* A Prometheus label value with its quotes. */
void htally_escape_label(struct htally_text *out, const char *str);

/* UTF-8 with no control characters, at most this many times as long. */
#define HTALLY_ESCAPE_PLAIN_GROWTH 4
void htally_escape_plain(struct htally_text *out, const char *str);

#endif

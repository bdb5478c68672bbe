// SPDX-License-Identifier: MIT
/* Saved text, as diff and top read it: sorted rows, or a one-line cause. */
#include <string.h>

#include "stress/fuzz/fuzz.h"
#include "tools/target/rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = fopen(fuzz_file(data, size), "re");
	char why[256] = "";
	const struct htally_error error = { why, sizeof(why) };
	struct rows rows;

	fuzz_check(file);
	if (rows_read(&rows, file, &error))
		fuzz_check(!rows.count && *why && !strchr(why, '\n'));
	for (size_t i = 1; i < rows.count; i++)
		fuzz_check(row_compare(&rows.items[i - 1], &rows.items[i]) <=
			   0);
	rows_free(&rows);
	fclose(file);
	return 0;
}

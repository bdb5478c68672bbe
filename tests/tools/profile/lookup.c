// SPDX-License-Identifier: MIT
/*
 * lookup FILE BUILD-ID: for each address on standard input, prints it and then
 * each frame's function, file and line, as addr2line -aif does.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/profile/symbols.h"

int main(int argc, char **argv)
{
	struct symbols *symbols;
	struct htally_module module;
	char line[64];

	if (argc != 3)
		return 2;
	symbols = symbols_new();
	module = (struct htally_module){ .path = argv[1], .build_id = argv[2] };
	while (fgets(line, sizeof(line), stdin)) {
		const uint64_t address = strtoull(line, NULL, 16);
		const struct symbol_chain *chain = symbols_at(
			symbols, symbols_binary(symbols, &module, 0), address);

		printf("0x%016" PRIx64 "\n", address);
		for (size_t i = 0; i < chain->count; i++)
			printf("%s\n%s:%u\n", chain->items[i].name,
			       chain->items[i].file, chain->items[i].line);
		fflush(stdout);
	}
	symbols_warn(symbols);
	symbols_free(symbols);
	return 0;
}

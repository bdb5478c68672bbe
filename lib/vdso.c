// SPDX-License-Identifier: MIT
#include "lib/vdso.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>

#include "lib/compiler.h"

/* The kernel maps the whole ELF file, section headers included. */
__cold void *htally_vdso_symbol(const char *name)
{
	char *image = (char *)getauxval(AT_SYSINFO_EHDR);
	const Elf64_Ehdr *elf = (const void *)image;
	const Elf64_Shdr *sections;

	if (!elf || elf->e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	sections = (const void *)(image + elf->e_shoff);
	for (const Elf64_Shdr *table = sections;
	     table < sections + elf->e_shnum; table++) {
		const Elf64_Sym *symbol =
			(const void *)(image + table->sh_offset);

		if (table->sh_type != SHT_DYNSYM)
			continue;
		for (size_t left = table->sh_size / sizeof(*symbol); left--;
		     symbol++) {
			const Elf64_Shdr *home;

			if (!symbol->st_shndx ||
			    symbol->st_shndx >= elf->e_shnum ||
			    strcmp(image + sections[table->sh_link].sh_offset +
					   symbol->st_name,
				   name) != 0)
				continue;
			home = &sections[symbol->st_shndx];
			return image + home->sh_offset +
			       (symbol->st_value - home->sh_addr);
		}
	}
	return NULL;
}

// SPDX-License-Identifier: MIT
#include "tools/profile/dynamic.h"

#include "lib/compiler.h"

struct dynamic {
	Elf *elf;
	uint64_t bias;
	Elf_Data *entries;
};

/* The value of the entry with this tag, or 0. */
static uint64_t value_of(const struct dynamic *dynamic, int64_t tag)
{
	GElf_Dyn entry;

	for (int i = 0;
	     gelf_getdyn(dynamic->entries, i, &entry) && entry.d_tag != DT_NULL;
	     i++)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

/* The table that @tag points to: at most @size bytes, and within its segment. */
static Elf_Data *table_of(const struct dynamic *dynamic, int64_t tag,
			  uint64_t size, Elf_Type type)
{
	uint64_t address = value_of(dynamic, tag);
	GElf_Phdr head;

	if (address >= dynamic->bias)
		address -= dynamic->bias;
	for (int i = 0; address && gelf_getphdr(dynamic->elf, i, &head); i++) {
		const uint64_t into = address - head.p_vaddr;

		if (head.p_type == PT_LOAD && into < head.p_filesz)
			return elf_getdata_rawchunk(
				dynamic->elf, (int64_t)(head.p_offset + into),
				MIN_OF(size, head.p_filesz - into), type);
	}
	return NULL;
}

/*
 * The GNU hash table is a header, a filter, buckets, and then a word for each
 * hashed symbol. The last of a bucket's symbols has its low bit set.
 */
static uint64_t count_hashed(const uint32_t *words, uint64_t count)
{
	const uint64_t buckets = 4 + 2 * (uint64_t)words[2];
	const uint64_t chains = buckets + words[0], first = words[1];
	uint64_t last = 0;

	for (uint64_t i = buckets; i < chains && i < count; i++)
		last = MAX_OF(last, words[i]);
	for (; last >= first && chains + last - first < count; last++)
		if (words[chains + last - first] & 1)
			return last + 1;
	return 0;
}

/* Nothing states it but the hash tables. */
static uint64_t count_symbols(const struct dynamic *dynamic)
{
	const size_t word = sizeof(uint32_t);
	const Elf_Data *hash = table_of(dynamic, DT_HASH, 2 * word, ELF_T_WORD);

	if (hash && hash->d_size == 2 * word)
		return ((const uint32_t *)hash->d_buf)[1];
	hash = table_of(dynamic, DT_GNU_HASH, UINT64_MAX, ELF_T_WORD);
	return hash && hash->d_size >= 4 * word ?
		       count_hashed(hash->d_buf, hash->d_size / word) :
		       0;
}

void dynamic_symbols(Elf *elf, uint64_t bias, Elf_Data **table,
		     Elf_Data **names)
{
	struct dynamic dynamic = { .elf = elf, .bias = bias };
	GElf_Phdr head;

	for (int i = 0; gelf_getphdr(elf, i, &head); i++)
		if (head.p_type == PT_DYNAMIC)
			dynamic.entries = elf_getdata_rawchunk(
				elf, (int64_t)head.p_offset, head.p_filesz,
				ELF_T_DYN);
	*table = table_of(&dynamic, DT_SYMTAB,
			  count_symbols(&dynamic) * sizeof(Elf64_Sym),
			  ELF_T_SYM);
	*names = table_of(&dynamic, DT_STRTAB, value_of(&dynamic, DT_STRSZ),
			  ELF_T_BYTE);
	if (!*table || !*names)
		*table = *names = NULL;
}

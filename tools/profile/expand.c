// SPDX-License-Identifier: MIT
#include "tools/profile/expand.h"

#include "config.h"

#ifdef HAVE_LZMA
#include <lzma.h>
#endif
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#include "tools/util/cli.h"

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

/* No symbol table is so large: a file that says so is damaged. */
#define DEBUGDATA_MAX ((size_t)1 << 30)

#ifdef HAVE_ZSTD
static const char *expand_section(struct object *object, Elf_Scn *section,
				  GElf_Shdr *head, const GElf_Chdr *packed)
{
	const size_t skip = gelf_fsize(object->elf, ELF_T_CHDR, 1, EV_CURRENT);
	Elf_Data *data = elf_getdata(section, NULL);
	/* The size is the file's word, so this may fail. */
	void *plain = malloc(packed->ch_size);

	if (!plain || !data || data->d_size < skip ||
	    ZSTD_decompress(plain, packed->ch_size, (char *)data->d_buf + skip,
			    data->d_size - skip) != packed->ch_size) {
		free(plain);
		return "damaged zstd sections";
	}
	object_keep(object, plain);
	data->d_buf = plain;
	data->d_size = head->sh_size = packed->ch_size;
	data->d_type = ELF_T_BYTE;
	head->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	gelf_update_shdr(section, head);
	return NULL;
}
#else
#define expand_section(object, section, head, packed)                          \
	"zstd sections, and heaptally was built without libzstd"
#endif

const char *expand_zstd(struct object *object)
{
	const char *problem = NULL;
	Elf_Scn *section = NULL;
	GElf_Chdr packed;
	GElf_Shdr head;

	while (!problem && (section = elf_nextscn(object->elf, section))) {
		/* libelf can do it from version 0.189, if it was built to. */
		if (gelf_getshdr(section, &head) &&
		    head.sh_flags & SHF_COMPRESSED &&
		    gelf_getchdr(section, &packed) &&
		    packed.ch_type == ELFCOMPRESS_ZSTD &&
		    elf_compress(section, 0, 0) < 0)
			problem =
				expand_section(object, section, &head, &packed);
	}
	return problem;
}

#ifdef HAVE_LZMA
static const char *open_xz(const Elf_Data *data, struct object *mini)
{
	lzma_ret ret = LZMA_BUF_ERROR;
	uint8_t *plain = NULL;
	size_t size = 0;

	/* An xz stream has its size at its end, so we guess until it fits. */
	for (size_t room = 16 * data->d_size + 1;
	     ret == LZMA_BUF_ERROR && room <= DEBUGDATA_MAX; room *= 4) {
		uint64_t limit = DEBUGDATA_MAX;
		size_t read = 0;

		free(plain);
		plain = cli_resize(NULL, room, 1);
		ret = lzma_stream_buffer_decode(&limit, 0, NULL, data->d_buf,
						&read, data->d_size, plain,
						&size, room);
	}
	if (object_adopt(mini, plain, ret == LZMA_OK ? size : 0))
		return "a damaged .gnu_debugdata";
	return NULL;
}
#else
#define open_xz(data, mini)                                                    \
	((void)(mini),                                                         \
	 ".gnu_debugdata, and heaptally was built without liblzma")
#endif

const char *expand_debugdata(const struct object *object, struct object *mini)
{
	const Elf_Data *data =
		elf_getdata(object_section(object, ".gnu_debugdata"), NULL);

	return data && data->d_buf ? open_xz(data, mini) : NULL;
}

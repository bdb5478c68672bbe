// SPDX-License-Identifier: MIT
#include "lib/unwind/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/hash.h"
#include "lib/unwind/mapped.h"

#if defined(DLFO_EH_SEGMENT_TYPE) && !defined(HTALLY_NO_FIND_OBJECT)
#define HAVE_FIND_OBJECT
#endif

#define SELF "/proc/self/exe"
#define PROBES 64
#define NUMBER_MASK UINT64_C(0xffff)
/* Of a module with no build id, so much unwind data tells builds apart. */
#define FINGERPRINT_MAX 4096
/* A walk has little stack, so longer ones of these are not kept whole. */
#define LONG_ID_MAX 256
#define REAL_PATH_SIZE 1024
/* glibc's private struct link_map is larger than this. */
#define LINK_MAP_SEARCHED 1024

struct listing {
	struct htally_modules *modules;
	uint32_t listed;
	uint32_t lasting; /* the first so many can't be unloaded */
	struct htally_image own;
};

static bool is_program(const struct htally_image *image)
{
	return (uintptr_t)image->headers == getauxval(AT_PHDR);
}

/*
 * What dlopen() adds comes after all that was loaded at start-up, of which the
 * dynamic linker is one. musl never unloads anything.
 */
static bool ends_start_up(const struct listing *listing,
			  const struct htally_image *image)
{
#ifdef __GLIBC__
	return is_program(&listing->modules->residents[0].image) &&
	       (is_program(image) || image->span.low == getauxval(AT_BASE) ||
		image->span.low == getauxval(AT_SYSINFO_EHDR));
#else
	(void)listing;
	(void)image;
	return true;
#endif
}

static int list_one(struct dl_phdr_info *info, size_t size, void *arg)
{
	struct listing *listing = arg;
	struct htally_image image = {
		.headers = info->dlpi_phdr,
		.count = info->dlpi_phnum,
		.bias = info->dlpi_addr,
		.name = info->dlpi_name ? info->dlpi_name : "",
	};

	(void)size;
	htally_image_measure(&image);
	if (htally_span_holds(image.span, (uintptr_t)list_one, 1))
		listing->own = image;
	/* One place is kept for our own module. */
	if (listing->listed < HTALLY_MODULES_MAX - 1)
		listing->modules->residents[listing->listed++].image = image;
	if (ends_start_up(listing, &image))
		listing->lasting = listing->listed;
	return 0;
}

static const struct htally_resident *
find_resident(const struct htally_modules *modules, uintptr_t address)
{
	for (uint32_t i = 0; i < modules->resident_count; i++) {
		if (htally_span_holds(modules->residents[i].image.span, address,
				      1))
			return &modules->residents[i];
	}
	return NULL;
}

/* Size and time stand in for a build id. */
static void stamp(const struct htally_image *image, const char *path,
		  uint64_t *size, uint64_t *mtime_ns)
{
	struct stat file;

	if (htally_image_build_id(image).low || stat(path, &file))
		return;
	*size = file.st_size;
	*mtime_ns = file.st_mtim.tv_sec * UINT64_C(1000000000) +
		    file.st_mtim.tv_nsec;
}

static void describe_residents(struct htally_modules *modules,
			       const char *program)
{
	size_t used = 0;

	for (uint32_t i = 0; i < modules->resident_count; i++) {
		struct htally_resident *resident = &modules->residents[i];
		const struct htally_image *image = &resident->image;
		const char *path = *image->name ? image->name : program;
		char *real = modules->real_paths + used;
		size_t len = 0;

		/* The program's path is the kernel's already; the vDSO has none. */
		if (strchr(image->name, '/'))
			len = htally_mapped_path(image, real,
						 sizeof(modules->real_paths) -
							 used);
		if (len) {
			path = resident->real_path = real;
			used += len + 1;
		}
		stamp(image, path, &resident->file_size,
		      &resident->file_mtime_ns);
	}
}

#ifdef HAVE_FIND_OBJECT
/* Three private fields of glibc's struct link_map, in their order. */
struct loader_headers {
	const Elf64_Phdr *headers;
	uintptr_t entry;
	uint16_t count;
};

/*
 * BOLT and patchelf move a file's program headers out of its first page, and
 * only the headers themselves could say where that part is mapped. The loader
 * knows, but dlinfo() and dl_iterate_phdr() are not for a walk. So we find where
 * in its link_map it keeps those of a module that we know. 0 if nowhere.
 */
static size_t find_headers_offset(const struct htally_image *known)
{
	struct dl_find_object found;
	struct loader_headers seen;

	if (_dl_find_object((void *)(uintptr_t)list_one, &found))
		return 0;
	for (size_t at = sizeof(struct link_map);
	     at + sizeof(seen) <= LINK_MAP_SEARCHED; at += sizeof(void *)) {
		memcpy(&seen, (char *)found.dlfo_link_map + at, sizeof(seen));
		if (seen.headers == known->headers &&
		    seen.count == known->count)
			return at;
	}
	return 0;
}

static bool open_found(const struct htally_modules *modules,
		       const struct dl_find_object *found,
		       struct htally_image *image)
{
	const uintptr_t start = (uintptr_t)found->dlfo_map_start;
	struct loader_headers kept;

	image->bias = found->dlfo_link_map->l_addr;
	image->name = found->dlfo_link_map->l_name;
	if (htally_image_open(image, start))
		return true;
	if (!modules->headers_offset)
		return false;
	memcpy(&kept, (char *)found->dlfo_link_map + modules->headers_offset,
	       sizeof(kept));
	if (!kept.headers)
		return false;
	image->headers = kept.headers;
	image->count = kept.count;
	htally_image_measure(image);
	return image->span.low == start;
}
#endif

/* Returns a name that opens the program's file. */
static const char *find_paths(struct htally_modules *modules)
{
	const char *run_as = (const char *)getauxval(AT_EXECFN);

	if (getcwd(modules->folder, sizeof(modules->folder) - 1) &&
	    modules->folder[1])
		modules->folder[strlen(modules->folder)] = '/';
	/* If it was started as "ld.so PROGRAM", the kernel knows only ld.so. */
	if (!getauxval(AT_BASE) &&
	    htally_image_header(&modules->residents[0].image, PT_INTERP))
		run_as = program_invocation_name;
	else if (readlink(SELF, modules->program, PATH_MAX - 1) > 0)
		return SELF;
	if (run_as)
		memcpy(modules->program, run_as, strnlen(run_as, PATH_MAX - 1));
	return modules->program;
}

void htally_modules_init(struct htally_modules *modules,
			 struct htally_module_record *records,
			 struct htally_strings *strings)
{
	struct htally_image *first = &modules->residents[0].image;
	struct listing listing = { .modules = modules };
	const char *program;

	modules->records = records;
	modules->strings = strings;
	dl_iterate_phdr(list_one, &listing);
	modules->resident_count = listing.lasting;
	if (listing.own.headers &&
	    !find_resident(modules, listing.own.span.low))
		modules->residents[modules->resident_count++].image =
			listing.own;
	program = find_paths(modules);
	if (is_program(first)) {
		first->name = "";
		if (!htally_image_index(first).low)
			modules->bare_frames =
				htally_image_read_frames(first, program);
	}
	describe_residents(modules, program);
#ifdef HAVE_FIND_OBJECT
	modules->headers_offset = find_headers_offset(&listing.own);
#endif
}

static bool recorded(const struct htally_modules *modules,
		     const struct htally_module_record *record)
{
	const struct htally_intern *strings = &modules->strings->set;

	return record->ready &&
	       (!record->path ||
		*htally_string_text(strings->arena, strings->arena_size,
				    record->path));
}

bool htally_modules_fork_child(struct htally_modules *modules)
{
	bool withdrawn = false;

	/* Another thread may have added one between the copy and the fork. */
	for (size_t i = 0; modules->used && i < ARRAY_SIZE(modules->index);
	     i++) {
		const uint32_t number = modules->index[i] & NUMBER_MASK;

		if (number &&
		    !recorded(modules, &modules->records[number - 1])) {
			modules->index[i] = 0;
			withdrawn = true;
		}
	}
	return withdrawn;
}

bool htally_modules_find(const struct htally_modules *modules,
			 uintptr_t address, struct htally_image *image)
{
	const struct htally_resident *resident = modules->residents;

#ifdef HAVE_FIND_OBJECT
	struct dl_find_object found;

	if (!htally_span_holds(resident->image.span, address, 1)) {
		if (_dl_find_object((void *)address, &found))
			return false;
		if (open_found(modules, &found, image))
			return htally_span_holds(image->span, address, 1);
	}
#endif
	resident = find_resident(modules, address);
	if (resident)
		*image = resident->image;
	return resident;
}

bool htally_modules_have(const struct htally_modules *modules,
			 uintptr_t address)
{
#ifdef HAVE_FIND_OBJECT
	struct dl_find_object found;

	if (!_dl_find_object((void *)address, &found))
		return true;
#endif
	return find_resident(modules, address);
}

static uint64_t hash_span(uint64_t hash, struct htally_span span)
{
	return htally_hash_bytes(hash, (const void *)span.low,
				 MIN_OF(span.high - span.low, FINGERPRINT_MAX));
}

static uint64_t identity(const struct htally_image *image)
{
	const struct htally_span id = htally_image_build_id(image);
	uint64_t hash = htally_hash_bytes(image->span.low, image->name,
					  strlen(image->name));
	struct htally_span tables;

	if (id.low)
		return hash_span(hash + image->span.high, id);
	hash = htally_hash_bytes(hash, image->headers,
				 image->count * sizeof(*image->headers));
	tables = htally_image_index(image);
	/* .eh_frame lies next to its index, as a rule just after it. */
	if (!tables.low)
		return hash;
	tables.high = htally_image_segment(image, tables.low).high;
	return hash_span(hash, tables);
}

static uint32_t add_path(struct htally_modules *modules, const char *name)
{
	const char *path = *name ? name : modules->program;
	const struct htally_intern_key joined = {
		.parts = { modules->folder, path },
		.sizes = { strlen(modules->folder), strlen(path) + 1 },
	};

	/* The vDSO has a name with no slash, and no file. */
	if (*path == '/' || (*name && !strchr(name, '/')) ||
	    joined.sizes[0] + joined.sizes[1] > HTALLY_STRING_MAX)
		return htally_string_add(modules->strings, path, SIZE_MAX, 0);
	return htally_intern(&modules->strings->set, &joined);
}

static void add_real_path(struct htally_modules *modules,
			  struct htally_module_record *record,
			  const struct htally_image *image, const char *real)
{
	if (real && strcmp(real, image->name) != 0)
		record->real_path =
			htally_string_add(modules->strings, real, SIZE_MAX, 0);
}

/* Out of line, so that other walks don't have its buffer on their stack. */
static __noinline void ask_kernel(struct htally_modules *modules,
				  struct htally_module_record *record,
				  const struct htally_image *image)
{
	const int saved = errno;
	char real[REAL_PATH_SIZE];

	if (htally_mapped_path(image, real, sizeof(real))) {
		add_real_path(modules, record, image, real);
		stamp(image, real, &record->file_size, &record->file_mtime_ns);
	}
	errno = saved;
}

static __noinline uint32_t add_long_id(struct htally_modules *modules,
				       struct htally_span id)
{
	const uint8_t *bytes = (const uint8_t *)id.low;
	const size_t digits = 2 * (id.high - id.low);
	char hex[2 * LONG_ID_MAX];

	if (digits > sizeof(hex))
		return 0;
	for (size_t i = 0; i < digits; i++)
		hex[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) &
					    15];
	return htally_string_add(modules->strings, hex, digits, 0);
}

static uint32_t add(struct htally_modules *modules,
		    const struct htally_image *image)
{
	const struct htally_span id = htally_image_build_id(image);
	const struct htally_resident *resident;
	struct htally_module_record *record;
	const uint64_t most =
		htally_room_clamp(modules->room, modules->records,
				  HTALLY_MODULES_MAX * sizeof(*record)) /
		sizeof(*record);
	uint32_t i;

	if (load_relaxed(&modules->used) >= most)
		return 0;
	i = add_relaxed(&modules->used, 1);
	if (i >= most)
		return 0;
	modules->spans[i] = image->span;
	record = &modules->records[i];
	record->path = add_path(modules, image->name);
	record->start = image->span.low;
	record->end = image->span.high;
	record->bias = image->bias;
	if (id.low) {
		const size_t size =
			MIN_OF(id.high - id.low, HTALLY_BUILD_ID_MAX);

		record->build_id_size = size;
		memcpy(record->build_id, (const void *)id.low, size);
		if (size < id.high - id.low)
			record->long_id = add_long_id(modules, id);
	}
	resident = find_resident(modules, image->span.low);
	if (resident) {
		add_real_path(modules, record, image, resident->real_path);
		record->file_size = resident->file_size;
		record->file_mtime_ns = resident->file_mtime_ns;
		/*
		 * [resident] Pairs with begin(), or a walk could find no span.
		 * arm64: LDADDL.
		 */
		add_release(&modules->resident_set.words[i / 64],
			    UINT64_C(1) << i % 64);
	} else if (modules->asks_kernel) {
		ask_kernel(modules, record, image);
	}
	/*
	 * [module-ready] Pairs with the reader of the recording. Without it
	 * that could name frames from a record that is half written.
	 * arm64: STLR.
	 */
	store_release(&record->ready, 1);
	return i + 1;
}

uint32_t htally_modules_number(struct htally_modules *modules,
			       const struct htally_image *image)
{
	const uint64_t hash = identity(image);
	uint32_t own = 0;

	for (uint32_t probe = 0; probe < PROBES; probe++) {
		uint64_t *slot = &modules->index[(hash + probe) %
						 ARRAY_SIZE(modules->index)];
		/*
		 * [module-index] Pairs with the CAS below. Without it we could
		 * return a number whose span is still unset.
		 * arm64: LDAR, CASAL.
		 */
		uint64_t seen = load_acquire(slot);

		if (!seen) {
			/* The loser of a race leaves a record unused. */
			own = own ? own : add(modules, image);
			if (!own ||
			    cas_seq(slot, &seen, (hash & ~NUMBER_MASK) | own))
				return own;
		}
		if (!((seen ^ hash) & ~NUMBER_MASK))
			return seen & NUMBER_MASK;
	}
	return own;
}

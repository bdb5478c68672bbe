// SPDX-License-Identifier: MIT
#include "hosts/jvm/hotspot.h"

#include <dlfcn.h>
#include <string.h>

/* A row with no type ends it. */
struct table {
	const char *rows;
	uint64_t stride;
	uint64_t type;
};

struct hotspot_memory hotspot_memory;

static struct table fields, types;
/* Where the other parts of a row are. */
static uint64_t field_name, field_is_static, field_offset, field_address;
static uint64_t type_size;

#define AT(type, base, offset)                                                 \
	(*(type const *)(const void *)((const char *)(base) + (offset)))

static bool import(void *libjvm, const char *name, void *value, size_t size)
{
	const void *address = dlsym(libjvm, name);

	return address && memcpy(value, address, size);
}

static bool import_tables(void *libjvm)
{
	static const struct {
		const char *name;
		uint64_t *value;
	} numbers[] = {
		{ "gHotSpotVMStructEntryArrayStride", &fields.stride },
		{ "gHotSpotVMStructEntryTypeNameOffset", &fields.type },
		{ "gHotSpotVMStructEntryFieldNameOffset", &field_name },
		{ "gHotSpotVMStructEntryIsStaticOffset", &field_is_static },
		{ "gHotSpotVMStructEntryOffsetOffset", &field_offset },
		{ "gHotSpotVMStructEntryAddressOffset", &field_address },
		{ "gHotSpotVMTypeEntryArrayStride", &types.stride },
		{ "gHotSpotVMTypeEntryTypeNameOffset", &types.type },
		{ "gHotSpotVMTypeEntrySizeOffset", &type_size },
	};

	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		if (!import(libjvm, numbers[i].name, numbers[i].value,
			    sizeof(uint64_t)))
			return false;
	return import(libjvm, "gHotSpotVMStructs", &fields.rows,
		      sizeof(fields.rows)) &&
	       import(libjvm, "gHotSpotVMTypes", &types.rows,
		      sizeof(types.rows));
}

bool hotspot_open(JavaVM *vm)
{
	void *libjvm = NULL;
	Dl_info info;

	if (dladdr((void *)(*vm)->GetEnv, &info))
		libjvm = dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (!libjvm)
		return false;
	hotspot_memory.total = dlsym(libjvm, "JVM_TotalMemory");
	hotspot_memory.free = dlsym(libjvm, "JVM_FreeMemory");
	hotspot_memory.max = dlsym(libjvm, "JVM_MaxMemory");
	return hotspot_memory.total && hotspot_memory.free &&
	       hotspot_memory.max && import_tables(libjvm);
}

/* With @name, it is a field's row. */
static const char *find_row(const struct table *table, const char *type,
			    const char *name)
{
	for (const char *row = table->rows; AT(char *, row, table->type);
	     row += table->stride)
		if (!strcmp(AT(char *, row, table->type), type) &&
		    (!name || !strcmp(AT(char *, row, field_name), name)))
			return row;
	return NULL;
}

const void *hotspot_field(const void *object, const char *type,
			  const char *name)
{
	const char *row = find_row(&fields, type, name);

	if (row && AT(int32_t, row, field_is_static))
		return AT(void *, row, field_address);
	if (!row || !object)
		return NULL;
	return (const char *)object + AT(uint64_t, row, field_offset);
}

const void *hotspot_follow(const void *object, const char *type,
			   const char *name)
{
	const void *const *field = hotspot_field(object, type, name);

	return field ? *field : NULL;
}

bool hotspot_flag(const char *name)
{
	const char *flags = hotspot_follow(NULL, "JVMFlag", "flags");
	const size_t *count = hotspot_field(NULL, "JVMFlag", "numFlags");
	const char *first = hotspot_field(flags, "JVMFlag", "_name");
	const char *type = find_row(&types, "JVMFlag", NULL);

	for (size_t i = 0; first && count && type && i < *count; i++) {
		const size_t at = i * AT(uint64_t, type, type_size);
		const char *own = AT(char *, first, at);
		const bool *value;

		if (!own || strcmp(own, name) != 0)
			continue;
		value = hotspot_follow(flags + at, "JVMFlag", "_addr");
		return value && *value;
	}
	return false;
}

int hotspot_version(void)
{
	const int *major =
		hotspot_field(NULL, "Abstract_VM_Version", "_vm_major_version");

	return major ? *major : 0;
}

/* The JVM's own counters are all there before it runs any Java code. */
const void *hotspot_counter(const char *name)
{
	const char *head = hotspot_follow(NULL, "PerfMemory", "_prologue");
	const char *const type = "PerfDataEntry";
	const int32_t *first =
		hotspot_field(head, "PerfDataPrologue", "entry_offset");
	const int32_t *count =
		hotspot_field(head, "PerfDataPrologue", "num_entries");
	const char *entry = first && count ? head + *first : NULL;
	const char *length = hotspot_field(entry, type, "entry_length");
	const char *text = hotspot_field(entry, type, "name_offset");
	const char *data = hotspot_field(entry, type, "data_offset");
	size_t at = 0;

	if (!entry || !length || !text || !data)
		return NULL;
	for (int32_t i = 0; i < *count && AT(int32_t, length, at) > 0; i++) {
		if (!strcmp(entry + at + AT(int32_t, text, at), name))
			return entry + at + AT(int32_t, data, at);
		at += (size_t)AT(int32_t, length, at);
	}
	return NULL;
}

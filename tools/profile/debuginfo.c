// SPDX-License-Identifier: MIT
/*
 * Only libdw's plain calls are used. libdwfl would ask debuginfod servers, and
 * finds units through .debug_aranges, which clang leaves out. So units are
 * indexed here by their own ranges, and a unit's functions on first use.
 */
#include "tools/profile/debuginfo.h"

#include <dwarf.h>
#include <string.h>
#include <unistd.h>

#include "tools/profile/demangle.h"
#include "tools/profile/qualify.h"
#include "tools/util/cli.h"

/* Bounds the recursion on corrupt input. */
#define NESTING_MAX 512

struct unit {
	Dwarf_Die die;	 /* has the lines */
	Dwarf_Die split; /* has the functions: the same, or in a .dwo file */
	bool split_missing;
	bool indexed;
	Dwarf_Die *functions;
	size_t function_count;
	struct spans spans;
	/* Below this, the lines of code that the linker dropped mix with ours. */
	uint64_t dropped_end;
};

struct debuginfo {
	Dwarf *dwarf;
	Dwarf *shared;
	const struct object *object;
	struct map names; /* for qualified_name() */
	char *problem;
	struct unit *units;
	size_t unit_count;
	struct spans spans;
};

/* Dropped code keeps its DWARF, at about address 0, and may overlap real code. */
static void add_ranges(const struct debuginfo *info, struct unit *unit,
		       Dwarf_Die *die, struct spans *spans, size_t index)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		if (spans_find(&info->object->code, start))
			spans_add(spans, start, end, index);
		else if (!start)
			unit->dropped_end = MAX_OF(unit->dropped_end, end);
	}
}

static void index_units(struct debuginfo *info)
{
	struct unit unit = { 0 };
	Dwarf_CU *cu = NULL;
	uint8_t type;

	while (!dwarf_get_units(info->dwarf, cu, &cu, NULL, &type, &unit.die,
				&unit.split)) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit.split_missing = type == DW_UT_skeleton && !unit.split.addr;
		if (type == DW_UT_compile || !unit.split.addr)
			unit.split = unit.die;
		info->units = cli_grow(info->units, info->unit_count,
				       sizeof(*info->units));
		info->units[info->unit_count] = unit;
		add_ranges(info, &info->units[info->unit_count], &unit.die,
			   &info->spans, info->unit_count);
		info->unit_count++;
	}
	spans_sort(&info->spans);
}

static Dwarf *begin(const struct object *object)
{
	return object->elf ? dwarf_begin_elf(object->elf, DWARF_C_READ, NULL) :
			     NULL;
}

struct debuginfo *debuginfo_open(const struct object *object,
				 const struct object *shared)
{
	struct debuginfo *info = cli_resize(NULL, 1, sizeof(*info));

	*info = (struct debuginfo){ .object = object, .shared = begin(shared) };
	if (info->shared || !shared->elf)
		info->dwarf = begin(object);
	if (!info->dwarf) {
		info->problem = cli_format(
			"has DWARF%s that libdw can't read (%s)",
			shared->elf && !info->shared ? " in dwz's shared file" :
						       "",
			dwarf_errmsg(-1));
		return info;
	}
	if (info->shared)
		dwarf_setalt(info->dwarf, info->shared);
	index_units(info);
	return info;
}

const char *debuginfo_problem(const struct debuginfo *info)
{
	return info->problem;
}

void debuginfo_close(struct debuginfo *info)
{
	if (!info)
		return;
	for (size_t i = 0; i < info->unit_count; i++) {
		free(info->units[i].functions);
		spans_free(&info->units[i].spans);
	}
	free(info->units);
	spans_free(&info->spans);
	map_free(&info->names);
	dwarf_end(info->dwarf);
	dwarf_end(info->shared);
	free(info->problem);
	free(info);
}

static void add_function(const struct debuginfo *info, struct unit *unit,
			 Dwarf_Die *die)
{
	const size_t before = unit->spans.count;

	add_ranges(info, unit, die, &unit->spans, unit->function_count);
	if (unit->spans.count == before)
		return;
	unit->functions = cli_grow(unit->functions, unit->function_count,
				   sizeof(*unit->functions));
	unit->functions[unit->function_count++] = *die;
}

/* Functions nest in namespaces, classes and other functions. */
static void index_functions(const struct debuginfo *info, struct unit *unit,
			    Dwarf_Die *parent, unsigned int nesting)
{
	Dwarf_Die die;

	if (nesting > NESTING_MAX || dwarf_child(parent, &die))
		return;
	do {
		const int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_function(info, unit, &die);
		if (tag != DW_TAG_inlined_subroutine)
			index_functions(info, unit, &die, nesting + 1);
	} while (!dwarf_siblingof(&die, &die));
}

/* Finds the call that was inlined into @parent at @address. */
static bool find_inlined(Dwarf_Die *parent, uint64_t address, Dwarf_Die *found,
			 unsigned int nesting)
{
	Dwarf_Die die;

	if (nesting > NESTING_MAX || dwarf_child(parent, &die))
		return false;
	do {
		const int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine &&
		    dwarf_haspc(&die, address) > 0) {
			*found = die;
			return true;
		}
		/* A block need not have ranges of its own. */
		if ((tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
		     tag == DW_TAG_catch_block) &&
		    find_inlined(&die, address, found, nesting + 1))
			return true;
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *value)
{
	Dwarf_Attribute attribute;

	return !dwarf_formudata(dwarf_attr(die, name, &attribute), value);
}

static void name_scope(struct debuginfo *info, struct debuginfo_scope *scope,
		       Dwarf_Die *die)
{
	scope->name = die_string(die, DW_AT_name);
	scope->linkage_name = die_linkage_name(die);
	if (!symbol_is_mangled(scope->linkage_name))
		scope->qualified = qualified_name(&info->names, die);
}

/* A caller's place is that of the call, which the inlined callee records. */
static void place_call(struct debuginfo_scope *caller, struct unit *unit,
		       Dwarf_Die *callee)
{
	Dwarf_Files *files;
	Dwarf_Word value;

	if (number_of(callee, DW_AT_call_file, &value) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		caller->file = dwarf_filesrc(files, value, NULL, NULL);
	if (number_of(callee, DW_AT_call_line, &value))
		caller->line = (uint32_t)value;
}

static void place_address(struct debuginfo_scope *scope, struct unit *unit,
			  uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	int number;

	if (!line || address < unit->dropped_end || dwarf_lineno(line, &number))
		return;
	scope->file = dwarf_linesrc(line, NULL, NULL);
	scope->line = (uint32_t)number;
}

/* libdw looks for FILE.dwp from version 0.191. */
static char *explain_split(const struct debuginfo *info, struct unit *unit)
{
	const char *name = die_string(&unit->die, DW_AT_dwo_name);
	char *package = cli_format("%s.dwp", info->object->path), *text;

	if (!name)
		name = die_string(&unit->die, DW_AT_GNU_dwo_name);
	if (!access(package, F_OK))
		text = cli_format(
			"has split DWARF in %s, which libdw did not read (.dwp needs elfutils 0.191), so inlined functions are not shown; keep the .dwo files",
			basename(package));
	else
		text = cli_format(
			"has split DWARF in %s or a .dwp, which is missing or can't be read, so inlined functions are not shown",
			name ? name : "a .dwo");
	free(package);
	return text;
}

size_t debuginfo_find(struct debuginfo *info, uint64_t address,
		      struct debuginfo_scope scopes[DEBUGINFO_SCOPES])
{
	const struct span *span = spans_find(&info->spans, address);
	struct debuginfo_scope blank = { 0 };
	struct unit *unit;
	size_t last = 0;

	if (!span)
		return 0;
	unit = &info->units[span->value];
	if (unit->split_missing && !info->problem)
		info->problem = explain_split(info, unit);
	if (!unit->indexed) {
		index_functions(info, unit, &unit->split, 0);
		spans_sort(&unit->spans);
		unit->indexed = true;
	}
	blank.folder = die_string(&unit->die, DW_AT_comp_dir);
	scopes[0] = blank;
	span = spans_find(&unit->spans, address);
	if (span) {
		Dwarf_Die die = unit->functions[span->value];

		name_scope(info, &scopes[0], &die);
		while (find_inlined(&die, address, &die, 0)) {
			place_call(&scopes[last], unit, &die);
			if (last == DEBUGINFO_SCOPES - 1)
				return DEBUGINFO_SCOPES;
			scopes[++last] = blank;
			name_scope(info, &scopes[last], &die);
		}
	}
	place_address(&scopes[last], unit, address);
	return last + 1;
}

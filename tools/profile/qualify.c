// SPDX-License-Identifier: MIT
#include "tools/profile/qualify.h"

#include <dwarf.h>

#include "tools/profile/demangle.h"
#include "tools/util/cli.h"

/* Bounds the recursion, and chains of references, on corrupt input. */
#define NESTING_MAX 32

/* libdw 0.188 would look in the wrong file for DWARF 5's shared entries. */
static bool follow(Dwarf_Attribute *link, Dwarf_Die *die)
{
	uint64_t wide;
	uint32_t narrow;

	if (link->form == DW_FORM_ref_sup4) {
		memcpy(&narrow, link->valp, sizeof(narrow));
		wide = narrow;
	} else if (link->form == DW_FORM_ref_sup8) {
		memcpy(&wide, link->valp, sizeof(wide));
	} else {
		return dwarf_formref_die(link, die);
	}
	return dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(link->cu)), wide,
			    die);
}

/* Moves from an instance to its definition, or from that to its declaration. */
static bool to_origin(Dwarf_Die *die)
{
	Dwarf_Attribute link;
	Dwarf_Die origin;

	if ((!dwarf_attr(die, DW_AT_abstract_origin, &link) &&
	     !dwarf_attr(die, DW_AT_specification, &link)) ||
	    !follow(&link, &origin))
		return false;
	*die = origin;
	return true;
}

const char *die_string(Dwarf_Die *die, unsigned int attribute)
{
	Dwarf_Attribute found;
	Dwarf_Die at = *die;

	for (int i = 0; !dwarf_attr(&at, attribute, &found); i++)
		if (i == NESTING_MAX || !to_origin(&at))
			return NULL;
	return dwarf_formstring(&found);
}

const char *die_linkage_name(Dwarf_Die *die)
{
	const char *name = die_string(die, DW_AT_linkage_name);

	return name ? name : die_string(die, DW_AT_MIPS_linkage_name);
}

/* Only a declaration lies within its scopes. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (int i = 0; i < NESTING_MAX && to_origin(&die); i++)
		;
	return die;
}

/*
 * The scope around @die, passing over blocks; false if that is its unit.
 * dwarf_getscopes_die() would visit the whole unit. Entries lie in the order of
 * a walk, so we need only enter the last child that starts before ours.
 */
static bool find_scope(Dwarf_Die *die, Dwarf_Die *scope)
{
	const Dwarf_Off wanted = dwarf_dieoffset(die);
	Dwarf_Die at, next;
	bool found = false;

	if (!dwarf_diecu(die, &at, NULL, NULL))
		return false;
	while (!dwarf_child(&at, &next) && dwarf_dieoffset(&next) <= wanted) {
		do
			at = next;
		while (!dwarf_siblingof(&at, &next) &&
		       dwarf_dieoffset(&next) <= wanted);
		if (dwarf_dieoffset(&at) == wanted)
			return found;
		if (dwarf_tag(&at) != DW_TAG_lexical_block) {
			*scope = at;
			found = true;
		}
	}
	return false;
}

static bool has_call_operator(Dwarf_Die *type)
{
	Dwarf_Die member;

	for (int end = dwarf_child(type, &member); !end;
	     end = dwarf_siblingof(&member, &member)) {
		const char *name = dwarf_diename(&member);

		if (name && !strncmp(name, "operator()", strlen("operator()")))
			return true;
	}
	return false;
}

/* Its class has no name or, from an older gcc, one like "<lambda(int)>". */
static bool is_lambda(Dwarf_Die *die)
{
	const int tag = dwarf_tag(die);
	const char *name = dwarf_diename(die);

	return (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
	       (!name || *name == '<') && has_call_operator(die);
}

static bool written_before(Dwarf_Die *a, Dwarf_Die *b)
{
	int lines[2] = { 0 }, columns[2] = { 0 };

	dwarf_decl_line(a, &lines[0]);
	dwarf_decl_line(b, &lines[1]);
	dwarf_decl_column(a, &columns[0]);
	dwarf_decl_column(b, &columns[1]);
	if (lines[0] != lines[1])
		return lines[0] < lines[1];
	if (columns[0] != columns[1])
		return columns[0] < columns[1];
	return dwarf_dieoffset(a) < dwarf_dieoffset(b);
}

static unsigned int lambdas_before(Dwarf_Die *lambda, Dwarf_Die *scope,
				   unsigned int nesting)
{
	unsigned int count = 0;
	Dwarf_Die die;

	for (int end = dwarf_child(scope, &die); !end && nesting < NESTING_MAX;
	     end = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) == DW_TAG_lexical_block)
			count += lambdas_before(lambda, &die, nesting + 1);
		else
			count +=
				is_lambda(&die) && written_before(&die, lambda);
	}
	return count;
}

/*
 * A number stays the same as the code moves, so two builds compare. But other
 * files add lambdas to a namespace too, so there it takes the place.
 */
static char *name_lambda(Dwarf_Die *lambda, Dwarf_Die *scope)
{
	const char *file;
	Dwarf_Die unit;
	int line = 0;

	if (scope && dwarf_tag(scope) != DW_TAG_namespace)
		return cli_format("{lambda#%u}",
				  1 + lambdas_before(lambda, scope, 0));
	/* Not by dwarf_decl_file(), which aborts in a split unit in libdw 0.188. */
	file = dwarf_diecu(lambda, &unit, NULL, NULL) ? dwarf_diename(&unit) :
							NULL;
	dwarf_decl_line(lambda, &line);
	return cli_format("{lambda at line %d, in %s}", line,
			  file ? basename(file) : "a shared unit");
}

/* @scope may be NULL. */
static char *own_name(Dwarf_Die *die, Dwarf_Die *scope)
{
	const char *name = die_string(die, DW_AT_name);

	if (is_lambda(die))
		return name_lambda(die, scope);
	if (name)
		return cli_format("%s", name);
	return cli_format("%s", dwarf_tag(die) == DW_TAG_namespace ?
					"(anonymous namespace)" :
					"{unnamed type}");
}

static const char *name_of(struct map *known, Dwarf_Die *instance,
			   unsigned int nesting)
{
	Dwarf_Die die = declaration_of(*instance), scope;
	const char *linked = die_linkage_name(instance);
	const char *kept = map_get(known, MAP_KEY(die.addr));
	char *name;

	if (kept)
		return kept;
	if (dwarf_tag(&die) == DW_TAG_subprogram && symbol_is_mangled(linked)) {
		name = symbol_demangle(linked);
	} else if (nesting < NESTING_MAX && find_scope(&die, &scope)) {
		char *own = own_name(&die, &scope);

		name = cli_format(
			"%s%s::%s", name_of(known, &scope, nesting + 1),
			dwarf_tag(&scope) == DW_TAG_subprogram ? "()" : "",
			own);
		free(own);
	} else {
		name = own_name(&die, NULL);
	}
	/* In a corrupt file, a scope can lie within itself. */
	kept = map_get(known, MAP_KEY(die.addr));
	if (!kept)
		kept = memcpy(
			map_add(known, MAP_KEY(die.addr), strlen(name) + 1),
			name, strlen(name) + 1);
	free(name);
	return kept;
}

/* C has no scopes worth the search. */
static bool is_c(Dwarf_Die *function)
{
	Dwarf_Die die = declaration_of(*function), unit;
	const int language =
		dwarf_srclang(dwarf_diecu(&die, &unit, NULL, NULL));

	return language == DW_LANG_C || language == DW_LANG_C89 ||
	       language == DW_LANG_C99 || language == DW_LANG_C11;
}

const char *qualified_name(struct map *known, Dwarf_Die *function)
{
	const char *name = die_string(function, DW_AT_name);

	return !name || is_c(function) ? name : name_of(known, function, 0);
}

// SPDX-License-Identifier: MIT
/*
 * The malloc host sees a runtime only from outside. So the summary ends with the
 * command that looks inside. Each test here mirrors its host's applies().
 */
#include <heaptally/profile.h>
#include <string.h>
#include <unistd.h>

#include "tools/jit/names.h"
#include "tools/run/linked.h"
#include "tools/run/run.h"
#include "tools/util/human.h"

#define PYTHON_FIRST 11
#define PYTHON_LAST 14
/* Of a run's distinct programs, so many are looked at. */
#define PROGRAMS_MAX 64

#define MAP_FLAG "--perf-basic-prof"
#define STACK_FLAG "--interpreted-frames-native-stack"

/* A bit for each minor version that the host is built for. */
static const uint32_t built_pythons =
#ifdef RUN_PYTHON11
	1u << 11 |
#endif
#ifdef RUN_PYTHON12
	1u << 12 |
#endif
#ifdef RUN_PYTHON13
	1u << 13 |
#endif
#ifdef RUN_PYTHON14
	1u << 14 |
#endif
	0;

/* A recorded program. */
struct subject {
	const struct run *run;
	const struct target *target;
	struct linked linked;
	char name[128];
};

struct runtime {
	const char *host;
	const char *title;
	const char *gain;
	/* Whether it is there, in a form that the host can look inside. */
	bool (*is_in)(const struct linked *linked);
	/* If the host is built but not for this copy, says so. It is optional. */
	bool (*note_unbuilt)(const struct subject *subject);
};

static bool has_jvm(const struct linked *linked)
{
	return linked_find(linked, "JLI_Launch") ||
	       linked_find(linked, "JNI_CreateJavaVM");
}

/* 0 unless it is a Python 3 that has the GIL, and objects of the usual form. */
static uint32_t python_minor(const struct linked *linked)
{
	const struct object *copy = linked_find(linked, "Py_Initialize");
	const uint64_t version = copy ? linked_constant(copy, "Py_Version") : 0;

	if (version >> 24 != 3 || linked_exports(copy, "_Py_DecRefShared") ||
	    linked_exports(copy, "PyModule_Create2TraceRefs"))
		return 0;
	return version >> 16 & 0xff;
}

static bool has_python(const struct linked *linked)
{
	const uint32_t minor = python_minor(linked);

	return minor >= PYTHON_FIRST && minor <= PYTHON_LAST;
}

static bool note_unbuilt_python(const struct subject *subject)
{
	const uint32_t minor = python_minor(&subject->linked);

	if (built_pythons >> minor & 1)
		return false;
	cli_note(
		"found CPython 3.%u in %s, but the python host was not built for it; to look inside, install that version's headers and configure heaptally again, with its interpreter in PYTHONS",
		minor, subject->name);
	return true;
}

static bool has_lua(const struct linked *linked)
{
	const struct object *copy = linked_find(linked, "lua_gettop");

	return copy && linked_exports(copy, "lua_newuserdatauv") &&
	       linked_exports(copy, "lua_setcstacklimit") &&
	       linked_exports(copy, "lua_newstate");
}

/* One that is linked into the program comes before the preload. */
static bool has_libgc(const struct linked *linked)
{
	const struct object *copy = linked_find(linked, "GC_get_heap_size");

	return copy && copy != linked->objects;
}

static const struct runtime runtimes[] = {
	{ "jvm", "a JVM", "the Java heap, with Java's stacks", has_jvm, NULL },
	{ "python", "CPython", "Python's objects, with the script's stacks",
	  has_python, note_unbuilt_python },
	{ "lua", "Lua", "Lua's heap, with the script's stacks", has_lua, NULL },
	{ "boehm", "libgc", "the collector's heap", has_libgc, NULL },
};

/* The bit of @said after those of the runtimes. */
#define SAID_NODE (1u << ARRAY_SIZE(runtimes))

/* Not by cli_note(), which would cut a long command, and escape it again. */
static void put_command(const struct run *run, const char *host,
			const char *flags)
{
	fprintf(stderr, "heaptally run%s%s%s -- ", host ? " --host=" : "",
		host ?: "", run->children ? " --children" : "");
	run_put_word(stderr, *run->argv);
	fputs(flags, stderr);
	for (char *const *word = run->argv + 1; *word; word++) {
		fputc(' ', stderr);
		run_put_word(stderr, *word);
	}
	fputc('\n', stderr);
}

static void hint_host(const struct subject *subject,
		      const struct runtime *runtime)
{
	const struct run_host *host = run_host_named(runtime->host);

	if (!run_is_built(host)) {
		cli_note(
			"found %s in %s, but the %s host was not built; to look inside, install %s (Debian's name) and configure heaptally again",
			runtime->title, subject->name, host->name,
			host->package);
	} else if (!runtime->note_unbuilt || !runtime->note_unbuilt(subject)) {
		fprintf(stderr, "heaptally: found %s in %s; to see %s: ",
			runtime->title, subject->name, runtime->gain);
		put_command(subject->run, host->name, "");
	}
}

static const char *node_options(void)
{
	return launch_getenv(environ, "NODE_OPTIONS") ?: "";
}

static bool has_flag(const struct run *run, const char *flag)
{
	const char *at = node_options();

	for (char *const *word = run->argv; *word; word++)
		if (!strcmp(*word, flag))
			return true;
	while ((at = strstr(at, flag))) {
		at += strlen(flag);
		if (!*at || *at == ' ')
			return true;
	}
	return false;
}

/* Whether the command is that program, and no script or wrapper. */
static bool is_command(const struct subject *subject)
{
	char buf[HTALLY_PATH_SIZE];
	const char *path = launch_which(*subject->run->argv, buf, sizeof(buf));
	char *real = path ? realpath(path, NULL) : NULL;
	const bool same =
		real && !strcmp(real, target_host(subject->target)->program);

	free(real);
	return same;
}

/* @flags has a space before each. */
static void hint_node_flags(const struct subject *subject, const char *flags)
{
	const char *before = node_options();
	char *all;

	fputs("heaptally: to have Node.js name the script's functions: ",
	      stderr);
	if (is_command(subject) && !subject->run->children) {
		put_command(subject->run, NULL, flags);
		return;
	}
	all = cli_format("%s%s", before, flags + !*before);
	fputs("NODE_OPTIONS=", stderr);
	run_put_word(stderr, all);
	fputc(' ', stderr);
	put_command(subject->run, NULL, "");
	free(all);
}

static void hint_node(const struct subject *subject)
{
	const struct run *run = subject->run;
	struct jit_names names = { 0 };
	char *flags;

	jit_names_update(&names, subject->target->recording, 0);
	flags = cli_format(
		"%s%s",
		names.mapped || has_flag(run, MAP_FLAG) ? "" : " " MAP_FLAG,
		(names.mapped && !names.lacks_interpreted) ||
				has_flag(run, STACK_FLAG) ?
			"" :
			" " STACK_FLAG);
	if (names.claims.optimized && !has_flag(run, "--no-turbo-inlining"))
		cli_note(
			"an optimized function is blamed for those that V8 inlined into it, unless node has --no-turbo-inlining");
	if (*flags)
		hint_node_flags(subject, flags);
	free(flags);
	jit_names_free(&names);
}

/* @said has a bit for each runtime that has had its hint. */
static void hint_program(const struct run *run, const struct target *target,
			 uint32_t *said)
{
	struct subject subject = { .run = run, .target = target };

	human_name(subject.name, sizeof(subject.name),
		   basename(target_host(target)->program));
	linked_open(&subject.linked, target->recording);
	for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++) {
		if (*said >> i & 1 || !runtimes[i].is_in(&subject.linked))
			continue;
		*said |= 1u << i;
		hint_host(&subject, &runtimes[i]);
	}
	if (!(*said & SAID_NODE) &&
	    linked_find(&subject.linked, "node_module_register")) {
		*said |= SAID_NODE;
		hint_node(&subject);
	}
	linked_close(&subject.linked);
}

static void hint_tree(const struct run *run)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct map programs = { 0 };
	struct targets tree;
	uint32_t said = 0;

	run_find_tree(run, &tree);
	for (size_t i = 0; i < tree.count && programs.count < PROGRAMS_MAX;
	     i++) {
		struct target *target = &tree.items[i];
		const char *program = target_host(target)->program;

		if (map_find(&programs, program, strlen(program)))
			continue;
		map_number(&programs, program, strlen(program));
		if (!target_load(target, HTALLY_LOAD_PROFILE, &error))
			hint_program(run, target, &said);
		target_close(target);
	}
	map_free(&programs);
	targets_free(&tree);
}

void run_hint(const struct run *run, const struct target *root)
{
	uint32_t said = 0;

	if (run->children)
		hint_tree(run);
	else
		hint_program(run, root, &said);
}

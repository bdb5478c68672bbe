// SPDX-License-Identifier: MIT
/*
 * start PRELOAD FOLDER: what we add to a program's start. FOLDER, which should
 * be where recordings go, holds the shared libraries 1.so to 500.so.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress/bench/bench.h"
#include "stress/bench/overhead/clock.h"

#define ROUNDS 41

static char recording[HTALLY_PATH_SIZE];

static double ms_since(uint64_t start)
{
	return (double)(wall_ns() - start) / 1e6;
}

static double time_new(const char *options)
{
	const uint64_t start = wall_ns();
	struct htally *tally = bench_instance("%s", options);
	const double ms = ms_since(start);

	htally_destroy(tally);
	return ms;
}

/* The same space as the recording has, with nothing of ours. */
static double time_reserve(void)
{
	struct stat info;
	uint64_t start;
	double ms;
	int fd;

	if (stat(recording, &info) || unlink(recording))
		bench_die("there is no recording");
	fd = open(recording, O_RDWR | O_CREAT | O_EXCL, 0600);
	start = wall_ns();
	if (posix_fallocate(fd, 0, info.st_size))
		bench_die("can't reserve a file");
	ms = ms_since(start);
	close(fd);
	unlink(recording);
	return ms;
}

/* From the spawn to the end of this program, which does nothing. */
static double time_process(const char *preload, int libraries)
{
	static char list[HTALLY_PATH_SIZE + 8000],
		record[HTALLY_PATH_SIZE + 32];
	static char self[] = "/proc/self/exe";
	char *const argv[] = { self, NULL }, *const envp[] = { list, record,
							       NULL };
	int length = snprintf(list, HTALLY_PATH_SIZE, "LD_PRELOAD=%s", preload);
	uint64_t start;
	int status;
	pid_t pid;

	for (int i = 1; i <= libraries; i++)
		length += sprintf(list + length, " ./%d.so", i);
	snprintf(record, sizeof(record), "HEAPTALLY_RUN_RECORD=%s", recording);
	start = wall_ns();
	if (posix_spawn(&pid, self, NULL, NULL, argv, envp) ||
	    waitpid(pid, &status, 0) != pid || status)
		bench_die("the child failed");
	return ms_since(start);
}

static void report(const char *what, int libraries, const double *ms,
		   const char *target)
{
	char name[80];

	snprintf(name, sizeof(name), "%s, %d libraries", what, libraries);
	bench_report(name, bench_figure_of(ms, ROUNDS), "ms", target, "%s", "");
}

static void measure_preload(const char *preload, int libraries)
{
	double added[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		added[round] = time_process(preload, libraries);
		unlink(recording);
		added[round] -= time_process("", libraries);
	}
	report("preload", libraries, added, "<= 2");
}

static void measure_new(int libraries)
{
	double plain[ROUNDS], recorded[ROUNDS], reserve[ROUNDS];
	char path[32];

	for (int i = 1; i <= libraries; i++) {
		snprintf(path, sizeof(path), "./%d.so", i);
		if (!dlopen(path, RTLD_NOW))
			bench_die("can't load %s", path);
	}
	for (int round = 0; round < ROUNDS; round++) {
		plain[round] = time_new("");
		recorded[round] = time_new("sample-bytes=on,record=r.htr");
		reserve[round] = time_reserve();
		recorded[round] -= reserve[round];
	}
	report("htally_new", libraries, plain, "<= 2");
	report("recording, less reserving", libraries, recorded, "<= 2");
	if (!libraries)
		bench_report("reserving a recording with a profile",
			     bench_figure_of(reserve, ROUNDS), "ms", "", "%s",
			     "");
}

static void measure_types(int count)
{
	static char names[50000][32];
	double ns[ROUNDS];
	char name[64];

	for (int i = 0; i < count; i++)
		snprintf(names[i], sizeof(*names), "org.example.model.Type%d",
			 i);
	for (int round = 0; round < ROUNDS; round++) {
		struct htally *tally = bench_instance("sample-bytes=on");
		const uint64_t start = wall_ns();

		for (int i = 0; i < count; i++)
			if (!htally_type(tally, names[i]))
				bench_die("no room for type %d", i);
		ns[round] = (double)(wall_ns() - start) / count;
		htally_destroy(tally);
	}
	snprintf(name, sizeof(name), "one of %d type names", count);
	bench_report(name, bench_figure_of(ns, ROUNDS), "ns", "", "%s", "");
}

int main(int argc, char **argv)
{
	static const int libraries[] = { 0, 50, 500 };

	if (argc == 1)
		return 0;
	if (argc != 3 || chdir(argv[2]))
		bench_die("usage: start PRELOAD FOLDER");
	snprintf(recording, sizeof(recording), "%s/r.htr", argv[2]);
	for (size_t i = 0; i < BENCH_LEN(libraries); i++)
		measure_preload(argv[1], libraries[i]);
	for (size_t i = 0; i < BENCH_LEN(libraries); i++)
		measure_new(libraries[i]);
	measure_types(5000);
	measure_types(50000);
	return 0;
}

// SPDX-License-Identifier: MIT
/* heaptally pack: recordings and their names, in one small file. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tools/pack/format.h"
#include "tools/pack/member.h"
#include "tools/pack/naming.h"
#include "tools/pack/writer.h"
#include "tools/tree/tree.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"
#include "tools/util/output.h"

struct job {
	struct pack_writer writer;
	struct naming naming;
	size_t running; /* members whose host was */
	const struct htally_error *error;
};

static int copy_file(const struct target *target, struct copy *copy,
		     const struct htally_error *error)
{
	int fd = target->fd, ret;

	if (fd < 0)
		fd = open(target->path,
			  O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return htally_fail_errno(error, -errno, "can't open it again");
	ret = copy_take(copy, fd, error);
	if (fd != target->fd)
		close(fd);
	return ret;
}

/* The names are those of the copy: a live host has more stacks by now. */
static int take(const struct target *target, struct copy *copy,
		struct htally_recording **recording,
		const struct htally_error *error)
{
	if (!target->pack)
		return copy_file(target, copy, error) ?:
			       copy_load(copy, HTALLY_LOAD_ALL, recording,
					 error);
	return pack_member_copy(target->pack, target->member, copy, error) ?:
		       pack_member_load(target->pack, target->member,
					HTALLY_LOAD_ALL, recording, error);
}

static int add(struct job *job, const struct target *target)
{
	struct bytes modules = { 0 }, block = { 0 };
	struct htally_recording *recording = NULL;
	struct copy copy = { 0 };
	const int ret = take(target, &copy, &recording, job->error);

	if (!ret) {
		/* The copy has no file, and a perf map is looked for beside one. */
		recording->file = target->recording->file;
		recording->file.path = cli_format("%s", target->path);
		naming_add(&job->naming, recording, target->pid, &modules);
		pack_member_encode(&block, &copy, &modules);
		pack_writer_add(
			&job->writer, &block,
			(struct pack_member){ .size = copy.size,
					      .pid = recording->host.pid },
			pack_member_contents(recording));
		job->running += copy.was_live;
	}
	htally_recording_close(recording);
	copy_free(&copy);
	free(modules.data);
	free(block.data);
	if (ret == -ENOENT && target_note_vanished(target))
		return 0;
	return ret ? cli_fail("%s: %s", target->path, job->error->text) : 0;
}

/* Nothing is put in place that a reader would refuse. */
static int finish(struct job *job)
{
	struct pack_names *names = NULL;
	struct bytes block = { 0 };
	int ret;

	if (!job->writer.pack.count)
		return cli_fail("no recording is left to pack");
	naming_encode(&job->naming, &block);
	pack_writer_finish(&job->writer, &block);
	ret = pack_names_parse(block, job->writer.size, &names, job->error) ?:
		      pack_check_limits(&job->writer.pack, job->writer.size,
					job->error);
	pack_names_free(names);
	if (ret && !job->writer.error)
		return cli_fail("can't pack that: %s", job->error->text);
	return 0;
}

static void say_done(const struct job *job, const char *name)
{
	const size_t count = job->writer.pack.count;
	char running[64] = "";

	if (job->running && count == 1)
		strcpy(running, " of a running host");
	else if (job->running)
		snprintf(running, sizeof(running), " (%zu of running hosts)",
			 job->running);
	cli_note("packed %zu recording%s%s into %s: %s", count,
		 count == 1 ? "" : "s", running, name,
		 human_size((double)job->writer.size).text);
}

static int write_pack(const struct targets *set, struct output *out)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct job job = { .naming.symbols = symbols_new(), .error = &error };
	int status = 0;

	pack_writer_start(&job.writer, out->fd, set->count);
	for (size_t i = 0; !status && !job.writer.error && i < set->count; i++)
		status = add(&job, &set->items[i]);
	if (!status && !job.writer.error)
		status = finish(&job);
	if (status)
		output_discard(out);
	else
		status = output_close(out, job.writer.error);
	if (!status) {
		symbols_warn(job.naming.symbols);
		say_done(&job, out->name);
	}
	pack_writer_free(&job.writer);
	naming_free(&job.naming);
	symbols_free(job.naming.symbols);
	return status;
}

static int pack_all(const struct targets *set, const char *path)
{
	struct output out;

	/* Its reader could not tell that a part of the tree is missing. */
	if (set->failures)
		return cli_fail(
			"nothing is packed, since %zu of the files can't be read; name the others",
			set->failures);
	if (set->count > PACK_MEMBERS_MAX)
		return cli_fail("%zu recordings are over a pack's limit of %u",
				set->count, PACK_MEMBERS_MAX);
	if (output_open(&out, path, OUTPUT_PACK))
		return EXIT_FAILURE;
	if (!isatty(out.fd))
		return write_pack(set, &out);
	output_discard(&out);
	return cli_fail("a pack is binary; use -o FILE or a pipe");
}

static int run(int argc, char **argv)
{
	const char *path = NULL;
	struct tree tree;
	char **words;
	int status;

	while (cli_option(argc, argv) == 'o')
		path = optarg;
	words = cli_operands(argc, argv, 1, argc);
	if (!path)
		cli_usage("missing -o FILE");
	if (tree_open(&tree, words, (size_t)(argv + argc - words)))
		return EXIT_FAILURE;
	status = pack_all(&tree.set, path);
	return tree_close(&tree) | status;
}

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	CLI_OPTIONS_END,
};

const struct command pack_command = {
	.name = "pack",
	.summary = "put recordings and their names in one small file, to send",
	.synopsis = "TARGET... -o FILE",
	.help = "Put recordings in one compressed file, with the names of their functions.\n"
		"Every command reads it as a TARGET, also on a machine without the binaries;\n"
		"FILE:PID is one recording in it, and - is a pack on standard input.\n"
		"A running host is copied as it is now.\n"
		"A pack holds what recordings do, such as paths and labels, and is private.\n" TREE_HELP
		"\n"
		"  -o, --output=FILE      write to FILE, or with - to standard output\n",
	.short_options = "o:",
	.options = options,
	.run = run,
};

// SPDX-License-Identifier: MIT
#include "tools/target/side.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/pack/pipe.h"
#include "tools/target/names.h"
#include "tools/util/cli.h"
#include "tools/util/output.h"

static int read_text(struct rows *rows, FILE *file, const char *name)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	int ret;

	if (!file)
		return cli_fail_errno(-errno, "%s", name);
	output_spare(fileno(file));
	ret = rows_read(rows, file, &error);
	if (file != stdin)
		fclose(file);
	return ret ? cli_fail("%s: %s", name, why) : 0;
}

/* Through text as well, so that both sides spell their names alike. */
int side_rows_of(struct rows *rows, const struct htally_snapshot *snap,
		 const char *name)
{
	const size_t len = (size_t)htally_snapshot_format(
		snap, HTALLY_FORMAT_TEXT, NULL, 0);
	char *text = cli_resize(NULL, len + 1, 1);
	int status;

	htally_snapshot_format(snap, HTALLY_FORMAT_TEXT, text, len + 1);
	status = read_text(rows, fmemopen(text, len, "r"), name);
	free(text);
	return status;
}

int side_rows(struct rows *rows, const struct target *target)
{
	return side_rows_of(rows, htally_recording_current(target->recording),
			    target->path);
}

static int read_target(struct side *side, const char *word)
{
	if (target_open(&side->target, word, HTALLY_LOAD_PROFILE))
		return EXIT_FAILURE;
	return side_rows(&side->rows, &side->target);
}

/* A pipe with no pack in it, or a file that starts as text does; or else -1. */
static int open_if_text(const char *path)
{
	/* A FIFO with no writer must not hang us. */
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char start[sizeof(ROWS_SIGNATURE)] = "";
	struct stat info;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &info) && S_ISFIFO(info.st_mode) &&
	    !fcntl(fd, F_SETFL, 0) && !pack_pipe_take(fd, path))
		return fd;
	if (pread(fd, start, sizeof(start) - 1, 0) > 0 &&
	    !strcmp(start, ROWS_SIGNATURE))
		return fd;
	close(fd);
	return -1;
}

int side_read(struct side *side, const char *word)
{
	int fd;

	if (!strcmp(word, "-"))
		return pack_pipe_take(STDIN_FILENO, word) ?
			       read_target(side, word) :
			       read_text(&side->rows, stdin, "standard input");
	fd = target_is_pid(word) ? -1 : open_if_text(word);
	return fd < 0 ? read_target(side, word) :
			read_text(&side->rows, fdopen(fd, "r"), word);
}

void side_free(struct side *side)
{
	rows_free(&side->rows);
	target_close(&side->target);
}

// SPDX-License-Identifier: MIT
#include "tools/pages/stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "lib/clock.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

/* A smaller file is read before anyone could wonder. */
#define PROGRESS_FROM ((uint64_t)4 << 20)
#define PROGRESS_NS (NS_PER_S / 10)
#define PROGRESS_WIDTH 40

int stream_open(struct stream *in, int fd, size_t window, bool progress,
		const struct htally_error *error)
{
	struct stat info;

	*in = (struct stream){
		.window = cli_resize(NULL, window + STREAM_PADDING, 1),
		.size = window,
		.error = error,
		.progress = progress,
	};
	in->next = in->end = memset(in->window, 0, STREAM_PADDING);
	if (!fstat(fd, &info) && S_ISREG(info.st_mode))
		in->file_size = (uint64_t)info.st_size;
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		return htally_fail_errno(error, -errno, "can't read it");
	in->file = gzdopen(fd, "rb");
	if (in->file)
		return 0;
	close(fd);
	return htally_fail_errno(error, -ENOMEM, "can't read it");
}

void stream_close(struct stream *in)
{
	if (in->shown_ns)
		fprintf(stderr, "\r%*s\r", PROGRESS_WIDTH, "");
	if (in->file)
		gzclose(in->file);
	free(in->window);
}

static void show_progress(struct stream *in)
{
	const uint64_t now = htally_system_ns(CLOCK_MONOTONIC);
	char line[2 * PROGRESS_WIDTH];
	int len;

	if (in->passed < PROGRESS_FROM || now - in->shown_ns < PROGRESS_NS)
		return;
	in->shown_ns = now;
	len = snprintf(line, sizeof(line), "heaptally: read %s",
		       human_size((double)in->passed).text);
	if (in->file_size)
		snprintf(line + len, sizeof(line) - (size_t)len, " (%.0f%%)",
			 100.0 * (double)gzoffset(in->file) /
				 (double)in->file_size);
	fprintf(stderr, "\r%-*s", PROGRESS_WIDTH, line);
}

static void check_end(struct stream *in, int cause)
{
	const uint64_t offset = in->passed + (uint64_t)(in->end - in->window);
	int code;
	const char *why = gzerror(in->file, &code);
	const char *colon = strstr(why, ": "); /* after zlib's name for it */

	in->ended = true;
	if ((code == Z_OK && !in->cut) || in->failed)
		return;
	if (code == Z_ERRNO)
		htally_explain(in->error, cause, "can't read it");
	else if (in->cut)
		stream_fail_at(in, offset, "the gzip data is cut short");
	else
		stream_fail_at(in, offset, "the gzip data is damaged (%s)",
			       colon ? colon + 2 : why);
	in->failed = true;
}

bool stream_more(struct stream *in)
{
	const size_t kept = (size_t)(in->end - in->next);
	int got, code;

	if (in->ended || kept >= STREAM_WINDOW_MAX)
		return false;
	in->passed = stream_offset(in);
	memmove(in->window, in->next, kept);
	if (kept > in->size / 2 && in->size < STREAM_WINDOW_MAX) {
		in->size *= 2;
		in->window =
			cli_resize(in->window, in->size + STREAM_PADDING, 1);
	}
	got = gzread(in->file, in->window + kept,
		     (unsigned int)(in->size - kept));
	/* zlib 1.3.2 says so with the last bytes, and not at the next read. */
	gzerror(in->file, &code);
	in->cut |= code == Z_BUF_ERROR;
	in->next = in->window;
	in->end = memset(in->window + kept + MAX_OF(got, 0), 0, STREAM_PADDING);
	if (got <= 0)
		check_end(in, -errno);
	else if (in->progress)
		show_progress(in);
	return got > 0;
}

void stream_need(struct stream *in, size_t count)
{
	while ((size_t)(in->end - in->next) < count && stream_more(in))
		;
}

int stream_fail_at(struct stream *in, uint64_t offset, const char *fmt, ...)
{
	char why[CLI_ERROR_SIZE];
	va_list args;

	if (in->failed)
		return -EINVAL;
	in->failed = true;
	va_start(args, fmt);
	vsnprintf(why, sizeof(why), fmt, args);
	va_end(args);
	return htally_fail(in->error, -EINVAL, "byte %" PRIu64 "%s: %s", offset,
			   gzdirect(in->file) ? "" : " after unzipping", why);
}

int stream_expected(struct stream *in, const char *what)
{
	const int c = stream_peek(in);
	const uint64_t offset = stream_offset(in);

	if (c < 0)
		return stream_fail_at(
			in, offset, "the file is cut short: expected %s", what);
	if (c > ' ' && c < 0x7f)
		return stream_fail_at(in, offset, "expected %s, found '%c'",
				      what, c);
	return stream_fail_at(in, offset, "expected %s, found the byte 0x%02x",
			      what, (unsigned int)c);
}

int stream_peek(struct stream *in)
{
	do
		in->next = skip_space(in->next);
	while (in->next == in->end && stream_more(in));
	return in->next == in->end ? -1 : (uint8_t)*in->next;
}

bool stream_take(struct stream *in, char c)
{
	if (stream_peek(in) != c)
		return false;
	in->next++;
	return true;
}

static bool is_bare(int c)
{
	return (c >= '0' && c <= '9') || c == '-' || c == '+' || c == '.' ||
	       ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

int stream_word(struct stream *in, char *word, size_t size)
{
	const bool quoted = stream_take(in, '"');
	bool escaped = false;
	size_t len = 0;

	*word = '\0';
	for (; in->next < in->end || stream_more(in); in->next++) {
		const char c = *in->next;

		if (quoted ? c == '"' && !escaped : !is_bare(c))
			break;
		escaped = c == '\\' && !escaped;
		if (++len < size)
			word[len - 1] = c;
	}
	if (len < size)
		word[len] = '\0';
	else
		snprintf(word, size, "?");
	if (quoted && !stream_take(in, '"'))
		return stream_expected(in, "the end of a string");
	if (!quoted && (!len || in->next == in->end))
		return stream_expected(in, len ? "',' or '}'" : "a value");
	return 0;
}

/* Of what nobody reads, only the nesting is checked. */
int stream_skip_value(struct stream *in)
{
	uint64_t depth = 0;
	char word[2];

	do {
		if (stream_take(in, '{') || stream_take(in, '['))
			depth++;
		else if (depth &&
			 (stream_take(in, '}') || stream_take(in, ']')))
			depth--;
		else if (depth &&
			 (stream_take(in, ',') || stream_take(in, ':')))
			continue;
		else if (stream_word(in, word, sizeof(word)))
			return -EINVAL;
	} while (depth);
	return 0;
}

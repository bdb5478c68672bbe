// SPDX-License-Identifier: MIT
#include "stats/mappings/smaps.h"

#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct parse {
	struct htally_area area; /* its end is 0 before the first */
	htally_area_fn *fn;
	void *arg;
};

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static bool is_digit(char c)
{
	return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
}

static uint64_t number_at(const char *text, uint64_t base)
{
	uint64_t value = 0;

	for (; is_digit(*text); text++)
		value = value * base + (*text & 15) + (*text > '9' ? 9 : 0);
	return value;
}

static const char *next_field(const char *text)
{
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

static enum htally_area_type type_of(const char *name)
{
	if (!*name || starts_with(name, "[anon:"))
		return HTALLY_AREA_ANONYMOUS;
	if (starts_with(name, "[heap]"))
		return HTALLY_AREA_BREAK;
	if (starts_with(name, "[stack]"))
		return HTALLY_AREA_MAIN_STACK;
	if (starts_with(name, "/dev/zero") || starts_with(name, "/SYSV") ||
	    starts_with(name, "/memfd:") || starts_with(name, "[anon_shmem:"))
		return HTALLY_AREA_SHARED;
	return *name == '[' ? HTALLY_AREA_KERNEL : HTALLY_AREA_FILE;
}

/* START-END RIGHTS OFFSET DEVICE INODE NAME */
static void begin_area(struct parse *parse, const char *line)
{
	const char *offset = next_field(next_field(line));
	const char *dash = strchr(line, '-');

	if (parse->area.end)
		parse->fn(&parse->area, parse->arg);
	parse->area = (struct htally_area){
		.start = number_at(line, 16),
		.end = dash ? number_at(dash + 1, 16) : 0,
		.offset = number_at(offset, 16),
		.type = type_of(next_field(next_field(next_field(offset)))),
	};
}

static void take_line(struct parse *parse, const char *line)
{
	if (is_digit(*line))
		begin_area(parse, line);
	else if (*line == 'R' && starts_with(line, "Rss:"))
		parse->area.rss = number_at(next_field(line), 10) << 10;
	else if (*line == 'A' && starts_with(line, "AnonHugePages:"))
		parse->area.huge = number_at(next_field(line), 10) << 10;
}

int htally_smaps_read(struct htally_smaps *buffers, long fd, htally_area_fn *fn,
		      void *arg)
{
	struct parse parse = { .fn = fn, .arg = arg };
	size_t used = 0;
	long len;

	while ((len = syscall(SYS_read, fd, buffers->text,
			      sizeof(buffers->text))) > 0) {
		for (const char *c = buffers->text; c < buffers->text + len;
		     c++) {
			if (*c == '\n') {
				buffers->line[used] = '\0';
				take_line(&parse, buffers->line);
				used = 0;
			} else if (used < sizeof(buffers->line) - 1) {
				buffers->line[used++] = *c;
			}
		}
	}
	if (len < 0)
		return -errno;
	if (!parse.area.end)
		return -ESRCH;
	fn(&parse.area, arg);
	return 0;
}

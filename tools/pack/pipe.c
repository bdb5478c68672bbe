// SPDX-License-Identifier: MIT
#include "tools/pack/pipe.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/pack/format.h"
#include "tools/util/cli.h"

#define MAGIC_SIZE (sizeof(HTALLY_PACK_MAGIC) - 1)
#define CHUNK (64 << 10)
#define NAP_MS 10

static struct pack_pipe *kept;

/* tee() copies from one pipe to another, and takes nothing out. */
static ssize_t peek_pipe(int fd, char *start)
{
	ssize_t got;
	int copy[2];

	if (pipe2(copy, O_CLOEXEC))
		return -1;
	got = tee(fd, copy[1], MAGIC_SIZE, 0);
	if (got > 0)
		got = read(copy[0], start, MAGIC_SIZE);
	close(copy[0]);
	close(copy[1]);
	return got;
}

static ssize_t peek(int fd, mode_t mode, char *start)
{
	if (S_ISFIFO(mode))
		return peek_pipe(fd, start);
	if (S_ISSOCK(mode))
		return recv(fd, start, MAGIC_SIZE, MSG_PEEK);
	return S_ISREG(mode) ? pread(fd, start, MAGIC_SIZE, 0) : 0;
}

/* The magic may come in pieces, and a peek waits only for the first. */
static bool starts_as_pack(int fd, mode_t mode)
{
	struct pollfd end = { .fd = fd, .events = POLLRDHUP };
	char start[MAGIC_SIZE];

	for (bool ended = S_ISREG(mode);; ended = poll(&end, 1, NAP_MS)) {
		const ssize_t got = peek(fd, mode, start);

		if (got <= 0 || memcmp(start, HTALLY_PACK_MAGIC, got) != 0)
			return false;
		if (got == MAGIC_SIZE || ended)
			return got == MAGIC_SIZE;
	}
}

static int read_all(int fd, struct bytes *bytes)
{
	char buf[CHUNK];

	for (;;) {
		const ssize_t got = read(fd, buf, sizeof(buf));

		if (got <= 0)
			return got ? -errno : 0;
		if (bytes->size + (size_t)got > PACK_PIPED_MAX)
			return -EFBIG;
		bytes_put(bytes, buf, (size_t)got);
	}
}

const struct pack_pipe *pack_pipe_find(const char *word)
{
	const struct pack_pipe *piped = kept;

	while (piped && strcmp(piped->word, word) != 0)
		piped = piped->next;
	return piped;
}

const struct pack_pipe *pack_pipe_take(int fd, const char *word)
{
	const struct pack_pipe *known = pack_pipe_find(word);
	struct pack_pipe *piped;
	struct stat info;

	if (known || fstat(fd, &info) || !starts_as_pack(fd, info.st_mode))
		return known;
	piped = cli_resize(NULL, 1, sizeof(*piped));
	*piped = (struct pack_pipe){ .next = kept,
				     .word = cli_format("%s", word),
				     .info = info };
	piped->error = read_all(fd, &piped->bytes);
	piped->info.st_size = (off_t)piped->bytes.size;
	return kept = piped;
}

#!/bin/bash
# SPDX-License-Identifier: MIT
# The program never waits for a reading. One that stalls must not give a wrong answer.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

have jq || tap_done
MiB=1048576

# Touches a page now and then until heaptally stalls, and then all the rest.
compile filler '#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv)
{
	char *block = malloc(40 << 20);

	fclose(fopen("ready", "w"));
	for (int i = 0; access("stalled", F_OK); i++) {
		if (i == 5000)
			return 1;
		block[i * 4096] = 1;
		usleep(10000);
	}
	memset(block, 1, 40 << 20);
	if (!strcmp(argv[1], "_exit"))
		_exit(0);
	return 0;
}' -fno-builtin

# Holds heaptally between a reading and its store, until the program has ended.
# The call that STALL names stores gauges if it is write, and pages if it is pwrite.
compile libstall.so '#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
static int armed, done;
int poll(struct pollfd *fds, nfds_t count, int ms)
{
	armed = !strcmp(program_invocation_short_name, "heaptally") && !access("ready", F_OK);
	return ((__typeof__(poll) *)dlsym(RTLD_NEXT, "poll"))(fds, count, ms);
}
static void stall(const char *call)
{
	siginfo_t info;

	if (!armed || strcmp(call, getenv("STALL")) || done++)
		return;
	close(creat("stalled", 0600));
	waitid(P_ALL, 0, &info, WEXITED | WNOWAIT);
}
ssize_t write(int fd, const void *bytes, size_t size)
{
	stall("write");
	return syscall(SYS_write, fd, bytes, size);
}
ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
	stall("pwrite");
	return syscall(SYS_pwrite64, fd, bytes, size, offset);
}
ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset)
{
	return pwrite(fd, bytes, size, offset);
}' -shared -fPIC -ldl

for case in {write,pwrite}" and "{exit,_exit}; do
	rm -f ready stalled r.htr
	STALL=${case%% *} LD_PRELOAD=./libstall.so "$heaptally" run -q -o r.htr -- ./filler "${case##* }"
	is "a late $case: heaptally stalled" $? 0
	between "a late $case: RSS" "$(gauge rss)" $((40 * MiB)) $((60 * MiB))
	between "a late $case: its peak" "$(gauge peak-rss)" $((40 * MiB)) $((60 * MiB))
	between "a late $case: the block's resident pages" \
		"$("$heaptally" pages --json r.htr 2>/dev/null |
			jq '.types[] | select(.name == "main").live_bytes')" \
		$((39 * MiB)) $((41 * MiB))
done

# Grows while heaptally reads it, and is killed once that reading is stored.
compile grower '#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(void)
{
	alarm(60);
	fclose(fopen("ready", "w"));
	while (access("stalled", F_OK))
		usleep(1000);
	memset(malloc(40 << 20), 1, 40 << 20);
	fclose(fopen("grown", "w"));
	pause();
}' -fno-builtin

compile libgrow.so '#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
static int armed, program;
int poll(struct pollfd *fds, nfds_t count, int ms)
{
	if (program)
		kill(program, SIGKILL);
	program = 0;
	armed = !access("ready", F_OK);
	return ((__typeof__(poll) *)dlsym(RTLD_NEXT, "poll"))(fds, count, ms);
}
long wrap(long, long, char *, long, long, long, long) __asm__("syscall");
long wrap(long number, long a, char *path, long c, long d, long e, long f)
{
	if (armed && number == SYS_openat && strstr(path, "/smaps")) {
		program = atoi(path + strlen("/proc/"));
		close(creat("stalled", 0600));
		for (int i = 0; i < 60000 && access("grown", F_OK); i++)
			usleep(1000);
	}
	return ((__typeof__(wrap) *)dlsym(RTLD_NEXT, "syscall"))(number, a, path, c, d, e, f);
}' -shared -fPIC -ldl

rm -f ready stalled r.htr
LD_PRELOAD=./libgrow.so "$heaptally" run -q -o r.htr -- ./grower
read -r live kept < <("$heaptally" explain --json r.htr 2>/dev/null |
	jq -r '.accounts[0].parts | "\(.live) \(.free_but_kept)"')
between "what it takes during a reading is live" "$live" $((39 * MiB)) $((41 * MiB))
between "and not free but kept" "$kept" 0 $MiB
tap_done

#!/bin/bash
# SPDX-License-Identifier: MIT
# A row that changes as it is read is shown as a range.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

start record=busy.htr "count busy 1024" "count calm 1024"

# Before each of the command's reads, the host frees 1 MiB and takes it again.
compile libchurn.so '#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
static void tell(const char *order)
{
	char byte;

	write(ORDERS, order, strlen(order));
	while (read(REPLIES, &byte, 1) == 1 && byte != 10)
		;
}
ssize_t pread(int fd, void *buf, size_t size, off_t offset)
{
	tell("count busy -256\n");
	tell("count busy 256\n");
	return syscall(SYS_pread64, fd, buf, size, offset);
}' -shared -fPIC -DORDERS="${orders[$pid]}" -DREPLIES="${replies[$pid]}"

amid_churn() { try env LD_PRELOAD="$tmp/libchurn.so" "$heaptally" "$@"; }

amid_churn top busy.htr
like "top gives the range" "$out" '^Doubt +busy: 3.00 MiB - 5.00 MiB$'
amid_churn cat busy.htr
is "and so does cat" "$(grep ^doubt <<<"$out" | xargs)" \
	"doubt purpose heap busy 768 1280"
echo "$out" >saved.txt
run diff saved.txt busy.htr
is "whose output still reads back" "$status" 0
run top busy.htr
none "a quiet host has no doubt" "$(grep Doubt <<<"$out")"

tap_done

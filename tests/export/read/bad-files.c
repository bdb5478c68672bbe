// SPDX-License-Identifier: MIT
/* Each kind of bad file gets a one-line cause, and no crash or hang. */
#include <errno.h>
#include <heaptally/export.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "export/record/host.h"
#include "export/record/timeline.h"
#include "export/ring.h"
#include "stats/events.h"
#include "tests/export/record/script.h"

#define PATH "bad"
#define HEADER HTALLY_SECTIONS
#define OTHER_USER 54321

#ifdef SLOW_MACHINE
#define DAMAGE_STRIDE 52
#else
#define DAMAGE_STRIDE 4
#endif

static char *good, *copy;
static size_t size;
static char err[256];

static void (*at_read)(void);
static long reads_left;
static int read_error;

/* Takes the place of libc's, to let things go wrong at any one read. */
ssize_t pread(int fd, void *buf, size_t count, off_t offset)
{
	if (at_read && !reads_left--)
		at_read();
	if (read_error) {
		errno = read_error;
		read_error = 0;
		return -1;
	}
	return syscall(SYS_pread64, fd, buf, count, offset);
}

static int try_open(const char *path)
{
	struct htally_recording *recording;
	const struct htally_recording *loaded;
	int ret;

	*err = '\0';
	ret = htally_recording_open(path, HTALLY_LOAD_ALL, &recording, err,
				    sizeof(err));
	if (ret) {
		tap_require(*err && !strchr(err, '\n'));
		return ret;
	}
	loaded = recording;
	for (int format = 0; format <= HTALLY_FORMAT_PERFETTO; format++)
		htally_recording_format(&loaded, 1, format, NULL, 0);
	htally_recording_close(recording);
	return 0;
}

static void refused(const char *path, int want, const char *cause,
		    const char *name)
{
	const int ret = try_open(path);

	if (!tap_ok(ret == want && strstr(err, cause), "%s: %s", name, cause))
		tap_diag("%d: %s", ret, err);
}

static int open_as_another_user(void *path)
{
	if (!geteuid() && setuid(OTHER_USER))
		return 77;
	return try_open(path) != -EACCES || !strstr(err, "Permission denied");
}

static void not_recordings(void)
{
	int status;

	refused("absent", -ENOENT, "No such file", "absent");
	refused(".", -ENOEXEC, "a directory", "a folder");
	tap_require(!mkfifo("fifo", 0600) && !symlink("loop", "loop"));
	refused("fifo", -ENOEXEC, "a pipe or device", "a pipe with no writer");
	refused("/dev/zero", -ENOEXEC, "a pipe or device", "a device");
	refused("loop", -ELOOP, "can't open it", "a loop of links");
	refused("/bin/sh", -ENOEXEC, "not a heaptally", "a program");
	write_file(PATH, "heappak\n", 8);
	refused(PATH, -ENOEXEC, "a pack, not a recording", "a pack");
	write_file(PATH, "", 0);
	refused(PATH, -ENOEXEC, "the file is empty", "empty");
	write_file(PATH, "heaptally - version: 1.0\n", 25);
	refused(PATH, -ENOEXEC, "not a heaptally", "a text snapshot");

	write_file("secret", good, size);
	tap_require(!chmod("secret", 0));
	status = child_run(open_as_another_user, "secret");
	if (status == 77)
		tap_skip("not permitted to change user");
	else
		tap_eq(status, 0, "unreadable: Permission denied");
}

static void every_cut(void)
{
	size_t len = size;

	write_file(PATH, good, size);
	while (len > 1) {
		len -= len > 1024 ? 61 : 1;
		tap_require(!truncate(PATH, (off_t)len));
		if (try_open(PATH) != -EBADMSG || !strstr(err, "cut short"))
			break;
	}
	tap_ok(len == 1 && strstr(err, "cut short"), "cut anywhere: cut short");
}

static void shrink(void)
{
	tap_require(!truncate(PATH, 0));
}

static void fail_once(void)
{
	read_error = EIO;
}

static void interrupt(void)
{
	read_error = EINTR;
}

static void at_each_read(void (*mishap)(void), int want, const char *cause,
			 const char *name)
{
	long reads = 0, wrong = 0;

	at_read = mishap;
	for (;; reads++) {
		int ret;

		write_file(PATH, good, size);
		reads_left = reads;
		ret = try_open(PATH);
		if (reads_left >= 0)
			break;
		wrong += ret != want || !strstr(err, cause);
	}
	at_read = NULL;
	tap_ok(reads > 20 && !wrong, "%s at each of %ld reads", name, reads);
}

static struct htally_extent *extent_of(char *file, uint32_t section)
{
	return &((struct htally_region_header *)file)->sections[section];
}

#define AT(type, field)                                                        \
	offsetof(struct type, field), sizeof(((struct type *)0)->field)
#define IN_HEADER(field) HEADER, AT(htally_region_header, field)
#define IN_HOST(field) HTALLY_SECTION_HOST, AT(htally_host_section, field)
#define IN_NAMES(field) HTALLY_SECTION_NAMES, AT(htally_names_section, field)
#define IN_COUNTERS(field)                                                     \
	HTALLY_SECTION_COUNTERS, AT(htally_counters_header, field)
#define IN_RING(field) HTALLY_SECTION_RING, AT(htally_ring_header, field)
#define IN_SLOT(field)                                                         \
	HTALLY_SECTION_RING, HTALLY_LINE + sizeof(struct htally_slot_header) + \
				     AT(htally_snapshot_data, field)
#define IN_TIMELINE(field)                                                     \
	HTALLY_SECTION_TIMELINE, AT(htally_timeline_section, field)
#define IN_EVENT(field)                                                        \
	HTALLY_SECTION_COLLECTIONS,                                            \
		AT(htally_events_section, slots[0].body.field)
#define IN_KINDS(field)                                                        \
	HTALLY_SECTION_GC_KINDS, AT(htally_kinds_section, table.field)
#define IN_OUTERS(id)                                                          \
	HTALLY_SECTION_OUTERS, (id) * sizeof(struct htally_outers),            \
		sizeof(uint32_t)
#define DAMAGE(where, value, cause)                                            \
	{                                                                      \
#where, where, value, cause                                    \
	}

static const struct damage {
	const char *name;
	uint32_t section;
	size_t offset, size;
	uint64_t value;
	const char *cause;
} damages[] = {
	DAMAGE(IN_HEADER(version), 0, "header is damaged"),
	DAMAGE(IN_HEADER(byte_order), 7, "header is damaged"),
	DAMAGE(IN_HEADER(size), UINT64_MAX, "cut short"),
	DAMAGE(IN_HEADER(size), 4096, "out of place"),
	DAMAGE(IN_HEADER(sections[0].offset), 0, "out of place"),
	DAMAGE(IN_HEADER(sections[0].offset), -HTALLY_LINE, "out of place"),
	DAMAGE(IN_HEADER(sections[0].size), UINT64_MAX, "out of place"),
	DAMAGE(IN_HEADER(sections[0].size), 0, "too small"),
	DAMAGE(IN_HOST(pid), 0, "host's description"),
	DAMAGE(IN_HOST(pid), UINT32_MAX, "host's description"),
	DAMAGE(IN_HOST(gc_page_bytes), 0, "host's description"),
	DAMAGE(IN_HOST(name[HTALLY_HOST_NAME_SIZE - 1]), 'x', "description"),
	DAMAGE(IN_NAMES(count), UINT32_MAX, "too many names"),
	DAMAGE(IN_NAMES(count), 1, "rows with no name"),
	DAMAGE(IN_NAMES(names[2].kind), 9, "name is damaged"),
	DAMAGE(IN_NAMES(names[2].space), 2, "name is damaged"),
	DAMAGE(IN_NAMES(names[2].space), 0, "name is damaged"),
	DAMAGE(IN_NAMES(names[2].unit_bytes), 0, "name is damaged"),
	DAMAGE(IN_NAMES(names[2].text[HTALLY_NAME_MAX]), 'x',
	       "name is damaged"),
	DAMAGE(IN_OUTERS(1), 2, "lives in what is no purpose"),
	DAMAGE(IN_OUTERS(1), 3, "inside itself"),
	DAMAGE(IN_COUNTERS(rows), UINT32_MAX, "counters have a wrong shape"),
	DAMAGE(IN_COUNTERS(stride), 0, "counters have a wrong shape"),
	DAMAGE(IN_RING(slots), UINT32_MAX, "ring has a wrong shape"),
	DAMAGE(IN_RING(history), 0, "ring has a wrong shape"),
	DAMAGE(IN_RING(slot_size), UINT64_MAX, "ring has a wrong shape"),
	DAMAGE(IN_SLOT(count), UINT32_MAX, "snapshot is damaged"),
	DAMAGE(IN_SLOT(stats[HTALLY_STAT_SAMPLE]), 0, "snapshot is damaged"),
	DAMAGE(IN_SLOT(stats[HTALLY_STAT_SAMPLE]), 99, "have one number"),
	DAMAGE(IN_TIMELINE(state), UINT64_MAX, "timeline has a wrong shape"),
	DAMAGE(IN_TIMELINE(state), 8, "timeline is damaged"),
	DAMAGE(IN_TIMELINE(area_size), UINT64_MAX, "timeline has a wrong"),
	DAMAGE(IN_KINDS(count), HTALLY_GC_KINDS + 1, "too many kinds"),
	DAMAGE(IN_KINDS(count), 1, "kind of collection is damaged"),
	DAMAGE(IN_EVENT(kind), 0, "event is damaged"),
	DAMAGE(IN_EVENT(reason[HTALLY_GC_REASON_SIZE - 1]), 'x', "event is"),
};

static void write_with(uint32_t section, size_t offset, size_t width,
		       uint64_t value)
{
	const uint32_t word = (uint32_t)value;
	const uint8_t byte = (uint8_t)value;

	if (section != HEADER)
		offset += extent_of(good, section)->offset;
	memcpy(copy, good, size);
	memcpy(copy + offset,
	       width == 8 ? (const void *)&value :
	       width == 4 ? (const void *)&word :
			    &byte,
	       width);
	write_file(PATH, copy, size);
}

static void damaged_fields(void)
{
	for (size_t i = 0; i < COUNT_OF(damages); i++) {
		const struct damage *damage = &damages[i];

		write_with(damage->section, damage->offset, damage->size,
			   damage->value);
		refused(PATH, -EBADMSG, damage->cause, damage->name);
	}
	write_with(IN_HEADER(sections[1].offset), extent_of(good, 0)->offset);
	refused(PATH, -EBADMSG, "sections overlap", "two at one offset");
}

static void other_versions(void)
{
	write_with(IN_HEADER(version), 2);
	refused(PATH, -ENOTSUP, "version 2, which needs a newer", "newer");
	write_with(IN_HEADER(byte_order), 0x04030201);
	refused(PATH, -ENOTSUP, "other byte order", "swapped");
	write_with(IN_EVENT(kind), 99);
	tap_eq(try_open(PATH), 0, "an unknown kind of event is skipped");
	memcpy(copy, good, size);
	*extent_of(copy, HTALLY_SECTIONS - 1) =
		(struct htally_extent){ size, HTALLY_LINE };
	((struct htally_region_header *)copy)->size = size + HTALLY_LINE;
	write_file(PATH, copy, size);
	tap_require(!truncate(PATH, (off_t)(size + HTALLY_LINE)));
	tap_eq(try_open(PATH), 0, "as is an unknown section");
}

/* A huge allocation would fail under the limit. */
static int damage_each_word(void *unused)
{
	int refusals = 0;

	(void)unused;
#if !defined(SANITIZED) && !defined(EMULATED)
	tap_require(!setrlimit(RLIMIT_AS,
			       &(struct rlimit){ 128 << 20, 128 << 20 }));
#endif
	for (size_t offset = 0; offset < size; offset += DAMAGE_STRIDE) {
		const uint32_t word = *(const uint32_t *)(good + offset);
		int ret;

		if (!word)
			continue;
		write_with(HEADER, offset, 4,
			   word ^ 1u << (offset / 4 * 7) % 32);
		ret = try_open(PATH);
		if (ret == -ENOMEM)
			return 1;
		refusals += !!ret;
	}
	return refusals ? 0 : 2;
}

static void odd_names(void)
{
	static const char *const names[] = { "\"",	  "\\",	     "a\nb",
					     "</script>", "\033[2J", "\003",
					     "\xc1\xae" };
	struct fake_clock clock = { 0 };
	const struct fixture fix = fixture_simple(&clock, "record=names");
	const struct htally_recording *loaded;
	struct htally_recording *recording;
	char text[4096];

	for (size_t i = 0; i < COUNT_OF(names); i++)
		htally_count_alloc(fixture_purpose(fix.space, names[i]), i);
	loaded = recording = load("names");
	htally_recording_format(&loaded, 1, HTALLY_FORMAT_TEXT, text,
				sizeof(text));
	tap_str(text, fixture_text(fix.tally, HTALLY_FORMAT_TEXT),
		"odd names are no damage: they print as in the host");
	htally_recording_close(recording);
	htally_destroy(fix.tally);
}

int main(void)
{
	struct script script;

	scratch_enter();
	script_start(&script, "good");
	while (script.done < 100)
		script_step(&script);
	htally_destroy(script.tally);
	good = read_file("good", &size);
	copy = read_file("good", &size);
	tap_eq(try_open("good"), 0, "the file to be damaged is good");

	not_recordings();
	every_cut();
	at_each_read(shrink, -EBADMSG, "shrank", "it shrinks");
	/* NOLINTNEXTLINE(concurrency-mt-unsafe) */
	at_each_read(fail_once, -EIO, strerror(EIO), "the disk fails");
	at_each_read(interrupt, 0, "", "a signal is harmless");
	damaged_fields();
	other_versions();
	tap_eq(child_run(damage_each_word, NULL), 0,
	       "a flipped bit in any word in use is survived in little memory");
	odd_names();
	return tap_done();
}

// SPDX-License-Identifier: MIT
/* A reading of another process, which still runs. */
#include <string.h>

#include "export/read/mappings.h"
#include "export/read/pins.h"
#include "lib/file.h"
#include "lib/proc.h"
#include "stats/mappings/look.h"
#include "tools/account/account.h"
#include "tools/util/cli.h"

static uint64_t time_of(const struct target *target)
{
	return htally_snapshot_stat(&target->recording->current,
				    HTALLY_STAT_TIME_NS);
}

static bool look_at_pins(const struct target *target)
{
	struct htally_loaded_pins *pins = target->recording->pins;
	const long fd = pins ? htally_proc_open(target->pid, "pagemap") : -1;
	const bool read =
		fd >= 0 && !htally_pins_look(pins, (int)fd, time_of(target));

	htally_proc_close(fd);
	return read;
}

/*
 * Reads the counters again. False if the process has gone on to another program,
 * whose memory we may have read; or has exited, which has its own reading.
 */
static bool count_again(struct htally_reading *reading,
			const struct target *target)
{
	char why[CLI_ERROR_SIZE];
	const struct htally_error error = { why, sizeof(why) };
	struct target again = { .fd = target->fd, .path = target->path };
	const bool runs = !target_load(&again, 0, &error) &&
			  again.inode == target->inode &&
			  !again.recording->host_section.exited &&
			  target_host(&again)->state == HTALLY_HOST_LIVE;

	if (runs)
		htally_reading_count(reading, &again.recording->current);
	htally_recording_close(again.recording);
	return runs;
}

static void finish(struct htally_reading *reading, const struct target *target,
		   bool with_pins)
{
	const struct htally_loaded_pins *pins = target->recording->pins;

	htally_reading_count(reading, &target->recording->current);
	if (with_pins && account_can_use(pins)) {
		const struct htally_pin_totals totals =
			htally_pins_totals(pins);

		reading->flags |= HTALLY_READING_PINS;
		reading->pinned_live = totals.live;
		reading->pinned_waste = totals.waste;
		reading->pinned_absent = totals.absent;
		reading->pinned_grain = account_grain(pins);
	}
	reading->time_ns = time_of(target);
	reading->check = htally_reading_check(reading);
}

static bool look_at_process(struct htally_reading *reading,
			    const struct target *target)
{
	const struct htally_loaded_mappings *mappings =
		target->recording->mappings;
	struct htally_look *look = cli_resize(NULL, 1, sizeof(*look));
	bool read;

	memset(look, 0, sizeof(*look));
	look->pid = target->pid;
	look->allocator = mappings->allocator;
	look->count = mappings->count;
	look->items = cli_resize(NULL, look->count + 1, sizeof(*look->items));
	for (size_t i = 0; i < look->count; i++)
		look->items[i].record = mappings->records[i];
	read = !htally_look(look);
	/* Without the right to read its memory, its own reading is the better. */
	if (look->peeker.refused && mappings->reading.check &&
	    !(mappings->reading.flags & HTALLY_READING_UNSEARCHED))
		read = false;
	*reading = look->reading;
	free(look->items);
	free(look);
	return read;
}

bool account_look(const struct target *target)
{
	struct htally_loaded_mappings *mappings = target->recording->mappings;
	struct htally_reading reading;
	bool with_pins;

	if (!target_is_running(target) || !target->pid)
		return false;
	with_pins = look_at_pins(target);
	if (!mappings)
		return with_pins;
	mappings->looked = true;
	if (!look_at_process(&reading, target) ||
	    !count_again(&reading, target))
		return false;
	finish(&reading, target, with_pins);
	mappings->reading = reading;
	return true;
}

void account_store(const struct target *target, int fd)
{
	const struct htally_loaded_mappings *mappings =
		target->recording->mappings;
	const size_t size = sizeof(mappings->reading);

	if (target->recording->pins)
		htally_pins_store_look(target->recording->pins, fd);
	if (!mappings || !mappings->outside_offset)
		return;
	htally_write_all_at(fd, &mappings->reading, size,
			    mappings->outside_offset);
	if (htally_reading_gap(&mappings->reading) >
	    htally_reading_gap(&mappings->widest))
		htally_write_all_at(fd, &mappings->reading, size,
				    mappings->outside_offset + size);
}

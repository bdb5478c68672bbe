// SPDX-License-Identifier: MIT
/* Polls, callbacks that come and go, and readers inside the host. */
#include "stress/torture/torture.h"

#include <errno.h>

#define SNAPSHOT_ROOM 16384
#define LINGER_MAX 40

/* Plain words, so that ThreadSanitizer checks the order that the API gives. */
struct visitor {
	struct htally_callback *handle;
	bool welcome;
};

struct one_shot {
	struct htally_callback *handle;
	bool pending;
};

static struct visitor visitors[WORKERS];
static struct one_shot one_shots[WORKERS];
static struct htally_gauge *gauge;

/* The token guards these. */
static struct figures floor_of_pass;
static uint64_t dropped;
static uint32_t inside;

void enter_callback(void *ctx)
{
	expect(ctx == self, "a callback got another thread's context");
	expect(!add_relaxed(&inside, 1), "callbacks overlap");
	self->in_callback = true;
}

void leave_callback(void)
{
	self->in_callback = false;
	add_relaxed(&inside, UINT32_MAX);
}

static void collect(void *ctx, void *arg)
{
	(void)arg;
	if (in_child)
		return;
	enter_callback(ctx);
	htally_gauge_set(gauge,
			 (int64_t)load_relaxed(&this_round->samples) + 1);
	truth_floor(&floor_of_pass);
	leave_callback();
}

static void read_in_callback(const struct htally_snapshot *snap)
{
	must(htally_read_begin(tally));
	expect(htally_read_latest(tally) == snap,
	       "a callback's sample is not the latest");
	htally_read_end(tally);
}

static void on_sample(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	const uint64_t drops = htally_snapshot_stat(snap, HTALLY_STAT_DROPPED);

	(void)arg;
	if (in_child)
		return;
	enter_callback(ctx);
	note_sample(snap);
	check_snapshot(snap, &floor_of_pass);
	if (drops != dropped)
		did(DEED_DROP);
	else if (!self->in_handler && one_in(8))
		read_in_callback(snap);
	dropped = drops;
	store_relaxed(&this_round->published,
		      load_relaxed(&this_round->samples) - drops);
	act_count();
	expect(!htally_sample(tally, ctx) && !htally_poll(tally, ctx),
	       "a sample ran inside a callback");
	if (!self->in_handler && one_in(1024))
		act_fork();
	leave_callback();
}

void sampling_start(void)
{
	must(htally_snapshot_size(tally) > SNAPSHOT_ROOM);
	must(htally_gauge_add(tally, "number", &gauge));
	must(htally_collect_add(tally, collect, NULL, NULL));
	must(htally_callback_add(tally, 0, on_sample, NULL, NULL));
	/* The first read enters the dynamic linker, which no child should. */
	must(htally_read_begin(tally));
	htally_read_end(tally);
}

void act_poll(void)
{
	errno = EDOM;
	if (one_in(4))
		htally_sample(tally, self);
	else if (one_in(2) ? htally_poll(tally, self) :
			     htally_safepoint(tally, &self->countdown, self))
		did(DEED_POLL);
	if (one_in(512))
		htally_set_interval(tally, 1000 + below(MS));
	if (one_in(512))
		htally_reset_peaks(tally);
	expect(errno == EDOM, "a poll changed errno");
}

void act_take(void)
{
	const struct htally_snapshot *snap = NULL;
	char room[SNAPSHOT_ROOM];
	struct figures floor;

	truth_floor(&floor);
	must(htally_snapshot_take(tally, room, sizeof(room), &snap));
	if (snap)
		check_snapshot(snap, &floor);
}

static void visit(const struct htally_snapshot *snap, void *ctx, void *arg)
{
	const struct visitor *visitor = arg;

	if (in_child)
		return;
	enter_callback(ctx);
	if (one_in(4))
		check_snapshot(snap, &floor_of_pass);
	else if (one_in(4))
		dawdle();
	expect(visitor->welcome, "a callback ran after its removal");
	leave_callback();
}

static void remove_self(const struct htally_snapshot *snap, void *ctx,
			void *arg)
{
	struct one_shot *shot = arg;

	(void)snap;
	(void)ctx;
	if (in_child || self->in_handler)
		return;
	expect(load_relaxed(&shot->pending),
	       "a callback ran after removing itself");
	htally_callback_remove(shot->handle);
	store_release(&shot->pending, false);
	did(DEED_CALLBACK_REMOVED_ITSELF);
}

void act_callbacks(void)
{
	struct visitor *visitor = &visitors[self->seat];
	struct one_shot *shot = &one_shots[self->seat];

	if (visitor->welcome) {
		htally_callback_remove(visitor->handle);
		visitor->welcome = false;
		did(DEED_CALLBACK_REMOVED);
	} else {
		visitor->welcome = true;
		must(htally_callback_add(tally, one_in(2) ? 0 : 1 + below(MS),
					 visit, visitor, &visitor->handle));
	}
	if (!exchange_seq(&shot->pending, true))
		must(htally_callback_add(tally, 0, remove_self, shot,
					 &shot->handle));
}

/* Turns the ring under a snapshot that is held, and lets other readers in. */
static void linger(const struct htally_snapshot *snap)
{
	const uint64_t number = htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE);
	const uint32_t print = check_published(snap, "inside reader");

	for (uint64_t left = one_in(8) ? below(LINGER_MAX) : 0; left; left--) {
		htally_sample(tally, self);
		dawdle();
	}
	if (one_in(512))
		act_fork();
	expect(check_published(snap, "inside reader") == print &&
		       htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE) == number,
	       "inside reader: sample %" PRIu64 " changed while it was held",
	       number);
}

static const struct htally_snapshot *read_next(void)
{
	const struct htally_cursor before = self->cursor;
	const struct htally_snapshot *snap =
		htally_read_next(tally, &self->cursor);
	const uint64_t lost = self->cursor.lost - before.lost;

	expect(self->cursor.position == before.position + lost + !!snap,
	       "inside reader: read and lost don't add up to the position");
	if (lost)
		did(DEED_LAPPED);
	if (snap)
		expect(htally_snapshot_stat(snap, HTALLY_STAT_SAMPLE) ==
			       self->cursor.position +
				       htally_snapshot_stat(
					       snap, HTALLY_STAT_DROPPED),
		       "inside reader: a sample is out of place");
	return snap;
}

void act_read(void)
{
	const struct htally_snapshot *snap;

	must(htally_read_begin(tally));
	snap = one_in(2) ? htally_read_latest(tally) : read_next();
	if (one_in(4)) {
		must(htally_read_begin(tally));
		htally_read_end(tally);
	}
	if (snap) {
		linger(snap);
		check_snapshot(snap, NULL);
		did(DEED_READ);
	}
	htally_read_end(tally);
}

// SPDX-License-Identifier: MIT
/* Asking for a census, beginning it and ending it. */
#include <string.h>

#include "export/read/census-parse.h"
#include "lib/process.h"
#include "sampler/instance/instance.h"

/* Names in parentheses escape the macros of HTALLY_NO_CENSUS. */

static int plan(struct htally *tally, const struct htally_opts *opts,
		const struct htally_error *error)
{
	(void)opts;
	(void)error;
	htally_census_store_plan(&tally->region);
	return 0;
}

static void attach(struct htally *tally)
{
	htally_mailbox_init(&tally->census.mailbox, &tally->region,
			    HTALLY_MAILBOX_CENSUS);
	htally_census_store_init(&tally->census.store, &tally->region);
}

static int set_up(struct htally *tally, const struct htally_opts *opts,
		  const struct htally_error *error)
{
	(void)error;
	tally->census.when = opts->census;
	tally->census.space = opts->census_space;
	tally->census.images.process = tally->region.process;
	attach(tally);
	return 0;
}

/* A census under way, and any request for one, were the parent's. */
static void fork_child(struct htally *tally)
{
	struct htally_census_state *census = &tally->census;

	census->turns = (struct htally_census_turns){
		.forks = census->turns.forks + 1,
	};
	if (census->phase == HTALLY_CENSUS_DISABLED)
		return;
	census->phase = HTALLY_CENSUS_IDLE;
	census->path_state = HTALLY_CENSUS_PATH_FREE;
	census->requested = false;
	census->number = 0;
	attach(tally);
	if (htally_region_writable(&tally->region))
		census->store.section->enabled = 1;
	htally_census_images_forget(&census->images);
}

static void tear_down(struct htally *tally)
{
	htally_census_images_unmap(&tally->census.images);
}

/* A host that takes censuses must enable them, below, and so links this. */
__exported const struct htally_part htally_census_part = {
	.needs = &htally_strings_part,
	.plan = plan,
	.set_up = set_up,
	.fork_child = fork_child,
	.tear_down = tear_down,
};

int htally_census_enable(struct htally *tally)
{
	struct htally_census_state *census;
	int ret = 0;

	if (!tally)
		return -EINVAL;
	if (!htally_region_writable(&tally->region))
		return tally->region.off ? 0 : -ECHILD;
	census = &tally->census;
	if (!htally_census_present(census))
		return -ENOTSUP;
	htally_lock(tally->region.process);
	if (load_relaxed(&census->phase) == HTALLY_CENSUS_DISABLED) {
		ret = htally_census_images_map(&census->images, census->space,
					       &tally->strings);
		if (!ret) {
			census->images.draft.raises_lost =
				htally_stats_lost(&tally->stats);
			store_relaxed(&census->store.section->enabled, 1);
			/*
			 * [census-phase] Pairs with htally_census_start(), or
			 * that could fill images that it does not yet see
			 * mapped. arm64: STLR.
			 */
			store_release(&census->phase, HTALLY_CENSUS_IDLE);
		}
	}
	htally_unlock(tally->region.process);
	return ret;
}

static int name_file(struct htally_census_state *census, const char *path)
{
	const size_t len = strnlen(path, sizeof(census->path));
	uint32_t state = HTALLY_CENSUS_PATH_FREE;

	if (!len)
		return -EINVAL;
	if (len == sizeof(census->path))
		return -ENAMETOOLONG;
	/*
	 * [census-path] Pairs with the release in htally_census_finish(), or we
	 * could overwrite a path that is still being written to. The store of
	 * READY pairs with take_requests(), or a census could open half a path.
	 * arm64: CASAL, STLR.
	 */
	if (!cas_seq(&census->path_state, &state, HTALLY_CENSUS_PATH_FILLING))
		return -EBUSY;
	memcpy(census->path, path, len + 1);
	store_seq(&census->path_state, HTALLY_CENSUS_PATH_READY);
	return 0;
}

int htally_census_request(struct htally *tally, const char *path)
{
	struct htally_census_state *census = &tally->census;
	int ret = 0;

	if (load_relaxed(&census->phase) == HTALLY_CENSUS_DISABLED)
		return tally->region.off ? 0 : -ENOTSUP;
	if (path)
		ret = name_file(census, path);
	/*
	 * [census-path] After the path, and pairs with take_requests().
	 * Otherwise a census could answer this request without writing its
	 * file. arm64: STLR.
	 */
	if (!ret)
		store_seq(&census->requested, true);
	return ret;
}

bool(htally_census_wanted)(struct htally *tally)
{
	const struct htally_census_state *census = &tally->census;

	return unlikely(htally_census_flagged(census)) &&
	       load_relaxed(&census->phase) == HTALLY_CENSUS_IDLE &&
	       htally_region_writable(&tally->region) &&
	       (load_relaxed(&census->requested) ||
		htally_mailbox_waiting(&census->mailbox));
}

bool(htally_census_exiting)(struct htally *tally)
{
	if (tally->census.when == HTALLY_CENSUS_EXIT)
		htally_census_request(tally, NULL);
	return (htally_census_wanted)(tally);
}

/* One census answers every request that came before it. */
static bool take_requests(struct htally_census_state *census)
{
	uint32_t state = HTALLY_CENSUS_PATH_READY;
	/*
	 * [census-path] Pairs with htally_census_request(), or we could miss
	 * its path. arm64: SWPAL.
	 */
	const bool requested = exchange_seq(&census->requested, false);
	struct htally_letter letter;

	/*
	 * [census-path] Pairs with name_file(), or we could open half a path.
	 * arm64: CASAL.
	 */
	if (requested)
		cas_seq(&census->path_state, &state, HTALLY_CENSUS_PATH_TAKEN);
	census->ticket = htally_mailbox_take(&census->mailbox, &letter) ?
				 letter.ticket :
				 0;
	return requested || census->ticket;
}

bool htally_census_start(struct htally *tally, enum htally_census_phase phase,
			 bool due)
{
	struct htally_census_state *census = &tally->census;
	uint32_t idle = HTALLY_CENSUS_IDLE;
	struct htally_census_header *header;

	/*
	 * [census-phase] Pairs with the last store of IDLE. Without it we could
	 * start on a draft that the census before was still sealing.
	 * arm64: CASAL.
	 */
	if (!htally_region_writable(&tally->region) ||
	    !cas_seq(&census->phase, &idle, HTALLY_CENSUS_STARTING))
		return false;
	if (!take_requests(census) && !due) {
		/*
		 * [census-phase] Or the next start's ticket could be
		 * overwritten by ours. arm64: STLR.
		 */
		store_release(&census->phase, HTALLY_CENSUS_IDLE);
		return false;
	}
	header = htally_census_draft_start(&census->images.draft);
	header->number = ++census->number;
	header->time_ns = htally_clock_now(&tally->clock);
	if (phase == HTALLY_CENSUS_SWEEPING)
		header->flags = HTALLY_CENSUS_COLLECTED;
	/*
	 * [census-phase] Pairs with htally_census_open(), whose writers would
	 * otherwise find the last draft's counts. arm64: STLR.
	 */
	store_release(&census->phase, phase);
	return true;
}

bool(htally_census_begin)(struct htally *tally)
{
	struct htally_census_state *census = &tally->census;
	bool due;

	if (!htally_census_present(census))
		return false;
	/* The numbers for "off" and "exit" are never reached. */
	due = (add_relaxed(&census->collections, 1) + 1) % census->when == 0;
	return (due || htally_census_flagged(census)) &&
	       htally_census_start(tally, HTALLY_CENSUS_SWEEPING, due);
}

/* With no census under way, the writer takes what it is given and drops it. */
void htally_census_open(struct htally_census_writer *writer,
			struct htally *tally)
{
	/*
	 * [census-phase] Pairs with htally_census_start(), or a writer could
	 * take room in a draft that is not yet emptied. arm64: LDAR.
	 */
	const uint32_t phase = load_acquire(&tally->census.phase);

	htally_census_writer_start(
		writer, phase == HTALLY_CENSUS_SWEEPING ||
					phase == HTALLY_CENSUS_TURNS ?
				&tally->census.images.draft :
				NULL);
	writer->tally = tally;
}

void htally_census_close(struct htally_census_writer *writer)
{
	if (writer->draft)
		htally_census_writer_finish(
			writer, htally_clock_now(&writer->tally->clock));
}

static int write_file(const struct htally_census_state *census,
		      const struct htally_error *error)
{
	const struct htally_census_header *image = census->images.latest;
	struct htally_census *parsed;
	int ret = htally_census_parse((const char *)image,
				      htally_census_image_size(image), error,
				      &parsed);
	bool mixed;

	if (ret)
		return ret;
	mixed = htally_census_is_mixed(parsed);
	ret = mixed ? -ENOTSUP : htally_census_save_json(parsed, census->path);
	if (mixed)
		ret = htally_fail(
			error, ret,
			"census: Julia's layout can't hold pages of mixed sizes, so %s is not written",
			census->path);
	else if (ret)
		ret = htally_fail_errno(error, ret, "census: can't write %s",
					census->path);
	htally_census_free(parsed);
	return ret;
}

static int store(struct htally *tally, const struct htally_error *error)
{
	struct htally_census_state *census = &tally->census;
	const struct htally_census_header *image = census->images.latest;
	const int ret =
		htally_census_store(&census->store, &tally->record, image);

	htally_stats_add(&tally->stats, HTALLY_STAT_CENSUSES, 1);
	htally_stats_add(&tally->stats, HTALLY_STAT_CENSUS_PAGES_LOST,
			 image->pages_lost + image->pages_invalid);
	if (census->ticket)
		htally_mailbox_answer(&census->mailbox, census->ticket, ret);
	return ret ? htally_fail_errno(error, ret, "census: can't add it to %s",
				       tally->record.path) :
		     0;
}

int htally_census_finish(struct htally *tally, const struct htally_error *error)
{
	struct htally_census_state *census = &tally->census;
	const int saved = errno;
	int ret, cancel;

	/* A cancelled write would leave the census under way for ever. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	htally_census_seal(&census->images);
	ret = store(tally, error);
	if (load_relaxed(&census->path_state) == HTALLY_CENSUS_PATH_TAKEN) {
		const int failed = write_file(census, error);

		ret = failed ? failed : ret;
		/*
		 * [census-path] Pairs with name_file(), which must not
		 * overwrite the path while we use it. arm64: STLR.
		 */
		store_release(&census->path_state, HTALLY_CENSUS_PATH_FREE);
	}
	if (ret)
		htally_stats_add(&tally->stats, HTALLY_STAT_CENSUS_ERRORS, 1);
	/*
	 * [census-phase] Pairs with htally_census_start(), or the next census
	 * could begin on images that we are still swapping. arm64: STLR.
	 */
	store_release(&census->phase, HTALLY_CENSUS_IDLE);
	pthread_setcancelstate(cancel, NULL);
	errno = saved;
	return ret;
}

int htally_census_end(struct htally *tally, char *err, size_t err_size)
{
	const struct htally_error error = { err, err_size };
	uint32_t phase = HTALLY_CENSUS_SWEEPING;

	if (tally->region.off)
		return 0;
	/*
	 * [census-phase] Pairs with htally_census_start(), whose header we go
	 * on to seal. Of two callers only one wins, or both would swap the
	 * images. arm64: CASAL.
	 */
	if (!htally_region_writable(&tally->region) ||
	    !cas_seq(&tally->census.phase, &phase, HTALLY_CENSUS_ENDING))
		return htally_fail(&error, -EINVAL, "census: none has begun");
	return htally_census_finish(tally, &error);
}

// SPDX-License-Identifier: MIT
/*
 * Read sections of the ring, and the grace periods that free its slots.
 *
 * The writer never waits, so it can't run a grace period. When its spare slots
 * run low it only asks for one, and the next reader runs it before entering.
 * Readers are also counted: when the writer sees none, it needs no grace period
 * at all.
 *
 * The flavour is liburcu-mb. bp waits with signals blocked, which deadlocks a
 * collector that stops the world by signal; memb interrupts the host's threads;
 * and call_rcu() would start a thread.
 *
 * liburcu is not called from a callback, nor in a forked child, where its
 * registry lists threads that are gone. The reader count protects such
 * sections.
 */
#define URCU_INLINE_SMALL_FUNCTIONS

#include <dlfcn.h>
#include <errno.h>
#include <urcu/static/urcu-common.h>
#include <urcu/urcu-mb.h>

/* liburcu's is empty, and ours means something to sparse. */
#undef __rcu

#include "export/rcu.h"
#include "lib/process.h"

#define RINGS_PER_THREAD 8

struct section {
	struct htally_ring *ring; /* NULL if the entry is free */
	uint64_t depth;
	bool locked; /* it holds liburcu's read lock */
};

static __thread struct section sections[RINGS_PER_THREAD];
static __thread bool watched;	 /* thread_exit() will run */
static __thread bool registered; /* by this copy of the archive */

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static int exit_key_error;

extern DECLARE_URCU_TLS(struct urcu_reader, urcu_mb_reader);

/*
 * Another plug-in's copy of the archive may have registered the thread, and
 * doing so twice aborts. liburcu has no call to ask, but exports the state.
 */
static bool known_to_liburcu(void)
{
	return URCU_TLS(urcu_mb_reader).registered;
}

static struct section *section_of(const struct htally_ring *ring)
{
	for (uint32_t i = 0; i < RINGS_PER_THREAD; i++)
		if (sections[i].ring == ring)
			return &sections[i];
	return NULL;
}

static bool held_by_thread(const struct htally_ring *ring)
{
	return section_of(ring) != NULL;
}

static void end_section(struct section *section)
{
	struct htally_ring *ring = section->ring;

	/*
	 * [ring-readers] Pairs with find_safe(). Without it the writer could
	 * refill a slot while our last reads of it were still to come.
	 * arm64: LDADDAL.
	 */
	add_seq(&ring->readers, (uint64_t)-1);
	section->ring = NULL;
	/*
	 * Also in a forked child: unlocking needs no registry, and a host that
	 * uses liburcu itself relies on the nesting count.
	 */
	if (section->locked) {
		tsan_release(&ring->grace_done);
		urcu_mb_read_unlock();
	}
}

static void thread_exit(void *unused)
{
	(void)unused;
	/* One cancelled inside a section would stop the ring for good. */
	for (uint32_t i = 0; i < RINGS_PER_THREAD; i++)
		if (sections[i].ring)
			end_section(&sections[i]);
	if (registered && known_to_liburcu() && !htally_own_process.forked)
		urcu_mb_unregister_thread();
	registered = false;
	watched = false;
}

static void make_exit_key(void)
{
	exit_key_error = pthread_key_create(&exit_key, thread_exit);
}

/* Threads may exit after dlclose(), and must still find thread_exit(). */
static void pin_module(void)
{
	static bool pinned;
	Dl_info module;

	if (!exchange_seq(&pinned, true) && dladdr(&pinned, &module))
		dlopen(module.dli_fname,
		       RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static int watch_thread(void)
{
	int error;

	pin_module();
	pthread_once(&once, make_exit_key);
	error = exit_key_error ? exit_key_error :
				 pthread_setspecific(exit_key, &exit_key);
	watched = !error;
	return -error;
}

static int register_thread(bool forked)
{
	const int ret = watched ? 0 : watch_thread();

	if (ret || known_to_liburcu() || forked)
		return ret;
	urcu_mb_register_thread();
	registered = true;
	return 0;
}

/* liburcu may sleep in poll(), with a node on our stack in its queue. */
static void wait_for_readers(void)
{
	int cancel;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	urcu_mb_synchronize_rcu();
	pthread_setcancelstate(cancel, NULL);
}

static void run_grace_period(struct htally_ring *ring, bool may_wait)
{
	/*
	 * [grace-started] Pairs with retire(). A slot displaced after this gets
	 * the next number, or we could free it without waiting for all its
	 * readers. arm64: LDADDAL.
	 */
	const uint64_t number = add_seq(&ring->grace_started, 1) + 1;

	/*
	 * [ring-readers] Pairs with end_section() and htally_rcu_enter(). With
	 * no reader, the grace period is over already; a stale 0 would free
	 * slots that one still holds. arm64: LDAR.
	 */
	if (load_seq(&ring->readers)) {
		if (!may_wait)
			return;
		wait_for_readers();
		tsan_acquire(&ring->grace_done);
	}
	/*
	 * [grace-done] Pairs with find_safe(). Without it the writer could
	 * refill a slot before the reads that we waited for were over.
	 * arm64: STLR.
	 */
	store_release(&ring->grace_done, number);
}

static void refill_spares(struct htally_ring *ring, bool use_rcu)
{
	bool running = false;

	if (load_relaxed(&ring->grace_wanted) <=
		    load_relaxed(&ring->grace_done) ||
	    !cas_seq(&ring->grace_running, &running, true))
		return;
	/* A thread inside any liburcu section would wait for itself. */
	run_grace_period(ring, use_rcu && !urcu_mb_read_ongoing());
	/*
	 * [grace-running] Pairs with the CAS above. Without it two grace
	 * periods could store their numbers out of order, and grace_done would
	 * fall. arm64: STLR.
	 */
	store_release(&ring->grace_running, false);
}

int htally_rcu_enter(struct htally_ring *ring, enum htally_rcu mode,
		     bool sampling, bool forked)
{
	const bool use_rcu = mode != HTALLY_RCU_OFF && !sampling && !forked;
	struct section *section = section_of(ring);

	if (section) {
		section->depth++;
		return 0;
	}
	section = section_of(NULL);
	if (!section)
		return -EMFILE;
	if (mode == HTALLY_RCU_AUTO && !sampling) {
		const int ret = register_thread(forked);

		if (ret)
			return ret;
	}
	if (!load_relaxed(&ring->held_by_thread))
		store_relaxed(&ring->held_by_thread, held_by_thread);
	refill_spares(ring, use_rcu);
	if (use_rcu)
		urcu_mb_read_lock();
	*section = (struct section){ ring, 1, use_rcu };
	/*
	 * [ring-readers] Pairs with find_safe(). Either the writer sees us, or
	 * we see only slots that it has not retired. Were both missed, it could
	 * refill a slot that we go on to read. arm64: LDADDAL.
	 */
	add_seq(&ring->readers, 1);
	return 0;
}

void htally_rcu_leave(struct htally_ring *ring)
{
	struct section *section = section_of(ring);

	if (section && !--section->depth)
		end_section(section);
}

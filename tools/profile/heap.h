/* SPDX-License-Identifier: MIT */
/*
 * One view of the heap, with its estimates made to agree with the counters.
 *
 * The sites of one purpose form a pool. If the purpose counts just the objects
 * that are sampled, the pool is scaled to its exact bytes; otherwise those are a
 * ceiling. What no sample stands for becomes a site of its own, so that the
 * view adds up. docs/profiles.md has the method.
 */
#ifndef HTALLY_TOOLS_PROFILE_HEAP_H
#define HTALLY_TOOLS_PROFILE_HEAP_H

#include "export/read/profile.h"

struct heap_query {
	enum htally_view view;
	const struct htally_moment *moment; /* what was held then; or NULL */
	bool raw;    /* leave the estimates as they are */
	bool labels; /* give each label's slice of a site a share of its own */
	bool gross;  /* leave outer purposes the bytes of the spaces in them */
	bool own;    /* leave out what a forked child has inherited */
	/* Or NULL. By id: inherited bytes that another process's heap shows. */
	const double *covered;
};

/* How far above the peak that it saw a host's heap is apt to have gone. */
#define HEAP_STRETCH (1 + 1.0 / 64)

enum pool_rule {
	POOL_PLAIN,
	POOL_CAPPED,
	POOL_SCALED,
};

struct pool {
	enum pool_rule rule;
	double exact;	 /* bytes, as counted */
	double bytes;	 /* of its shares, as asked for */
	double variance; /* of that sum, were there no counter */
	double widest;	 /* what one sample may stand for, seen or not */
	double missed; /* bytes with no sample, which may be any of its sites' */
	double lent;   /* bytes that it gave up to the spaces inside it */
	double lent_margin; /* by how much that may be off */
	double inherited;   /* counted bytes from before a fork; not in exact */
	double slack; /* of those, what may have been freed and allocated again */
	double blind; /* what a sample stands for at any of its sites, if picked */
	bool has_gaps; /* see HTALLY_SAMPLED_GAPS */
};

/* What one site has. */
struct share {
	const struct htally_site *site;
	const struct pool *pool;
	double bytes;
	double objects;
	double weight;	      /* its variance for each byte */
	double object_weight; /* and that of its objects, for each object */
	double ratio;	      /* of counted bytes to those asked for */
	double doubt;	      /* bytes of it that may be rounding after all */
};

struct interval {
	double low;
	double high;
};

struct heap {
	struct share *shares; /* pool by pool; none is empty */
	size_t count;
	double bytes;
	struct interval interval;
	double counted;	  /* the exact bytes of the pools that are scaled */
	double bound;	  /* and of those that are only capped */
	double inherited; /* at a fork, even if the query leaves it out */
	bool scaled;	  /* some pool is */
	bool capped;	  /* some estimate was above its ceiling */
	double stretch;	  /* the peak may have been this many times as large */
	double part_stretch; /* and is apt to have been, for one holder */
	bool biased;	     /* so @interval means nothing */
	uint64_t time_ns;

	struct pool *pools;
	struct htally_loaded_site *made; /* the sites that stand for no stack */
	size_t made_count;
	struct htally_loaded_site *unsliced; /* of a moment: see slices.c */
};

/* The view that it gives: survivors only where the host had marked some. */
enum htally_view heap_view(const struct htally_recording *recording,
			   const struct heap_query *query);
void heap_read(struct heap *heap, const struct htally_recording *recording,
	       const struct heap_query *query);
void heap_free(struct heap *heap);
/* Its bytes that a collector looks after. */
double heap_collected(const struct heap *heap);

/* True of [not sampled] and its like, which no code is to blame for. */
static inline bool site_is_made_up(const struct htally_site *site)
{
	return ((const struct htally_loaded_site *)(const void *)site)
		->stand_in;
}

/* Those bytes may be any label's, so they don't count as having none. */
static inline const char *site_label(const struct htally_site *site)
{
	const struct htally_loaded_site *loaded = (const void *)site;

	return loaded->stand_in ? loaded->stand_in : site->label;
}

/* Its variance for each unit. */
static inline double weight_of(struct htally_estimate estimate)
{
	return estimate.value > 0 ? estimate.variance / estimate.value : 0;
}

static inline struct htally_estimate
moment_bytes(const struct htally_moment_holder *holder)
{
	const double bytes = (double)holder->bytes / (1 << HTALLY_BYTE_BITS);

	return (struct htally_estimate){ bytes, bytes * holder->variance };
}

/* A moment has no variance for objects, so they are taken to be of one size. */
static inline struct htally_estimate
moment_objects(const struct htally_moment_holder *holder)
{
	const double objects = holder->objects,
		     bytes = moment_bytes(holder).value;

	return (struct htally_estimate){
		objects,
		bytes > 0 ? objects * objects * holder->variance / bytes : 0
	};
}

/* Some shares, added in the heap's order. It starts zeroed. */
struct heap_sum {
	double bytes;
	double objects;
	double variance;
	double object_variance;
	double variance_down, variance_up; /* what the counters leave of that */
	double doubt;
	double rounding;
	double missed;
	bool biased; /* its interval would rest on an unfair sampler */
	double lent_down, lent_up; /* see tools/profile/nested.c */
	/* Those of the pool at hand. */
	const struct pool *pool;
	double part;
	double part_variance;
	bool whole_pools; /* set it if the sum has all of each of its pools */
	bool whole_heap;  /* and this if it has all pools */
};

void heap_sum_add(struct heap_sum *sum, const struct share *share);
/* Its 95% interval. */
struct interval heap_sum_finish(struct heap_sum *sum, const struct heap *heap);

#endif

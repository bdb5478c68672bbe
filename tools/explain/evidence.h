/* SPDX-License-Identifier: MIT */
/* What the files that make findings share. */
#ifndef HTALLY_TOOLS_EXPLAIN_EVIDENCE_H
#define HTALLY_TOOLS_EXPLAIN_EVIDENCE_H

#include "tools/explain/findings.h"
#include "tools/explain/usage.h"
#include "tools/profile/garbage.h"
#include "tools/profile/holders.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

#define SIZE(bytes) human_size(bytes).text
#define TIME(ns) human_time(ns).text

struct evidence {
	struct findings *findings;
	const struct target *target;
	const struct htally_recording *recording;
	char *operand; /* the target, for a command that we suggest */
	struct profile profile;
	struct past past;
	struct usage usage;
	/* What was in use: by the counters, or with none by the samples. */
	struct series used;
	struct series more;	 /* how far its interval reaches above that */
	struct series survivors; /* of a collected heap; otherwise 0 */
	size_t end; /* the last point before the host took its heap down */
	/* RSS that the heap can't be the cause of, if that is most of it. */
	double outside;
	bool grows;
	bool peak_explained; /* a finding has named its holder */
};

/* Adds a finding, to which finding_say() appends. */
struct finding *finding_add(struct findings *findings, const char *kind,
			    enum rank rank, double bytes);
void finding_say(struct finding *finding, const char *fmt, ...) __printf(2, 3);
void findings_sort(struct findings *findings);
/* Appends a stack, or a site's first frames, innermost first. */
void finding_say_frames(struct finding *finding,
			const struct symbol *const *stack, size_t depth);
void finding_say_stack(struct finding *finding, struct evidence *evidence,
		       const struct htally_site *site);
/* The same, and makes its first function the one that is blamed. */
void finding_blame(struct finding *finding, struct evidence *evidence,
		   const struct htally_site *site);
void finding_say_purpose(struct finding *finding,
			 const struct evidence *evidence, uint32_t id);
/* Appends the largest part that is not live; with @cause, and what is behind it. */
enum account_part finding_say_largest(struct finding *finding,
				      const struct statement *statement,
				      bool cause);
/* Appends a holder's interval, or that it has none; nothing if it is exact. */
void finding_say_interval(struct finding *finding, const struct holder *holder);
/* Adds the caution that gives a host's reason, unless @bias is NULL or was said. */
void findings_of_bias(struct findings *findings, const char *bias);
/* Appends how to get samples that would name a holder of @bytes. */
void finding_say_how_to_sample(struct finding *finding,
			       const struct evidence *evidence, double bytes);

/* The frames that tell one holder from another. */
#define BLAME_DEPTH 3

/* Whether a stack names code, unlike [overflow] or [not sampled]. */
bool site_names_code(const struct htally_site *site);
uint64_t evidence_figure(const struct evidence *evidence,
			 enum htally_stat stat);
/* "now", "at the end", or "at 2.5s". */
struct human evidence_when(const struct evidence *evidence, size_t point);

/*
 * Whether most of the allocations up to point @last came after point @turn, by
 * which there had been @gain bytes or more. @purpose is -1 for all.
 */
bool was_start_up(const struct evidence *evidence, int64_t purpose, size_t turn,
		  size_t last, double gain);

/* Each adds its own. Later ones use what earlier ones left in @evidence. */
bool findings_have_said(const struct findings *findings, const char *sentence);

void find_fate(struct evidence *evidence);
void find_resident(struct evidence *evidence);
void find_pins(struct evidence *evidence);
/* After those two. */
void find_kept(struct evidence *evidence);
void find_growth(struct evidence *evidence);
void find_holder(struct evidence *evidence);
void find_peak(struct evidence *evidence);
void find_spikes(struct evidence *evidence);
void find_pauses(struct evidence *evidence);
/* True if it shows that the live figures are false. */
bool find_library_apart(struct evidence *evidence);
void find_unmeasured(struct evidence *evidence);
void find_recycled(struct evidence *evidence);
void find_cautions(struct evidence *evidence);

#endif

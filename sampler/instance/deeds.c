// SPDX-License-Identifier: MIT
/* What a host tells its recording about the process. */
#include "sampler/instance/instance.h"

void htally_set_title(struct htally *tally, const char *title)
{
	char *to;
	size_t i = 0;

	if (!tally || !htally_region_writable(&tally->region))
		return;
	to = htally_host_badge(&tally->region)->title;
	for (; title && title[i] && i < HTALLY_TITLE_SIZE - 1; i++)
		store_relaxed(&to[i], title[i]);
	store_relaxed(&to[i], '\0');
}

static uint32_t flags_for(const struct htally_host_section *host,
			  enum htally_deed deed, int value)
{
	if (deed == HTALLY_DEED_CHILD)
		return HTALLY_HOST_HAD_CHILD;
	if (deed == HTALLY_DEED_EXEC)
		return HTALLY_HOST_EXEC | (value ? HTALLY_HOST_SEQUEL_DUE : 0);
	if (deed != HTALLY_DEED_EXIT)
		return 0;
	return (uint32_t)(value & 0xff) << HTALLY_HOST_STATUS_SHIFT |
	       (load_relaxed(&host->exited) ? 0 : HTALLY_HOST_ABRUPT);
}

void htally_note_deed(struct htally *tally, enum htally_deed deed, int value)
{
	struct htally_host_section *host;
	uint32_t clear = 0;

	if (!tally || !htally_region_writable(&tally->region))
		return;
	host = htally_region_section(&tally->region, HTALLY_SECTION_HOST);
	if (deed == HTALLY_DEED_EXEC_FAILED || deed == HTALLY_DEED_EXIT)
		clear = HTALLY_HOST_EXEC | HTALLY_HOST_SEQUEL_DUE |
			HTALLY_HOST_STATUS_MASK;
	__atomic_fetch_and(&host->flags, ~clear, __ATOMIC_RELAXED);
	__atomic_fetch_or(&host->flags, flags_for(host, deed, value),
			  __ATOMIC_RELAXED);
	if (deed == HTALLY_DEED_EXIT)
		htally_finish(tally);
}

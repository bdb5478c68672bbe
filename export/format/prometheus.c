// SPDX-License-Identifier: MIT
/*
 * Prometheus's text format, version 0.0.4. A family may appear only once, so
 * the loop over hosts is inside the loop over families. No series has a
 * timestamp: the textfile collector refuses them.
 */
#include "export/format/prometheus.h"

#include "export/format/escape.h"
#include "export/format/format.h"
#include "export/format/inherited.h"
#include "export/format/losses.h"

/* Its name is heaptally[_GROUP]_NAME[UNIT][_total]. */
struct family {
	const char *group;
	const char *name;
	const char *unit;
	const char *help;
	bool counter;
};

struct writer {
	struct htally_text *out;
	const struct htally_prom_source *sources;
	size_t count;
	struct family family;
	bool described; /* the family has its HELP and TYPE */
	bool labelled;	/* the series has a label */
};

enum field {
	LIVE,
	PEAK,
	UNIT,
	UNACCOUNTED,
	INHERITED,
	/* The rest are counters. */
	ADDED,
	REMOVED,
	ADDED_CALLS,
	REMOVED_CALLS,
};

static const struct row_family {
	enum htally_row_kind kind;
	enum field field;
	const char *name;
	const char *help;
} row_families[] = {
	{ HTALLY_ROW_PURPOSE, LIVE, "live_bytes",
	  "Allocated for a purpose and not yet freed." },
	{ HTALLY_ROW_PURPOSE, PEAK, "live_peak_bytes",
	  "The most seen live for a purpose." },
	{ HTALLY_ROW_PURPOSE, INHERITED, "inherited_bytes",
	  "Of a forked child's live bytes, those that may be its parent's too." },
	{ HTALLY_ROW_PURPOSE, ADDED, "allocated_bytes",
	  "Allocated for a purpose." },
	{ HTALLY_ROW_PURPOSE, REMOVED, "freed_bytes", "Freed from a purpose." },
	{ HTALLY_ROW_PURPOSE, ADDED_CALLS, "allocations",
	  "Calls that allocated for a purpose." },
	{ HTALLY_ROW_PURPOSE, REMOVED_CALLS, "frees",
	  "Calls that freed from a purpose." },
	{ HTALLY_ROW_MAPPED, LIVE, "mapped_bytes",
	  "What a space has mapped now, from all sources." },
	{ HTALLY_ROW_MAPPED, PEAK, "mapped_peak_bytes",
	  "The most seen mapped by a space." },
	{ HTALLY_ROW_MAPPED, UNACCOUNTED, "unaccounted_bytes",
	  "Mapped by a space, and live for none of its purposes." },
	{ HTALLY_ROW_MAPPED, ADDED, "map_bytes", "Mapped by a space so far." },
	{ HTALLY_ROW_MAPPED, REMOVED, "unmap_bytes",
	  "Unmapped by a space so far." },
	{ HTALLY_ROW_MAPPED, ADDED_CALLS, "maps",
	  "Calls that mapped for a space." },
	{ HTALLY_ROW_MAPPED, REMOVED_CALLS, "unmaps",
	  "Calls that unmapped for a space." },
	{ HTALLY_ROW_MAPPED, UNIT, "unit_bytes",
	  "The size of the unit that a space counts in." },
	{ HTALLY_ROW_SOURCE, LIVE, "source_mapped_bytes",
	  "What a source has mapped now." },
	{ HTALLY_ROW_SOURCE, PEAK, "source_mapped_peak_bytes",
	  "The most seen mapped by a source." },
	{ HTALLY_ROW_SOURCE, ADDED, "source_map_bytes",
	  "Mapped by a source so far." },
	{ HTALLY_ROW_SOURCE, REMOVED, "source_unmap_bytes",
	  "Unmapped by a source so far." },
	{ HTALLY_ROW_SOURCE, ADDED_CALLS, "source_maps",
	  "Calls that mapped for a source." },
	{ HTALLY_ROW_SOURCE, REMOVED_CALLS, "source_unmaps",
	  "Calls that unmapped for a source." },
	{ HTALLY_ROW_GAUGE, LIVE, "value", "A gauge that the host sets." },
	{ HTALLY_ROW_GAUGE, PEAK, "value_peak",
	  "The highest value seen of a gauge." },
};

static void begin_family(struct writer *writer, struct family family)
{
	writer->family = family;
	writer->described = false;
}

static void put_name(const struct writer *writer)
{
	const struct family *family = &writer->family;

	htally_text_str(writer->out, "heaptally_");
	if (family->group && *family->group) {
		htally_text_str(writer->out, family->group);
		htally_text_char(writer->out, '_');
	}
	htally_text_snake(writer->out, family->name);
	if (family->unit)
		htally_text_str(writer->out, family->unit);
	if (family->counter)
		htally_text_str(writer->out, "_total");
}

static void put_comment(const struct writer *writer, const char *start,
			const char *text)
{
	htally_text_str(writer->out, start);
	put_name(writer);
	htally_text_char(writer->out, ' ');
	htally_text_str(writer->out, text);
	htally_text_char(writer->out, '\n');
}

static void begin_label(struct writer *writer, const char *name)
{
	htally_text_char(writer->out, writer->labelled ? ',' : '{');
	htally_text_str(writer->out, name);
	htally_text_char(writer->out, '=');
	writer->labelled = true;
}

static void put_label(struct writer *writer, const char *name,
		      const char *value)
{
	begin_label(writer, name);
	htally_escape(writer->out, value, HTALLY_AS_LABEL);
}

static void put_number_label(struct writer *writer, const char *name,
			     uint32_t value)
{
	begin_label(writer, name);
	htally_text_char(writer->out, '"');
	htally_text_u64(writer->out, value, 0);
	htally_text_char(writer->out, '"');
}

static void begin_series(struct writer *writer,
			 const struct htally_prom_source *source)
{
	if (!writer->described) {
		put_comment(writer, "# HELP ", writer->family.help);
		put_comment(writer, "# TYPE ",
			    writer->family.counter ? "counter" : "gauge");
	}
	writer->described = true;
	writer->labelled = false;
	put_name(writer);
	if (source->host) {
		put_label(writer, "process", source->host->name);
		put_number_label(writer, "pid", source->host->pid);
		put_label(writer, "run", source->run);
	}
}

static void end_series(const struct writer *writer, __int128 units,
		       uint64_t unit_bytes)
{
	htally_text_str(writer->out, writer->labelled ? "} " : " ");
	htally_text_product(writer->out, units, unit_bytes);
	htally_text_char(writer->out, '\n');
}

static void end_seconds(const struct writer *writer, uint64_t ns)
{
	htally_text_str(writer->out, writer->labelled ? "} " : " ");
	htally_text_seconds(writer->out, ns);
	htally_text_char(writer->out, '\n');
}

static void end_info(struct writer *writer, const struct htally_host *host)
{
	put_label(writer, "program", host->program);
	put_number_label(writer, "uid", host->uid);
	put_number_label(writer, "tally", host->instance);
	put_number_label(writer, "rseq", host->rseq);
	end_series(writer, 1, 1);
}

static void end_up(struct writer *writer, const struct htally_host *host)
{
	end_series(writer, host->state == HTALLY_HOST_LIVE, 1);
}

static void end_died(struct writer *writer, const struct htally_host *host)
{
	end_series(writer, host->state == HTALLY_HOST_DIED, 1);
}

static void end_start(struct writer *writer, const struct htally_host *host)
{
	end_seconds(writer, host->started_ns);
}

static const struct host_family {
	const char *name;
	const char *help;
	void (*end)(struct writer *writer, const struct htally_host *host);
} host_families[] = {
	{ "info", "Who the host is; always 1.", end_info },
	{ "up", "Whether the host is running.", end_up },
	{ "died", "Whether the host was killed or crashed.", end_died },
	{ "start_time_seconds",
	  "When the instance was made, since the Unix epoch.", end_start },
};

static void put_hosts(struct writer *writer, const struct host_family *family)
{
	begin_family(writer, (struct family){ .name = family->name,
					      .help = family->help });
	for (size_t i = 0; i < writer->count; i++) {
		if (!writer->sources[i].host)
			continue;
		begin_series(writer, &writer->sources[i]);
		family->end(writer, writer->sources[i].host);
	}
}

static __int128 field_of(const struct htally_row *row, enum field field)
{
	const __int128 values[] = {
		[LIVE] = row->live,
		[PEAK] = row->peak,
		[UNIT] = 1,
		[UNACCOUNTED] = row->unaccounted,
		[INHERITED] = row->live,
		[ADDED] = row->added,
		[REMOVED] = row->removed,
		[ADDED_CALLS] = row->added_calls,
		[REMOVED_CALLS] = row->removed_calls,
	};

	return values[field];
}

static void put_row(struct writer *writer,
		    const struct htally_prom_source *source, uint32_t id,
		    enum field field)
{
	struct htally_row row;

	htally_snapshot_row(source->snap, id, &row);
	/* A host that counts no mapping has nothing to account for. */
	if (field == UNACCOUNTED && row.live <= 0)
		return;
	if (field == INHERITED) {
		row.live =
			htally_inherited_left(source->lineage, &row, row.live);
		if (row.live < 0)
			return;
	}
	/* A total that later fell back would be taken for a restart. */
	if (source->snap->notes)
		row.added -= source->snap->notes[id].assumed;
	begin_series(writer, source);
	if (row.kind != HTALLY_ROW_GAUGE)
		put_label(writer, "space", row.space);
	if (row.kind != HTALLY_ROW_MAPPED)
		put_label(writer, htally_row_kind_name(row.kind), row.name);
	end_series(writer, field_of(&row, field),
		   field >= ADDED_CALLS ? 1 : row.unit_bytes);
}

static void put_rows(struct writer *writer, const struct row_family *family)
{
	begin_family(writer,
		     (struct family){ .name = family->name,
				      .help = family->help,
				      .counter = family->field >= ADDED });
	for (size_t i = 0; i < writer->count; i++) {
		const struct htally_prom_source *source = &writer->sources[i];

		for (uint32_t id = 0; id < source->snap->count; id++)
			if (source->snap->names[id].kind == family->kind)
				put_row(writer, source, id, family->field);
	}
}

static void put_outers_of(struct writer *writer,
			  const struct htally_prom_source *source,
			  uint32_t space)
{
	const struct htally_snapshot *snap = source->snap;
	const struct htally_name *names = snap->names;
	uint32_t id;

	for (size_t i = 0;
	     (id = htally_snapshot_outer_id(snap, space, i)) < snap->count;
	     i++) {
		begin_series(writer, source);
		put_label(writer, "space", names[space].text);
		put_label(writer, "outer_space", names[names[id].space].text);
		put_label(writer, "outer_purpose", names[id].text);
		end_series(writer, 1, 1);
	}
}

static void put_outers(struct writer *writer)
{
	begin_family(
		writer,
		(struct family){
			.name = "space_inside",
			.help = "A purpose that a space lives in, and which counts its bytes too; always 1." });
	for (size_t i = 0; i < writer->count; i++) {
		const struct htally_prom_source *source = &writer->sources[i];

		for (uint32_t id = 0; id < source->snap->count; id++)
			if (source->snap->names[id].kind == HTALLY_ROW_MAPPED)
				put_outers_of(writer, source, id);
	}
}

static uint64_t scale_of(const struct htally_prom_source *source,
			 enum htally_unit unit)
{
	if (unit != HTALLY_UNIT_PAGES && unit != HTALLY_UNIT_PAGES_PER_S)
		return 1;
	return source->host ? source->host->gc_page_bytes :
			      htally_snapshot_stat(source->snap,
						   HTALLY_STAT_GC_PAGE_BYTES);
}

static struct family family_of(const struct htally_figure *figure)
{
	static const char *const units[] = {
		[HTALLY_UNIT_COUNT] = NULL,
		[HTALLY_UNIT_NS] = "_seconds",
		[HTALLY_UNIT_BYTES] = "_bytes",
		[HTALLY_UNIT_PAGES] = "_bytes",
		[HTALLY_UNIT_PAGES_PER_S] = "_bytes_per_second",
	};

	return (struct family){ figure->group, figure->key, units[figure->unit],
				htally_figure_help(figure),
				figure->cumulative };
}

static void end_figure(const struct writer *writer,
		       const struct htally_prom_source *source,
		       const struct htally_figure *figure, uint64_t value)
{
	if (figure->unit == HTALLY_UNIT_NS)
		end_seconds(writer, value);
	else
		end_series(writer, value, scale_of(source, figure->unit));
}

static void put_figure(struct writer *writer,
		       const struct htally_figure *figure)
{
	const struct htally_loss *loss = htally_loss_of(figure->stat);
	/* increase() would miss the first loss of a series that began with it. */
	const bool always = (loss && !loss->rare) || !*figure->group ||
			    figure->stat == HTALLY_STAT_MISSED;

	begin_family(writer, family_of(figure));
	for (size_t i = 0; i < writer->count; i++) {
		const struct htally_prom_source *source = &writer->sources[i];

		if ((!always && !htally_figure_in_use(figure, source->snap)) ||
		    htally_figure_absent(figure, source->snap))
			continue;
		begin_series(writer, source);
		end_figure(writer, source, figure,
			   htally_snapshot_stat(source->snap, figure->stat));
	}
}

/* A family of its own, or a sum over the whole heap's would count twice. */
static void put_kinds(struct writer *writer, const struct htally_figure *figure)
{
	begin_family(writer, family_of(figure));
	writer->family.group = "gc_kind";
	for (size_t i = 0; i < writer->count; i++) {
		const struct htally_prom_source *source = &writer->sources[i];
		const struct htally_snapshot *snap = source->snap;

		for (uint32_t kind = 0; kind < snap->kind_count; kind++) {
			begin_series(writer, source);
			put_label(writer, "kind", snap->kinds[kind].name);
			end_figure(writer, source, figure,
				   htally_kind_value(snap, kind, figure));
		}
	}
}

void htally_prom_print(struct htally_text *out,
		       const struct htally_prom_source *sources, size_t count)
{
	struct writer writer = { .out = out,
				 .sources = sources,
				 .count = count };
	const struct htally_figure *figure = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(host_families); i++)
		put_hosts(&writer, &host_families[i]);
	while ((figure = htally_head_after(figure)))
		put_figure(&writer, figure);
	for (size_t i = 0; i < ARRAY_SIZE(row_families); i++)
		put_rows(&writer, &row_families[i]);
	put_outers(&writer);
	while ((figure = htally_figure_after(figure)))
		put_figure(&writer, figure);
	while ((figure = htally_kind_figure_after(figure)))
		put_kinds(&writer, figure);
}

static void print_snapshot(struct htally_text *out,
			   const struct htally_snapshot *snap)
{
	const struct htally_prom_source source = { .snap = snap };

	htally_prom_print(out, &source, 1);
}

htally_printer_fn *htally_printer_prometheus(void)
{
	return print_snapshot;
}

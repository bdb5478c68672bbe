// SPDX-License-Identifier: MIT
/*
 * Julia puts quotes around a name and escapes nothing, and some names are stale
 * memory. So no JSON parser will do: only what follows a quote tells whether it
 * ends a name. Names are tried as JSON until one is not, and from then on a
 * backslash means nothing.
 */
#include "tools/pages/slots.h"

#include <string.h>

#include "tools/util/cli.h"

_Static_assert(STREAM_PADDING >= RECENT_BYTES, "names are loaded whole");

/* One attempt to find the end of a name in the window. */
struct scan {
	const char *name;
	const char *end;
	bool starved; /* the answer may change with more of the file */
};

/* The end of the file fits everything, so that it is reported as a cut. */
static bool accept_char(struct scan *scan, const char **at, char c)
{
	*at = skip_space(*at);
	if (*at == scan->end)
		return scan->starved = true;
	if (**at != c)
		return false;
	++*at;
	return true;
}

/* @at follows what may be the list's ']'. */
static bool ends_page(struct scan *scan, const char *at)
{
	if (accept_char(scan, &at, ',') && accept_char(scan, &at, '"'))
		return true;
	if (!accept_char(scan, &at, '}'))
		return false;
	accept_char(scan, &at, ',');
	if (accept_char(scan, &at, '{'))
		return accept_char(scan, &at, '"');
	if (!accept_char(scan, &at, ']'))
		return false;
	if (accept_char(scan, &at, ',') && accept_char(scan, &at, '"'))
		return true;
	return accept_char(scan, &at, '}');
}

static bool preceded_by(const struct scan *scan, const char *at,
			const char *text)
{
	const size_t len = strlen(text);

	return (size_t)(at - scan->name) >= len && !memcmp(at - len, text, len);
}

/* Julia shows the symbol that is a comma as Symbol(",") or var",". */
static bool may_open_symbol(const struct scan *scan, const char *quote)
{
	return preceded_by(scan, quote, "Symbol(") ||
	       preceded_by(scan, quote, "var");
}

static bool opens_comma_symbol(struct scan *scan, const char *quote)
{
	scan->starved |= quote + 3 == scan->end;
	if (quote[3] != ')' && quote[3] != '}' && quote[3] != ',')
		return false;
	return may_open_symbol(scan, quote);
}

/* @inner is the number of quotes that the name has had. */
static bool ends_name(const struct slots *slots, struct scan *scan,
		      const char *quote, size_t inner)
{
	const char *at = quote + 1;
	bool comma;

	if (likely(at[0] == ',' && at[1] == '"'))
		return !slots->julia || !opens_comma_symbol(scan, quote);
	/* In other writers' files, this is a slip for the caller to report. */
	if (!inner && !slots->julia && (*at == ',' || skip_space(at) != at))
		return true;
	comma = accept_char(scan, &at, ',');
	if (accept_char(scan, &at, ']'))
		return ends_page(scan, at);
	if (!comma || !accept_char(scan, &at, '"'))
		return false;
	/* Spaced out: either the next name, or as in Pair{"a", "b"}. */
	if (memchr(quote, '\n', (size_t)(at - quote)))
		return true;
	return inner % 2 == 0 && !(slots->tight && slots->names.raw);
}

static const char *next_quote(struct scan *scan, const char *from)
{
	const char *quote = memchr(from, '"', (size_t)(scan->end - from));

	scan->starved |= !quote;
	return quote;
}

static bool is_escaped(const char *quote)
{
	const char *first = quote;

	/* The opening quote stops this. */
	while (first[-1] == '\\')
		first--;
	return (quote - first) % 2;
}

static const char *find_json_end(const struct slots *slots, struct scan *scan)
{
	const char *quote = next_quote(scan, scan->name);

	while (quote && is_escaped(quote))
		quote = next_quote(scan, quote + 1);
	return quote && ends_name(slots, scan, quote, 0) ? quote : NULL;
}

static const char *find_raw_end(const struct slots *slots, struct scan *scan)
{
	const char *quote = next_quote(scan, scan->name);

	for (size_t inner = 0; quote && !ends_name(slots, scan, quote, inner);
	     inner++)
		quote = next_quote(scan, quote + 1);
	return quote;
}

/* Gives the closing quote of the name at in->next, or NULL after a failure. */
static const char *find_end(const struct slots *slots, struct stream *in)
{
	for (;;) {
		struct scan scan = { in->next + 1, in->end, false };
		const char *quote =
			slots->names.raw ? NULL : find_json_end(slots, &scan);

		/* Only Julia would end its last name with a backslash. */
		if (!quote && (slots->julia || !scan.starved))
			quote = find_raw_end(slots, &scan);
		if (likely(quote && (!scan.starved || in->ended)))
			return quote;
		if (in->ended) {
			const uint64_t start = stream_offset(in);

			in->next = in->end;
			stream_fail_at(
				in, stream_offset(in),
				"the file is cut short, or damaged: the name at byte %ju has no end",
				(uintmax_t)start);
			return NULL;
		}
		if (!stream_more(in) && !in->ended) {
			stream_fail_at(in, stream_offset(in),
				       "a name has no end within %zu MiB",
				       STREAM_WINDOW_MAX >> 20);
			return NULL;
		}
	}
}

/* A name can hold nearly anything, but these show that it ran over damage. */
static int check_name(struct stream *in, const char *name, size_t len)
{
	static const char julia[] = "{\"address\":", any[] = "\"object_size\":";
	const char *zero = memchr(name, '\0', len);

	if (zero)
		return stream_fail_at(
			in, stream_offset(in) + (uint64_t)(zero - in->next),
			"the file is damaged: a zero byte in a name");
	if (memmem(name, len, julia, sizeof(julia) - 1) ||
	    memmem(name, len, any, sizeof(any) - 1))
		return stream_fail_at(
			in, stream_offset(in),
			"the file is damaged: a name runs into the next page");
	return 0;
}

/* Whether its first quote ends it wherever a comma and a name follow. */
static bool is_simple(const char *name, const char *quote)
{
	const struct scan scan = { .name = name };

	return !memchr(name, '"', (size_t)(quote - name)) &&
	       quote[-1] != '\\' && !may_open_symbol(&scan, quote);
}

static int read_name(struct slots *slots, struct stream *in, uint32_t *type)
{
	const char *quote = find_end(slots, in);
	const char *name = in->next + 1;
	size_t len;

	if (!quote)
		return -EINVAL;
	len = (size_t)(quote - name);
	if (!spelling_find(&slots->names, name, len, type)) {
		if (check_name(in, name, len))
			return -EINVAL;
		*type = spelling_add(&slots->names, name, len);
	}
	if (len < RECENT_BYTES && is_simple(name, quote))
		recent_add(&slots->recent, name, len, *type);
	slots->empty = spelling_is_empty(name, len);
	in->next = quote + 1;
	return 0;
}

/*
 * Takes the comma after a name of @len bytes with its quotes, and then each
 * copy of both that another name follows. Returns how many copies.
 */
static uint32_t take_repeats(struct slots *slots, struct stream *in, size_t len)
{
	const char *first = in->next - len;
	const char *at = skip_space(in->next + 1);
	const size_t stride = (size_t)(at - first);
	uint32_t count = 0;

	slots->tight |= in->next[1] == '"';
	while ((size_t)(in->end - at) > stride && at[1] == first[1] &&
	       at[stride] == '"' && !memcmp(at, first, stride)) {
		at += stride;
		count++;
	}
	in->next = at;
	return count;
}

/* Has no branch on the type, for the reason in recent.h. */
static inline void add_run(struct slots *slots, struct htally_census_page *page,
			   uint32_t type, uint32_t count)
{
	const bool same = page->run_count && slots->last.type == type;

	if (unlikely(page->run_count == slots->room)) {
		slots->room = MAX_OF(2 * slots->room, 1024);
		slots->runs = cli_resize(slots->runs, slots->room,
					 sizeof(*slots->runs));
	}
	page->slots += count;
	page->live_slots += count * (type != HTALLY_GARBAGE);
	page->run_count += !same;
	slots->last.type = type;
	slots->last.count = slots->last.count * same + count;
	slots->runs[page->run_count - 1] = slots->last;
}

/* A short cut past recent names, where ends_name() would agree at once. */
static void take_recent(struct slots *slots, struct stream *in,
			struct htally_census_page *page)
{
	const char *at = in->next;

	while (*at == '"' && page->slots < HTALLY_CENSUS_SLOTS_MAX) {
		const struct recent_name *name =
			recent_find(&slots->recent, at + 1);
		const char *next;

		if (!name || at[name->len + 2] != ',')
			break;
		next = at + name->len + 3;
		slots->tight |= *next == '"';
		if (*next != '"' && !slots->julia)
			next = skip_space(next);
		if (*next != '"')
			break;
		add_run(slots, page, name->type, 1);
		at = next;
	}
	in->next = at;
}

int slots_read(struct slots *slots, struct stream *in,
	       struct htally_census_page *page)
{
	bool comma = true;

	while (comma && (likely(*in->next == '"') || stream_peek(in) == '"')) {
		const uint64_t start = stream_offset(in);
		uint32_t type, count = 1;

		if (read_name(slots, in, &type))
			return -EINVAL;
		if (likely(*in->next == ','))
			count += take_repeats(slots, in,
					      stream_offset(in) - start);
		else
			comma = stream_take(in, ',');
		if (count > HTALLY_CENSUS_SLOTS_MAX - page->slots)
			return stream_fail_at(in, start,
					      "a page has more than %u slots",
					      HTALLY_CENSUS_SLOTS_MAX);
		add_run(slots, page, type, count);
		if (comma)
			take_recent(slots, in, page);
	}
	page->runs = slots->runs;
	slots->empty = !page->slots || (page->slots == 1 && slots->empty);
	if (stream_take(in, ']'))
		return 0;
	return stream_expected(in, comma ? "a name in quotes, or ']'" :
					   "',' or ']'");
}

void slots_free(struct slots *slots)
{
	spellings_free(&slots->names);
	free(slots->runs);
}

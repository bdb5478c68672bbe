// SPDX-License-Identifier: MIT
#include "lib/units.h"

#include <string.h>

#include "lib/clock.h"

const char htally_too_large[] = "is too large";
static const char too_fine[] = "is finer than the smallest step";

/* The value is digits / divisor. */
struct decimal {
	uint64_t digits;
	uint64_t divisor;
	const char *unit;
};

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static __cold bool push_digit(uint64_t *value, char digit)
{
	if (*value > (INT64_MAX - (uint64_t)(digit - '0')) / 10)
		return false;
	*value = *value * 10 + (uint64_t)(digit - '0');
	return true;
}

static __cold const char *parse_decimal(const char *text, struct decimal *out)
{
	*out = (struct decimal){ .divisor = 1 };
	if (*text == '-')
		return "is negative";
	if (!is_digit(text[*text == '.']))
		return "is not a number";
	for (; is_digit(*text); text++)
		if (!push_digit(&out->digits, *text))
			return htally_too_large;
	if (*text == '.') {
		/* Trailing zeros add nothing, and could overflow. */
		for (text++; is_digit(text[strspn(text, "0")]); text++)
			if (!push_digit(&out->digits, *text) ||
			    !push_digit(&out->divisor, '0'))
				return "has too many digits";
		text += strspn(text, "0");
	}
	if ((*text == 'e' || *text == 'E') &&
	    (is_digit(text[1]) || text[1] == '+' || text[1] == '-'))
		return "has an exponent; write the digits out";
	out->unit = text + strspn(text, " \t");
	return NULL;
}

static uint64_t gcd(uint64_t a, uint64_t b)
{
	while (b) {
		const uint64_t rest = a % b;

		a = b;
		b = rest;
	}
	return a;
}

static __cold const char *scale(const struct decimal *number, uint64_t factor,
				uint64_t *out)
{
	const uint64_t common = gcd(factor, number->divisor);
	const uint64_t divisor = number->divisor / common;

	/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): @common divides it */
	if (number->digits % divisor)
		return too_fine;
	if (number->digits / divisor > INT64_MAX / (factor / common))
		return htally_too_large;
	*out = number->digits / divisor * (factor / common);
	return NULL;
}

__cold const char *htally_parse_count(const char *text, uint64_t *out)
{
	struct decimal number;
	const char *why = parse_decimal(text, &number);

	if (why)
		return why;
	if (*number.unit || number.divisor != 1)
		return "is not a whole number";
	*out = number.digits;
	return NULL;
}

__cold const char *htally_parse_time(const char *text, bool mpl, uint64_t *out)
{
	static const struct {
		char name[8];
		uint64_t ns;
	} units[] = {
		{ "h", 3600 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "s", NS_PER_S },
		{ "ms", 1000000 },
		{ "m", 1000000 },
		{ "us", 1000 },
		{ "u", 1000 },
		{ "ns", 1 },
		{ "n", 1 },
	};
	struct decimal number;
	const char *why = parse_decimal(text, &number);

	if (why)
		return why;
	if (!*number.unit)
		return "needs a unit: h, min, s, ms, us or ns";
	if (!mpl && !strcmp(number.unit, "m"))
		return "is ambiguous: write ms or min";
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(number.unit, units[i].name))
			return scale(&number, units[i].ns, out);
	return "has an unknown unit: use h, min, s, ms, us or ns";
}

static bool skip_letter(const char **text, char lower)
{
	if ((**text | 0x20) != lower)
		return false;
	++*text;
	return true;
}

__cold const char *htally_parse_size(const char *text, uint64_t *out)
{
	struct decimal number;
	const char *why = parse_decimal(text, &number);
	uint32_t shift = 0;

	if (why)
		return why;
	for (uint32_t i = 0; i < 4 && !shift; i++)
		if (skip_letter(&number.unit, "kmgt"[i]))
			shift = 10 * (i + 1);
	if (shift)
		skip_letter(&number.unit, 'i');
	skip_letter(&number.unit, 'b');
	if (*number.unit)
		return "has an unknown unit: use B, KiB, MiB, GiB or TiB";
	return scale(&number, UINT64_C(1) << shift, out);
}

__cold const char *htally_parse_percent(const char *text, uint64_t *out)
{
	struct decimal number;
	const char *why = parse_decimal(text, &number);

	if (why)
		return why;
	if (strcmp(number.unit, "%") != 0)
		return "needs a percent sign, as in 1%";
	return scale(&number, 10000, out);
}

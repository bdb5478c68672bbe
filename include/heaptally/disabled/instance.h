/* SPDX-License-Identifier: MIT */
/* What <heaptally/instance.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_INSTANCE_H
#define HEAPTALLY_DISABLED_INSTANCE_H

HTALLY_BEGIN_DECLS

#define HTALLY_QUOTED(word) #word
#define HTALLY_SPELLED(macro) HTALLY_QUOTED(macro)

HTALLY_API int htally_opts_parse(struct htally_opts *opts, const char *text,
				 char *err, size_t err_size)
{
	(void)opts, (void)text, (void)err, (void)err_size;
	return 0;
}

HTALLY_API int htally_new(const struct htally_opts *opts, struct htally **out)
{
	(void)opts;
	HTALLY_GIVE(out, struct htally);
	return 0;
}

HTALLY_API int htally_new_explain(const struct htally_opts *opts,
				  struct htally **out, char *err,
				  size_t err_size)
{
	(void)opts, (void)err, (void)err_size;
	HTALLY_GIVE(out, struct htally);
	return 0;
}

HTALLY_API struct htally *htally_off(void)
{
	return HTALLY_HANDLE(struct htally);
}

HTALLY_API void htally_destroy(struct htally *tally)
{
	(void)tally;
}

HTALLY_API bool htally_uses_rseq(const struct htally *tally)
{
	(void)tally;
	return false;
}

HTALLY_API const char *htally_version(void)
{
	return HTALLY_SPELLED(HTALLY_VERSION_MAJOR) "." HTALLY_SPELLED(
		HTALLY_VERSION_MINOR) "." HTALLY_SPELLED(HTALLY_VERSION_PATCH);
}

HTALLY_END_DECLS

#endif

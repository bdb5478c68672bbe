// SPDX-License-Identifier: MIT
/* The cycle collector's runs, from gc.callbacks. Its pages are pools' bytes in use. */
#include "hosts/python/python.h"

#define GENERATIONS 3

static struct htally_gc_kind *kinds[GENERATIONS];
static uint64_t page_bytes;

int collect_start(struct htally *tally, const struct htally_opts *opts)
{
	static const char *const names[GENERATIONS] = { "gen0", "gen1",
							"gen2" };
	int err = 0;

	page_bytes = opts->gc_page_bytes;
	for (size_t i = 0; !err && i < GENERATIONS; i++)
		err = htally_gc_kind_add(tally, names[i], &kinds[i]);
	return err;
}

static const struct htally_gc_kind *kind_of(PyObject *key, PyObject *info)
{
	PyObject *value = PyDict_GetItem(info, key);
	const long generation = value ? PyLong_AsLong(value) : -1;

	PyErr_Clear();
	return generation >= 0 && generation < GENERATIONS ? kinds[generation] :
							     NULL;
}

static void note(PyObject *key, PyObject *phase, PyObject *info)
{
	struct htally *tally = preload_latest;
	const uint64_t pages = (blocks_live() + page_bytes - 1) / page_bytes;

	if (!PyUnicode_CompareWithASCIIString(phase, "start")) {
		htally_gc_start_as(tally, NULL, kind_of(key, info), pages,
				   HTALLY_OFF);
		return;
	}
	htally_gc_end_as(tally, NULL, NULL, HTALLY_GC_TIMED, pages, HTALLY_OFF);
	census_if_due();
}

/* @key is the str "generation". Any code can find us in the list, and call us. */
static PyObject *on_collection(PyObject *key, PyObject *const *args,
			       Py_ssize_t count)
{
	life_check_end();
	if (preload_tally && count == 2 && PyUnicode_Check(args[0]) &&
	    PyDict_Check(args[1]))
		note(key, args[0], args[1]);
	Py_IncRef(Py_None);
	return Py_None;
}

static PyObject *call_directly(PyObject *ours, PyObject *const *args,
			       size_t count,
			       PyObject *keywords __attribute__((unused)))
{
	return on_collection(
		((PyCFunctionObject *)ours)->m_self, args,
		(Py_ssize_t)(count & ~PY_VECTORCALL_ARGUMENTS_OFFSET));
}

PyObject *collect_callback(void)
{
	static PyMethodDef method = {
		"heaptally", (PyCFunction)(void (*)(void))on_collection,
		METH_FASTCALL, NULL
	};
	PyObject *key = PyUnicode_InternFromString("generation");
	PyObject *ours = key ? PyCMethod_New(&method, key, NULL, NULL) : NULL;

	/* The usual way in would fail at the recursion limit. */
	if (ours)
		((PyCFunctionObject *)ours)->vectorcall = call_directly;
	Py_DecRef(key);
	return ours;
}

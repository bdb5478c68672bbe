// SPDX-License-Identifier: MIT
/* Classes and methods, named as in Java's own stack traces. */
#include <string.h>

#include "hosts/jvm/jvm.h"

/* Longer names are cut. They lie on a Java thread's stack. */
#define NAME_SIZE 1024
#define SURROGATE_BYTES 3

struct name {
	char text[NAME_SIZE];
	size_t length;
};

static bool is_surrogate(const unsigned char *text, unsigned char half)
{
	return text[0] == 0xed && (text[1] & 0xf0) == half && text[2];
}

/* The JVM writes a character beyond U+FFFF as two surrogates. UTF-8 doesn't. */
static size_t join_surrogates(const unsigned char *pair, char out[4])
{
	const uint32_t high = (pair[1] & 0xfU) << 6 | (pair[2] & 0x3fU);
	const uint32_t low = (pair[4] & 0xfU) << 6 | (pair[5] & 0x3fU);
	const uint32_t code = 0x10000 + (high << 10 | low);

	out[0] = (char)(0xf0 | code >> 18);
	for (int i = 1; i < 4; i++)
		out[i] = (char)(0x80 | (code >> (18 - 6 * i) & 0x3f));
	return 4;
}

static void add_n(struct name *name, const char *text, size_t length)
{
	const unsigned char *at = (const unsigned char *)text;
	const unsigned char *const end = at + length;

	while (at < end && name->length + 4 < NAME_SIZE) {
		if (is_surrogate(at, 0xa0) &&
		    is_surrogate(at + SURROGATE_BYTES, 0xb0)) {
			name->length +=
				join_surrogates(at, name->text + name->length);
			at += (size_t)2 * SURROGATE_BYTES;
		} else {
			name->text[name->length++] = (char)*at++;
		}
	}
	name->text[name->length] = '\0';
}

static void add(struct name *name, const char *text)
{
	add_n(name, text, strlen(text));
}

static const char *primitive(char letter)
{
	static const char letters[] = "BCDFIJSZ";
	static const char *const names[] = {
		"byte", "char", "double", "float",
		"int",	"long", "short",  "boolean"
	};
	const char *found = letter ? strchr(letters, letter) : NULL;

	return found ? names[found - letters] : "";
}

/*
 * "[Ljava/util/Map$Entry;" becomes "java.util.Map$Entry[]". A lambda's class has
 * a dot and an address after its name, which would differ from run to run.
 */
static void add_signature(struct name *name, const char *signature)
{
	const size_t dimensions = strspn(signature, "[");
	const char *element = signature + dimensions;

	if (*element == 'L')
		add_n(name, element + 1, strcspn(element + 1, ".;"));
	else
		add(name, primitive(*element));
	for (char *at = name->text; (at = strchr(at, '/'));)
		*at = '.';
	for (size_t i = 0; i < dimensions; i++)
		add(name, "[]");
}

static void name_class(struct name *name, jclass class)
{
	char *signature;

	name->length = 0;
	*name->text = '\0';
	if ((*jvm.jvmti)->GetClassSignature(jvm.jvmti, class, &signature, NULL))
		return;
	add_signature(name, signature);
	jvm_release(signature);
}

uint32_t names_type(jclass class)
{
	struct name name;

	name_class(&name, class);
	return htally_type(jvm.tally, name.text);
}

uint32_t names_function(JNIEnv *jni, jmethodID method)
{
	jvmtiEnv *const jvmti = jvm.jvmti;
	struct name name, file = { .length = 0 };
	jclass class;
	char *text;

	if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &class))
		return 0;
	name_class(&name, class);
	if (!(*jvmti)->GetMethodName(jvmti, method, &text, NULL, NULL)) {
		add(&name, ".");
		add(&name, text);
		jvm_release(text);
	}
	if (!(*jvmti)->GetSourceFileName(jvmti, class, &text)) {
		add(&file, text);
		jvm_release(text);
	}
	(*jni)->DeleteLocalRef(jni, class);
	return htally_function(jvm.tally, name.text, file.text);
}

/* The table is in no particular order. */
uint32_t names_line(jmethodID method, jlocation location)
{
	jvmtiLineNumberEntry *table, best = { .start_location = -1 };
	jint count;

	if (location < 0 ||
	    (*jvm.jvmti)->GetLineNumberTable(jvm.jvmti, method, &count, &table))
		return 0;
	for (jint i = 0; i < count; i++)
		if (table[i].start_location <= location &&
		    table[i].start_location > best.start_location)
			best = table[i];
	jvm_release(table);
	return (uint16_t)best.line_number;
}

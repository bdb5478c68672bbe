// SPDX-License-Identifier: MIT
/*
 * copies MAKER USER [FIRST]: loads builds of copy.c globally, FIRST before the
 * others. One makes an instance, and the other uses it and prints how that
 * went.
 */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	void *copies[4] = { NULL };
	void *(*make)(void);
	int (*use)(void *tally);

	for (int i = argc - 1; i > 0 && argc <= 4; i--)
		copies[i] = dlopen(argv[i], RTLD_NOW | RTLD_GLOBAL);
	if (!copies[1] || !copies[2] || !copies[argc - 1])
		return 2;
	make = dlsym(copies[1], "copy_new");
	use = dlsym(copies[2], "copy_use");
	printf("%d\n", use(make()));
	return 0;
}

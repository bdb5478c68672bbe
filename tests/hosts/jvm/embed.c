// SPDX-License-Identifier: MIT
/* A program that is linked with the JVM, and has it keep 32 MiB. */
#include <jni.h>

int main(void)
{
	JavaVMInitArgs args = { .version = JNI_VERSION_1_8 };
	JNIEnv *jni;
	JavaVM *vm;

	if (JNI_CreateJavaVM(&vm, (void **)&jni, &args) ||
	    !(*jni)->NewGlobalRef(jni, (*jni)->NewIntArray(jni, 8 << 20)))
		return 1;
	return (*vm)->DestroyJavaVM(vm);
}

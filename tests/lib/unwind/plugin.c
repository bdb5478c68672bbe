// SPDX-License-Identifier: MIT
/*
 * void plugin_call(void (*fn)(void *), void *arg). Builds with different FRAME
 * sizes have the same layout, and so the same addresses, but different rules.
 */
#define TEXT(x) #x
#define NUMBER(x) TEXT(x)

#ifdef __x86_64__
/* clang-format off */
__asm__(".pushsection .text\n"
	".globl plugin_call\n"
	".type plugin_call, @function\n"
	"plugin_call:\n"
	".cfi_startproc\n"
	"sub $" NUMBER(FRAME) ", %rsp\n"
	".cfi_adjust_cfa_offset " NUMBER(FRAME) "\n"
	"mov %rdi, %rax\n"
	"mov %rsi, %rdi\n"
	"call *%rax\n"
	"add $" NUMBER(FRAME) ", %rsp\n"
	".cfi_adjust_cfa_offset -" NUMBER(FRAME) "\n"
	"ret\n"
	".cfi_endproc\n"
	".popsection");
/* clang-format on */
#else
void plugin_call(void (*fn)(void *), void *arg);
void plugin_call(void (*fn)(void *), void *arg)
{
	char room[FRAME];

	fn(arg);
	__asm__ __volatile__("" : : "r"(room) : "memory");
}
#endif

// SPDX-License-Identifier: BSD-2-Clause
/* A small library with a PLT stub, an inlined call, a local function and a realigned stack. */
int elsewhere(int *number);
int exported(int number);

static inline int inlined(int number)
{
	int aligned[4] __attribute__((aligned(64))) = { number };

	return elsewhere(aligned) + 1;
}

static __attribute__((noinline)) int local(int number)
{
	return number > 3 ? inlined(number) * elsewhere(__builtin_alloca(number)) : number;
}

int exported(int number)
{
	return local(number) + local(number + 1);
}

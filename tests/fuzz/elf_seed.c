// SPDX-License-Identifier: BSD-2-Clause
/* A small library with a PLT stub, an inlined call, a local function, a realigned stack and types.
 */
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

static struct node {
	struct node *next;
	unsigned int flag : 1;
	union {
		int counts[4];
		char *name;
	};
} nodes[4];

int exported(int number)
{
	for (struct node *node = &nodes[number & 3]; node; node = node->next)
		number += node->counts[number & 3] + node->flag;
	return local(number) + local(number + 1) + elsewhere(nodes->counts);
}

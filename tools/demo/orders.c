// SPDX-License-Identifier: BSD-2-Clause
/*
 * orders [LOOKUPS]: adds up orders in a random sequence. With -DFIXED, the two members that it
 * reads share a line.
 */
#include <stdio.h>
#include <stdlib.h>

#define ORDERS (1 << 17)
#define LOOKUPS (4 * ORDERS)

struct order {
	long id;
	long price;
#ifdef FIXED
	long quantity;
#endif
	char customer[112];
	long created;
#ifndef FIXED
	long quantity;
#endif
	char address[112];
} __attribute__((aligned(64)));

static __attribute__((noinline)) long revenue(const struct order *orders, long lookups)
{
	unsigned long seed = 1;
	long sum = 0;

	for (long i = 0; i < lookups; i++) {
		const struct order *order = &orders[(seed >> 32) % ORDERS];

		sum += order->price * order->quantity;
		seed = seed * 6364136223846793005 + 1;
	}
	return sum;
}

int main(int argc, char **argv)
{
	long lookups = argc > 1 ? strtol(argv[1], NULL, 10) : LOOKUPS;
	struct order *orders = aligned_alloc(_Alignof(struct order), ORDERS * sizeof(*orders));

	if (!orders)
		return 1;
	for (long i = 0; i < ORDERS; i++) {
		orders[i].price = i % 100;
		orders[i].quantity = i % 7;
	}
	printf("revenue: %ld\n", revenue(orders, lookups));
	free(orders);
	return 0;
}

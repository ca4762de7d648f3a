// SPDX-License-Identifier: BSD-2-Clause
/*
 * Each function touches the fields that the comment above it lists, and no others. With "or none",
 * the code does not say enough, and the answer must not be a guess. Every array is larger than a
 * cache of 256 KiB.
 */
#include <stddef.h>
#include <stdlib.h>

#define COUNT 8192
#define CASE __attribute__((noinline))

struct order {
	long id;
	long price;
	char note[120];
	int quantity;
	unsigned int urgent : 1, gift : 3;
	char address[112];
};

struct node {
	char payload[72];
	struct node *next;
	char rest[48];
};

struct country {
	char name[80];
	long tax;
};

struct city {
	char name[136];
	struct country *country;
};

struct customer {
	char name[24];
	struct city *city;
	char rest[96];
};

struct point {
	double x, y, z;
};

typedef struct {
	long flags;
	struct {
		struct point low, high;
	} box;
	char label[144];
} shape;

struct histogram {
	long total;
	int before[4 * COUNT * 4];
	int after[4 * COUNT * 4];
};

struct table {
	size_t mask;
	struct node **buckets;
};

struct link {
	struct link *next;
};

struct job {
	char name[64];
	long cost;
	char rest[64];
	struct link link;
};

struct header {
	long count, spare;
};

struct record {
	long key, version, owner, stamp;
};

struct packet {
	int length;
	int checksum;
	long words[];
};

struct sensor {
	char name[56];
	long reading;
	char rest[24];
};

struct sensor sensors[COUNT];
int counters[16 * COUNT];
struct histogram totals;
volatile long sink;

/* touches: struct node.next */
CASE long chase(const struct node *node)
{
	long length = 0;

	for (; node; node = node->next)
		length++;
	return length;
}

/* touches: struct customer.city; struct city.country; struct country.tax */
CASE long two_hops(const struct customer *customer)
{
	return customer->city->country->tax;
}

/* touches: struct order.price; struct order.quantity */
CASE long moving_pointer(const struct order *orders, size_t count)
{
	long sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += orders[i].price * orders[i].quantity;
	return sum;
}

/* touches: struct order.quantity */
CASE long backwards(const struct order *orders, int count)
{
	long sum = 0;

	for (int i = count - 1; i >= 0; i--)
		sum += orders[i].quantity;
	return sum;
}

/* touches: struct order.id */
CASE void stores(struct order *orders, size_t count)
{
	for (size_t i = 0; i < count; i++)
		orders[i].id = (long)i;
}

/* touches: struct order.urgent|gift */
CASE long bit_fields(const struct order *orders, size_t count)
{
	long sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += orders[i].gift;
	return sum;
}

/* touches: struct country.tax; unsigned int via picks */
CASE long random_index(const struct country *countries, const unsigned int *picks, size_t count)
{
	long sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += countries[picks[i]].tax;
	return sum;
}

/* touches: struct sensor.reading */
CASE long global_structs(void)
{
	long sum = 0;

	for (size_t i = 0; i < COUNT; i++)
		sum += sensors[i].reading;
	return sum;
}

/* touches: int via counters */
CASE void global_numbers(size_t step)
{
	for (size_t i = 0; i < COUNT; i++)
		counters[i * step % (16 * COUNT)]++;
}

/* touches: struct histogram.after */
CASE void global_member(size_t step)
{
	for (size_t i = 0; i < COUNT; i++)
		totals.after[i * step % (16 * COUNT)]++;
}

/* touches: shape.box.high.y */
CASE double nested(const shape *shapes, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += shapes[i].box.high.y;
	return sum;
}

static inline __attribute__((always_inline)) double depth_of(const struct point *point)
{
	return point->z;
}

/* touches: shape.box.low.z */
CASE double inlined_accessor(const shape *shapes, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += depth_of(&shapes[i].box.low);
	return sum;
}

/* touches: struct histogram.after */
CASE void inner_array(struct histogram *histogram, size_t step)
{
	for (size_t i = 0; i < COUNT; i++)
		histogram->after[i * step % (16 * COUNT)]++;
}

/* touches: struct histogram.after; or none */
CASE int previous_element(const struct histogram *histogram, size_t index)
{
	return histogram->after[index - 1];
}

/* touches: struct table.mask; struct table.buckets; struct node * via struct table.buckets; struct
 * node.next */
CASE struct node *hash_lookup(const struct table *table, size_t hash)
{
	return table->buckets[hash & table->mask]->next;
}

/* touches: struct link.next; struct job.cost; struct job.link.next */
CASE long container_of(struct link *link)
{
	long sum = 0;

	for (; link; link = link->next) {
		struct job *job = (struct job *)((char *)link - offsetof(struct job, link));

		sum += job->cost;
	}
	return sum;
}

/* touches: struct header.count; struct record.version; or none */
CASE long after_header(const struct header *header)
{
	const struct record *records = (const struct record *)(header + 1);
	long sum = 0;

	for (long i = 0; i < header->count; i++)
		sum += records[i].version;
	return sum;
}

/* touches: struct packet.length; struct packet.words */
CASE long open_array(const struct packet *packet)
{
	long sum = 0;

	for (int i = 0; i < packet->length; i += 8)
		sum += packet->words[i];
	return sum;
}

/* touches: struct order.price; struct country.tax; or none */
CASE long untyped_argument(const void *data, int kind)
{
	const struct country *country = data;
	const struct order *order = data;

	return kind ? order->price : country->tax + 1;
}

/* touches: struct order.id; struct order.price; struct order.quantity; struct order.note */
CASE long in_a_switch(const struct order *orders, size_t count)
{
	long sum = 0;

	for (size_t i = 0; i < count; i++) {
		switch (i % 7) {
		case 0:
			sum += orders[i].id;
			break;
		case 1:
			sum ^= orders[i].price;
			break;
		case 2:
			sum -= orders[i].quantity;
			break;
		case 3:
			sum *= orders[i].note[70];
			break;
		case 4:
			sum |= orders[i].price;
			break;
		case 5:
			sum += 3L * orders[i].quantity;
			break;
		default:
			sum &= orders[i].id;
		}
	}
	return sum;
}

/* touches: struct order.price; struct order.quantity; or none */
CASE long either_member(const struct order *order, int which)
{
	return *(const int *)((const char *)order + (which ? offsetof(struct order, price)
							   : offsetof(struct order, quantity)));
}

static void *zeroed(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		exit(1);
	return memory;
}

static size_t shuffled(size_t index)
{
	return index * 2731 % COUNT;
}

int main(int argc, char **argv)
{
	size_t count = COUNT + (argc > 9);
	struct order *orders = zeroed(count, sizeof(*orders));
	struct node *nodes = zeroed(count, sizeof(*nodes));
	struct country *countries = zeroed(count, sizeof(*countries));
	struct city *cities = zeroed(count, sizeof(*cities));
	struct customer *customers = zeroed(count, sizeof(*customers));
	struct job *jobs = zeroed(count, sizeof(*jobs));
	shape *shapes = zeroed(count, sizeof(*shapes));
	unsigned int *picks = zeroed(count, sizeof(*picks));
	struct histogram *histogram = zeroed(1, sizeof(*histogram));
	struct header *header = zeroed(2 * count + 1, sizeof(struct record));
	struct packet *packet = zeroed(8 * count + 1, sizeof(long));
	struct table table = { count - 1, zeroed(count, sizeof(void *)) };

	for (size_t i = 0; i < count; i++) {
		nodes[shuffled(i)].next = i + 1 < count ? &nodes[shuffled(i + 1)] : NULL;
		jobs[shuffled(i)].link.next = i + 1 < count ? &jobs[shuffled(i + 1)].link : NULL;
		customers[i].city = &cities[shuffled(i)];
		cities[i].country = &countries[shuffled(i)];
		table.buckets[i] = &nodes[shuffled(i)];
		picks[i] = shuffled(i);
	}
	header->count = 2 * (long)count;
	packet->length = 8 * (int)count;
	for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds--;) {
		sink += chase(nodes) + moving_pointer(orders, count) +
			backwards(orders, (int)count);
		stores(orders, count);
		sink += bit_fields(orders, count) + random_index(countries, picks, count);
		sink += global_structs() + container_of(&jobs->link) + after_header(header);
		global_numbers(count + 73);
		global_member(count + 147);
		sink += (long)nested(shapes, count) + (long)inlined_accessor(shapes, count);
		inner_array(histogram, count + 147);
		sink += open_array(packet) + in_a_switch(orders, count);
		for (size_t i = 0; i < count; i++) {
			sink += two_hops(&customers[i]) + !hash_lookup(&table, shuffled(i));
			sink += previous_element(histogram, 1 + 16 * shuffled(i));
			sink += untyped_argument(i % 2 ? (void *)&orders[i] : &countries[i], i % 2);
			sink += either_member(&orders[shuffled(i)], i % 2);
		}
	}
	return 0;
}

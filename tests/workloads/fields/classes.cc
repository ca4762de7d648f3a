// SPDX-License-Identifier: BSD-2-Clause
/* As structs.c, for C++. */
#include <array>
#include <cstdlib>
#include <list>
#include <map>
#include <memory>
#include <vector>

#define COUNT 8192
#define CASE __attribute__((noinline))

namespace shop
{
struct Item {
	long id = 0;
	char name[64] = {};
	double weight = 0;
	char rest[40] = {};
};

struct Entity {
	virtual ~Entity() = default;
	long serial = 0;
};

class Account : public Entity
{
      public:
	long balance() const;
	long number() const;

      private:
	char owner[112] = {};
	long cents = 0;
};

class Stock
{
      public:
	double total() const;
	double pick(size_t index) const;

	long version = 0;
	std::vector<Item> items;
};
} // namespace shop

using namespace shop;

volatile long sink;

/* touches: class shop::Account.cents */
CASE long Account::balance() const
{
	return cents;
}

/* touches: class shop::Account.serial */
CASE long Account::number() const
{
	return serial;
}

/* touches: struct shop::Item.weight; *._M_start; *._M_finish */
CASE double Stock::total() const
{
	double sum = 0;

	for (const Item &item : items)
		sum += item.weight;
	return sum;
}

/* touches: struct shop::Item.weight; class shop::Stock.items._M_impl._M_start */
CASE double Stock::pick(size_t index) const
{
	return items[index].weight;
}

/* touches: struct shop::Item.id; *._M_start; *._M_finish */
CASE long vector_by_index(const std::vector<Item> &items)
{
	long sum = 0;

	for (size_t i = 0; i < items.size(); i++)
		sum += items[i].id;
	return sum;
}

/* touches: int via *; class *._M_start; *._M_finish */
CASE long vector_of_numbers(const std::vector<int> &numbers)
{
	long sum = 0;

	for (int number : numbers)
		sum += number;
	return sum;
}

/* touches: struct shop::Item.weight; *._M_start; *._M_finish; *._M_head_impl */
CASE double vector_of_pointers(const std::vector<std::unique_ptr<Item>> &items)
{
	double sum = 0;

	for (const auto &item : items)
		sum += item->weight;
	return sum;
}

/* touches: struct shop::Item.id */
CASE long fixed_array(const std::array<Item, COUNT> &items)
{
	long sum = 0;

	for (const Item &item : items)
		sum += item.id;
	return sum;
}

/* touches: struct shop::Item.weight; *._M_next; *._M_storage*; or none */
CASE double in_a_list(const std::list<Item> &items)
{
	double sum = 0;

	for (const Item &item : items)
		sum += item.weight;
	return sum;
}

/* touches: *._M_left; *._M_right; *._M_parent; *._M_storage*; *.first; or none */
CASE bool in_a_map(const std::map<long, long> &map, long key)
{
	return map.find(key) != map.end();
}

int main(int argc, char **argv)
{
	std::vector<std::unique_ptr<Item>> pointers;
	auto fixed = std::make_unique<std::array<Item, COUNT>>();
	std::vector<int> numbers(16 * COUNT);
	std::vector<Account> accounts(COUNT);
	std::list<Item> list(COUNT / 2);
	std::map<long, long> map;
	Stock stock;

	stock.items.resize(COUNT);
	for (long i = 0; i < COUNT / 2; i++) {
		pointers.push_back(std::make_unique<Item>());
		map[i] = i;
	}
	for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds--;) {
		sink += stock.total() + vector_of_numbers(numbers) + vector_by_index(stock.items);
		sink += vector_of_pointers(pointers) + fixed_array(*fixed) + in_a_list(list);
		for (size_t i = 0; i < COUNT; i++) {
			size_t other = i * 2731 % COUNT;

			sink += accounts[other].balance() + accounts[i].number();
			sink += stock.pick(other) + in_a_map(map, other / 2);
		}
	}
	return 0;
}

/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Fewer owners for the same sums. A process that is folded joins the row without a pid that has its
 * name and cgroup. Such a row that is folded joins the overflow row.
 */
#pragma once

#include "collect/snapshot.h"

/* What an owner can have a share of. The counts of each event follow these. */
enum fold_measure {
	FOLD_BY_TIME,
	FOLD_BY_CURVES,
	FOLD_BY_VOTES,
	FOLD_BY_PRESSURE,
	FOLD_BY_DELAYS,
	FOLD_BY_SAMPLES,
	FOLD_BY_COUNTS,
	FOLD_MEASURES = FOLD_BY_COUNTS + EVENT_LIMIT,
};

typedef void owner_visit_fn(const struct owner *owner, size_t measure, double amount,
			    void *context);

/* Every mention of an owner, but those in contrasts and by CPU. */
void snapshot_visit_owners(const struct snapshot *snapshot, owner_visit_fn *visit, void *context);

/* Has no padding. */
struct fold_key {
	uint64_t start_ns;
	int64_t pid;
	uint64_t name_hash; /* of a row that is no process */
};

struct fold {
	double share; /* summed over the measures */
	bool has_ended;
	bool chosen;
};

/* A zeroed one is empty. Folding needs `name` and `names`. */
struct folds {
	owner_filter_fn *name; /* gives a process its comm */
	void *names;
	double totals[FOLD_MEASURES];
	DICT(struct fold_key, struct fold) by_owner;
	bool failed; /* for lack of memory */
};

/* With a struct folds: visit every owner with the first, and then with the second. */
owner_visit_fn folds_add_to_totals;
owner_visit_fn folds_add_share;

/*
 * Chooses the lighter half of all, or of those that have ended, but none of the `spared` heaviest.
 * Returns their number, or -ENOMEM.
 */
long folds_choose(struct folds *folds, bool only_ended, size_t spared);
/* Folds `owner` if it is chosen, and says whether it was. */
bool folds_apply(const struct folds *folds, struct owner *owner);
/* A copy with the chosen owners folded, or NULL. */
struct snapshot *snapshot_fold(const struct snapshot *from, const struct folds *folds);
void folds_free(struct folds *folds);

/* About how much memory its sums take. */
size_t snapshot_bytes(const struct snapshot *snapshot);

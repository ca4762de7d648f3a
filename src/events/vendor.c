// SPDX-License-Identifier: BSD-2-Clause
#include "events/vendor.h"

#include <linux/perf_event.h>
#include <pthread.h>

#include <perfmon/pfmlib_perf_event.h>

static void initialize(void)
{
	pfm_initialize(); /* if it fails, so does every look-up */
}

/* libpfm4 keeps its state in globals, and its start is not safe from two threads at once. */
static void start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, initialize);
}

static pfm_pmu_type_t type_of_pmu(pfm_pmu_t pmu)
{
	pfm_pmu_info_t info = { .size = sizeof(info) };

	return pfm_get_pmu_info(pmu, &info) == PFM_SUCCESS ? info.type : PFM_PMU_TYPE_UNKNOWN;
}

static bool unit_mask(const pfm_event_info_t *event, int index, pfm_event_attr_info_t *mask)
{
	*mask = (pfm_event_attr_info_t){ .size = sizeof(*mask) };
	return pfm_get_event_attr_info(event->idx, index, PFM_OS_NONE, mask) == PFM_SUCCESS &&
	       mask->type == PFM_ATTR_UMASK;
}

/* That of the unit mask that `name` ends in, or else of the event. */
static const char *meaning_of(const pfm_event_info_t *event, const char *name)
{
	const char *last = name + strlen(name);
	pfm_event_attr_info_t mask;

	while (last > name && !strchr(".:", last[-1]))
		last--;
	for (int i = 0; i < event->nattrs; i++) {
		if (unit_mask(event, i, &mask) && !strcasecmp(mask.name, last))
			return mask.desc;
	}
	return event->desc;
}

/* libpfm4's :mg and :mh, for guests and the host, are in no code, and so would be ignored. */
static bool has_kernels_modifier(const char *name)
{
	pfm_pmu_encode_arg_t arg = { .size = sizeof(arg) };
	int ret = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &arg);

	free(arg.codes);
	return ret == PFM_ERR_ATTR;
}

int vendor_encode(const char *name, struct vendor_event *event, struct cacheblame_error *err)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	pfm_perf_encode_arg_t arg = { .attr = &attr, .size = sizeof(arg) };
	pfm_event_info_t info = { .size = sizeof(info) };
	pfm_pmu_type_t type;
	int ret;

	start();
	ret = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &arg);
	if (ret == PFM_ERR_ATTR_VAL || ret == PFM_ERR_ATTR_SET || ret == PFM_ERR_FEATCOMB ||
	    ret == PFM_ERR_UMASK)
		return with_remedy(
			err, fail_usage(err, "cannot encode '%s': %s", name, pfm_strerror(ret)),
			"try: cacheblame list vendor");
	if (ret != PFM_SUCCESS || pfm_get_event_info(arg.idx, PFM_OS_NONE, &info) != PFM_SUCCESS)
		return -ENOENT;
	/* libpfm4 also has names of its own for the kernel's generic events and tracepoints. */
	type = type_of_pmu(info.pmu);
	if (type != PFM_PMU_TYPE_CORE && type != PFM_PMU_TYPE_UNCORE)
		return -ENOENT;
	if (attr.exclude_user || attr.exclude_kernel)
		return with_remedy(err, fail_usage(err, "'%s' has a modifier in the middle", name),
				   "put :u or :k at the end");
	if (has_kernels_modifier(name))
		return with_remedy(err, fail_usage(err, "'%s' has a modifier of libpfm4's", name),
				   "end it with :G for guests, or :H for the host");

	*event = (struct vendor_event){
		.code = { { attr.config, attr.config1, attr.config2 }, attr.type, .exists = true },
		.meaning = meaning_of(&info, name),
		.uncore = type == PFM_PMU_TYPE_UNCORE,
	};
	return 0;
}

static int visit_event(int index, name_visitor *visit, void *context)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	pfm_event_attr_info_t mask;
	bool has_masks = false;
	char name[256];
	int ret = 0;

	if (pfm_get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return 0;
	for (int i = 0; i < event.nattrs && !ret; i++) {
		if (!unit_mask(&event, i, &mask))
			continue;
		has_masks = true;
		snprintf(name, sizeof(name), "%s.%s", event.name, mask.name);
		ret = visit(name, context);
	}
	return has_masks ? ret : visit(event.name, context);
}

int vendor_for_each(name_visitor *visit, void *context)
{
	int ret = 0;

	start();
	for (int pmu = PFM_PMU_NONE; pmu < PFM_PMU_MAX && !ret; pmu++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (pfm_get_pmu_info(pmu, &info) != PFM_SUCCESS || !info.is_present ||
		    info.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = info.first_event; index >= 0 && !ret;
		     index = pfm_get_event_next(index))
			ret = visit_event(index, visit, context);
	}
	return ret;
}

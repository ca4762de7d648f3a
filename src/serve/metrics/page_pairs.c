// SPDX-License-Identifier: BSD-2-Clause
#include "serve/metrics/exposition.h"
#include "serve/metrics/page.h"

static void write_interval(struct family *family, const struct model *model,
			   const struct evictor_pair *pair, struct interval interval)
{
	const char *event = model->events[pair->event].label;

	sample_real(family, LABELS(pair->labels, event, "bound=\"low\""), interval.low);
	sample_real(family, LABELS(pair->labels, event, "bound=\"estimate\""), interval.estimate);
	sample_real(family, LABELS(pair->labels, event, "bound=\"high\""), interval.high);
}

static void write_evictors(FILE *file, const struct model *model)
{
	struct family info = {
		file, "evictor_info",
		"A cgroup that causes another's misses, or may; state and work say how that was judged.",
		false
	};
	struct family caused = {
		file, "evictor_caused_ratio",
		"The share of the victim's misses that would vanish without the evictor.", false
	};
	struct family slowdown = {
		file, "evictor_slowdown_ratio",
		"More CPU time that the victim needs for each unit of work because of the evictor.",
		false
	};
	struct family cost = {
		file, "evictor_cost_ratio",
		"Seconds in each second that the victim ran longer because of the evictor.", false
	};

	array_for_each(pair, &model->pairs.evictors) {
		char method[64];

		snprintf(method, sizeof(method), "state=\"%s\",work=\"%s\"",
			 figure_state_names[pair->evictor.caused.state],
			 work_unit_names[pair->evictor.effect.unit]);
		sample_count(&info, LABELS(pair->labels, model->events[pair->event].label, method),
			     1);
	}
	array_for_each(pair, &model->pairs.evictors) {
		if (figure_known(pair->evictor.caused))
			write_interval(&caused, model, pair, pair->evictor.effect.share);
	}
	array_for_each(pair, &model->pairs.evictors) {
		if (figure_known(pair->evictor.extra_cpu_ns))
			write_interval(&slowdown, model, pair, pair->evictor.effect.slowdown);
	}
	array_for_each(pair, &model->pairs.evictors) {
		if (figure_known(pair->evictor.extra_cpu_ns))
			sample_real(&cost, LABELS(pair->labels, model->events[pair->event].label),
				    (double)pair->evictor.extra_cpu_ns.value /
					    (double)MAX(model->pairs.reviewed->duration_ns, 1));
	}
}

void page_write_pairs(FILE *file, const struct model *model)
{
	struct family delay = {
		file, "delay_ratio",
		"Seconds in each second that the victim waited for a CPU that the holder had.",
		false
	};
	struct family omitted = { file, "pairs_omitted",
				  "Pairs of cgroups that are left out beyond the limit.", false };

	if (!model->pairs.reviewed)
		return;
	write_evictors(file, model);
	array_for_each(pair, &model->pairs.delays)
		sample_real(&delay, LABELS(pair->labels), pair->ratio);
	sample_count(&omitted, LABELS("kind=\"evictor\""), model->pairs.omitted_evictors);
	sample_count(&omitted, LABELS("kind=\"delay\""), model->pairs.omitted_delays);
}

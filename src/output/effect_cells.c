// SPDX-License-Identifier: BSD-2-Clause
#include "output/effect_cells.h"

/* The end of an interval is no estimate itself, and so has no mark. */
static struct cell percentage(double share, struct figure like, bool is_bound)
{
	return cell_in_state(cell_share(share, 1),
			     is_bound && figure_known(like) ? FIGURE_EXACT : like.state);
}

struct cell cell_effect(const struct evictor *evictor, enum effect_part part)
{
	if (!evictor)
		return cell_absent();
	switch (part) {
	case EFFECT_EVIDENCE:
		return cell_text(evidence_names[evictor->effect.evidence]);
	case EFFECT_CAUSED:
		return cell_figure(NULL, evictor->caused);
	case EFFECT_CAUSED_STATE:
		return cell_state_name(evictor->caused.state);
	case EFFECT_CAUSED_LOW:
		return cell_figure(NULL, evictor->caused_low);
	case EFFECT_CAUSED_HIGH:
		return cell_figure(NULL, evictor->caused_high);
	case EFFECT_SHARE:
		return percentage(evictor->effect.share.estimate, evictor->caused, false);
	case EFFECT_SHARE_LOW:
		return percentage(evictor->effect.share.low, evictor->caused, true);
	case EFFECT_SHARE_HIGH:
		return percentage(evictor->effect.share.high, evictor->caused, true);
	case EFFECT_SLOWDOWN:
		return percentage(evictor->effect.slowdown.estimate, evictor->extra_cpu_ns, false);
	case EFFECT_SLOWDOWN_LOW:
		return percentage(evictor->effect.slowdown.low, evictor->extra_cpu_ns, true);
	case EFFECT_SLOWDOWN_HIGH:
		return percentage(evictor->effect.slowdown.high, evictor->extra_cpu_ns, true);
	case EFFECT_EXTRA_CPU:
		return cell_in_state(cell_time(evictor->extra_cpu_ns.value),
				     evictor->extra_cpu_ns.state);
	default:
		return cell_text(figure_known(evictor->caused)
					 ? work_unit_names[evictor->effect.unit]
					 : NULL);
	}
}

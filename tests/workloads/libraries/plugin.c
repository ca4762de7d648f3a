// SPDX-License-Identifier: BSD-2-Clause
/* For the "plugins" scene of the stacks workload. */
#include "tests/workloads/faults.h"

void plugin_main(long count);

static FRAME void plugin_fault_here(long count)
{
	cause_faults(count);
}

FRAME void plugin_main(long count)
{
	plugin_fault_here(count);
}

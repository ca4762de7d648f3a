// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* /dev/testpmu, and the module's start. */
#include <linux/fs.h>
#include <linux/kprobes.h>
#include <linux/miscdevice.h>
#include <linux/uaccess.h>

#include "internal.h"

/* Not even the function that looks symbols up is exported, but a kprobe finds that one. */
void *address_of(const char *symbol)
{
	struct kprobe probe = { .symbol_name = "kallsyms_lookup_name",
				.flags = KPROBE_FLAG_DISABLED };
	void *(*look_up)(const char *name);
	char text[KSYM_SYMBOL_LEN];
	unsigned long offset;

	if (register_kprobe(&probe))
		return NULL;
	unregister_kprobe(&probe);
	/* A probe may sit a little past the entry. The text is "name+offset/size". */
	sprint_symbol(text, (unsigned long)probe.addr);
	if (sscanf(text, "kallsyms_lookup_name+%lx", &offset) != 1)
		return NULL;
	look_up = (void *)probe.addr - offset;
	return look_up(symbol);
}

static enum mode mode_of(u32 flags)
{
	if (flags & TESTPMU_GUEST)
		return MODE_GUEST;
	return flags & TESTPMU_KERNEL ? MODE_KERNEL : MODE_USER;
}

static long add(const void __user *argument)
{
	struct testpmu_call calls[TESTPMU_MAX_CALLS];
	struct testpmu_add request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.nr_calls > ARRAY_SIZE(calls))
		return -E2BIG;
	if (copy_from_user(calls, u64_to_user_ptr(request.calls),
			   request.nr_calls * sizeof(*calls)))
		return -EFAULT;
	local_irq_disable();
	inject(&(struct injection){
		.event = request.event,
		.count = request.count,
		.mode = mode_of(request.flags),
		.nr_calls = request.nr_calls,
		.calls = calls,
	});
	local_irq_enable();
	return 0;
}

static long touch(const void __user *argument)
{
	struct testpmu_touch request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.nr > ARRAY_SIZE(request.lines))
		return -E2BIG;
	for (u32 i = 0; i < request.nr; i++) {
		if (request.lines[i] >= TESTPMU_LINE_LIMIT)
			return -ERANGE;
	}
	return cache_model_touch(&request);
}

static long access(const void __user *argument)
{
	struct testpmu_access request;

	return copy_from_user(&request, argument, sizeof(request)) ? -EFAULT
								   : access_report(&request);
}

static long testpmu_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	local_irq_disable();
	overflow_end_skid();
	local_irq_enable();
	switch (command) {
	case TESTPMU_ADD:
		return add((const void __user *)argument);
	case TESTPMU_TOUCH:
		return touch((const void __user *)argument);
	case TESTPMU_ACCESS:
		return access((const void __user *)argument);
	default:
		return -ENOTTY;
	}
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = testpmu_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "testpmu",
	.fops = &operations,
	.mode = 0666,
};

/* Nothing is undone on failure and there is no exit: the guest is thrown away in both cases. */
static int __init testpmu_init(void)
{
	if (!boot_cpu_has(X86_FEATURE_HYPERVISOR))
		return -ENODEV;
	counting_init();
	return chases_init() ?: overflow_init() ?: scheduler_init() ?: cache_model_init() ?: pmu_register() ?:
	       ibs_register() ?: spe_register() ?: pmu_update_files() ?: misc_register(&device);
}
module_init(testpmu_init);

MODULE_DESCRIPTION("A core PMU with known counts, for tests");
MODULE_LICENSE("Dual BSD/GPL");

// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/hotplug.h"

#include <linux/netlink.h>
#include <sys/socket.h>

#define KERNEL_UEVENTS 1

int hotplug_listen(void)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	CLEANUP(closep)
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)))
		return -1;
	return take_fd(&fd);
}

void hotplug_read(int socket, struct cpu_list *changed)
{
	char header[128];
	ssize_t size;

	/* ENOBUFS only says that some were missed. The programs notice a dead counter too. */
	while ((size = recv(socket, header, sizeof(header) - 1, 0)) >= 0 || errno == ENOBUFS) {
		const char *number;
		unsigned long cpu;

		header[MAX(size, 0)] = '\0';
		number = after_prefix(header, "online@/devices/system/cpu/cpu")
				 ?: after_prefix(header, "offline@/devices/system/cpu/cpu");
		cpu = number ? strtoul(number, NULL, 10) : CPU_LIMIT;
		if (cpu < CPU_LIMIT)
			cpu_list_add(changed, (int)cpu);
	}
}

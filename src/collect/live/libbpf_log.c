// SPDX-License-Identifier: BSD-2-Clause
#include "collect/live/libbpf_log.h"

#include <bpf/libbpf.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int scopes; /* of all threads */
static _Atomic libbpf_print_fn_t hosts_log;
static __thread unsigned int own_scopes;

static int pass_on(enum libbpf_print_level level, const char *format, va_list args)
{
	libbpf_print_fn_t print = hosts_log;

	return print && !own_scopes ? print(level, format, args) : 0;
}

bool libbpf_log_mute(void)
{
	if (secure_getenv("CACHEBLAME_BPF_LOG"))
		return false;
	own_scopes++;
	pthread_mutex_lock(&lock);
	if (!scopes++) {
		libbpf_print_fn_t former = libbpf_set_print(pass_on);

		/* A host that swaps the log too may have put ours back. */
		if (former != pass_on)
			hosts_log = former;
	}
	pthread_mutex_unlock(&lock);
	return true;
}

void libbpf_log_resume(const bool *muted)
{
	if (!*muted)
		return;
	own_scopes--;
	pthread_mutex_lock(&lock);
	if (!--scopes) {
		libbpf_print_fn_t current = libbpf_set_print(hosts_log);

		/* The host has chosen another meanwhile. */
		if (current != pass_on)
			libbpf_set_print(current);
	}
	pthread_mutex_unlock(&lock);
}

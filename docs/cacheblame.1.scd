cacheblame(1)

; SPDX-License-Identifier: BSD-2-Clause

# NAME

cacheblame - who misses the CPU cache, where in the code, and because of whom

# SYNOPSIS

*cacheblame* _COMMAND_ [_OPTIONS_]++
*cacheblame* [_COMMAND_] *--help*++
*cacheblame* *--version*

# DESCRIPTION

*cacheblame* counts cache misses exactly for each thread, process and cgroup, samples the stacks at
which they happen, and estimates what a task pays to refill its cache after a wait, and who evicted
it meanwhile. Each figure is exact, scaled, sampled, an estimate, or absent with a reason.

Measuring other tasks takes root, or CAP_BPF and CAP_PERFMON. On a machine without a PMU, page
faults are counted in place of cache misses, and a warning says so. *cacheblame doctor* tells what
works on this machine.

# COMMANDS

; @MANUAL@
# EXIT STATUS

*0*
	Done.

*1*
	Failed.

*2*
	Bad usage.

*3*
	A *--fail-over* limit was passed.

*stat* and *record* pass on the status of a command that they launch: 128 plus its signal, or 126 or
127 if it could not start. Their own failure is then 125.

# ENVIRONMENT

*NO_COLOR*
	Turns colour off.

*DEBUGINFOD_URLS*
	The servers that *--debuginfod* asks.

*SUDO_UID*, *SUDO_GID*
	Launched commands run as this user, who also owns the files that are written.

*TMPDIR*
	Where *record* saves a profile that it could not write, and *bench --simulate* works.

*CACHEBLAME_BPF_LOG*
	Set to 1, shows the messages of libbpf and the verifier.

# FILES

_cacheblame.pb.gz_
	The profile that *record* writes and *report* reads by default.

_/var/log/pods_, _/var/log/containers_
	Listed for the names of pods and their containers; see *--pod-logs*.

_cacheblame.db_
	The database that *history* reads by default.

_~/.config/cacheblame/launcher.json_
	The launcher's last answers; under *XDG_CONFIG_HOME* if that is set.

_/etc/default/cacheblame_
	Sets CACHEBLAME_OPTIONS for _cacheblame.service_, which runs *serve*.

# SEE ALSO

*perf*(1), *perf_event_open*(2), and the manual in _share/doc/cacheblame_ under the prefix that this
page was installed in.

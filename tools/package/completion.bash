# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
# Completion of cacheblame for bash. It works with or without the bash-completion package.

_cacheblame_events() {
	cacheblame list --format csv 2>/dev/null | sed -n 's/^\([^,"]*\),[^,]*,yes,.*/\1/p'
}

# Prints what the word $2 could become, where the table says $1.
_cacheblame_offer() {
	local earlier=${2%"${2##*,}"} last=${2##*,} path
	case $1 in
	choice*) compgen -W "${1#choice}" -- "$2" ;;
	file) compgen -f -- "$2" ;;
	directory) compgen -d -- "$2" ;;
	command) compgen -c -- "$2" ;;
	user) compgen -u -- "$2" ;;
	event) compgen -P "$earlier" -W "$(_cacheblame_events)" -- "$last" ;;
	pid) compgen -P "$earlier" -W "$(cd /proc && echo [0-9]*)" -- "$last" ;;
	cgroup)
		compgen -d -- "/sys/fs/cgroup/${last#/}" | while IFS= read -r path; do
			echo "$earlier${path#/sys/fs/cgroup}"
		done
		;;
	esac
}

_cacheblame() {
	# What each command takes as operands, and each of its options as an argument.
	local -A takes=(
		# @BASH@
	)
	local word=${COMP_WORDS[COMP_CWORD]} name=${COMP_WORDS[1]} offer='' key i

	COMPREPLY=()
	((COMP_CWORD == 1)) || [[ $name == help ]] && name=cacheblame
	for ((i = 2; i < COMP_CWORD; i++)); do
		key=${COMP_WORDS[i]}
		if [[ $key == = ]]; then
			continue
		elif [[ $offer ]]; then
			offer=
		elif [[ $key == -?* && $key != -- ]]; then
			offer=${takes[$name $key]-}
			offer=${offer#flag}
		elif [[ ${takes[cacheblame $name]-} == command ]]; then
			# The rest is the command to launch.
			[[ $key == -- ]] && ((i + 1 == COMP_CWORD)) && offer='command' || offer='file'
			break
		fi
	done
	[[ $offer && $word == = ]] && word=

	if [[ ! $offer && ($name == cacheblame || $word == -*) ]]; then
		offer=choice
		for key in "${!takes[@]}"; do
			[[ $key == "$name "* ]] && offer+=" ${key#* }"
		done
	fi
	offer=${offer:-${takes[cacheblame $name]-}}
	[[ $offer =~ ^(file|directory|cgroup)$ ]] && compopt -o filenames 2>/dev/null
	mapfile -t COMPREPLY < <(_cacheblame_offer "$offer" "$word")
}

complete -F _cacheblame cacheblame

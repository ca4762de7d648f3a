#compdef cacheblame
# SPDX-License-Identifier: BSD-2-Clause

_cacheblame_events() {
	_sequence compadd - ${${(M)${(f)"$(cacheblame list --format csv 2>/dev/null)"}:#[^,]##,[^,]#,yes,*}%%,*}
}

local -a specs
# @ZSH@

if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
	_describe command commands
else
	shift words
	((CURRENT--))
	_arguments -s -S '(- *)'{-h,--help}'[show the options]' $specs
fi

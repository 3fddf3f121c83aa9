# The table above is keyed by a command and then a flag, a position, "rest" or "flags".

# Sets `words` to the line up to the cursor, without its quoting. Bash's own words will not do,
# since it breaks them at every =, : and @. Readline replaces only $1, the end of the last word, and
# `kept` is set to the length of what stands before that. `quote` is set to one that is still open.
_nnlap_split() {
  local line=${COMP_LINE:0:COMP_POINT} word= escaped= c i
  words=()
  for ((i = 0; i <= ${#line}; i++)); do
    ((i == ${#line} - ${#1})) && kept=${#word}
    c=${line:i:1}
    if [[ $escaped ]]; then
      word+=$c escaped=
    elif [[ $c == \\ && $quote != \' ]]; then
      escaped=yes
    elif [[ $quote ]]; then
      if [[ $c == "$quote" ]]; then quote=; else word+=$c; fi
    elif [[ $c == [\'\"] ]]; then
      quote=$c
    elif [[ $c != [[:space:]] ]]; then
      word+=$c
    elif [[ $word ]]; then
      words+=("$word") word=
    fi
  done
  words+=("$word")
}

# Offers the paths that start with $2, each after $1. Readline takes what follows an @ for no path,
# so it would neither quote these nor mark the folders.
_nnlap_add_paths() {
  local path
  while IFS= read -r -d '' path; do
    [[ -d $path ]] && path+=/
    path=$1$path
    path=${path:kept}
    case $quote in
    \') path=${path//\'/"'\\''"} ;;
    \") path=$(sed 's/["$`\\]/\\&/g; s/!/"\\!"/g' <<<"$path") ;;
    *) printf -v path %q "$path" ;;
    esac
    COMPREPLY+=("$path")
  done < <(
    set +f
    shopt -s nullglob
    shopt -u failglob nocaseglob
    for path in "$2"*; do printf '%s\0' "$path"; done
  )
}

# Completes `value`, which follows `lead` in the last word, from the table's entry $1.
_nnlap_offer() {
  local -a offer
  local choice
  IFS=' ' read -r -a offer <<<"${_nnlap_offers[$1]-plain none}"
  if [[ ${offer[0]} == named && $value == *=* && $value != @* ]]; then
    lead+=${value%%=*}= value=${value#*=}
  fi
  for choice in "${offer[@]:2}"; do
    choice=$lead$choice
    [[ $choice == "$lead$value"* ]] && COMPREPLY+=("${choice:kept}")
  done
  case ${offer[1]} in
  files) compopt -o default ;;
  folders) compopt -o dirnames ;;
  tensors) [[ ! $value || $value == @* ]] && _nnlap_add_paths "$lead@" "${value#@}" ;;
  esac
  if ((${#COMPREPLY[@]} == 1)) && [[ ${COMPREPLY[0]} == *[:/] ]]; then compopt -o nospace; fi
}

_nnlap() {
  local -a words
  local kept=0 quote= command= flag= position=1 lead= value word
  COMPREPLY=()
  _nnlap_split "$2"
  value=${words[-1]}
  ((${#words[@]} > 2)) && command=${words[1]}
  for word in "${words[@]:2:${#words[@]} > 3 ? ${#words[@]} - 3 : 0}"; do
    if [[ $flag ]]; then
      flag=
    elif [[ $word == -- ]]; then
      compopt -o default
      return
    elif [[ $word != -* ]]; then
      position=$((position + 1))
    elif [[ ${_nnlap_offers["$command $word"]-} ]]; then
      flag=$word
    fi
  done
  if [[ ! $flag && $value == --*=* ]]; then
    flag=${value%%=*} value=${value#*=}
    lead=$flag=
  fi
  if [[ $flag ]]; then
    _nnlap_offer "$command $flag"
  elif [[ $value == -* ]]; then
    _nnlap_offer "$command flags"
  elif [[ ${_nnlap_offers["$command $position"]-} ]]; then
    _nnlap_offer "$command $position"
  else
    _nnlap_offer "$command rest"
  fi
}

complete -F _nnlap nnlap

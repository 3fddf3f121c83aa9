# _nnlap_offer named|plain files|folders|tensors|none WORD...
_nnlap_offer() {
  # _arguments puts options for compadd first.
  local -i start=${argv[(i)(named|plain)]} outcome=1
  local -a choices=(${argv[start+2,-1]}) expl
  [[ $argv[start] == named && $PREFIX != @* ]] && compset -P 1 '*='
  _wanted values expl value compadd -- ${choices:#*:} && outcome=0
  _wanted values expl value compadd -S '' -- ${(M)choices:#*:} && outcome=0
  case $argv[start+1] in
  files) _files && outcome=0 ;;
  folders) _wanted directories expl folder _path_files -/ && outcome=0 ;;
  tensors)
    if compset -P @; then
      _files && outcome=0
    elif [[ -z $PREFIX ]]; then
      compadd -S '' @ && outcome=0
    fi
    ;;
  esac
  return outcome
}

_nnlap() {
  local -a names specs
  if ((CURRENT == 2)); then
    _nnlap_set_names
    _nnlap_set_specs ''
    [[ $PREFIX == -* ]] || { _describe command names; return }
  elif ((${words[(i)--]} < CURRENT)); then
    _files
    return
  else
    _nnlap_set_specs "$words[2]"
    shift words
    ((CURRENT--))
  fi
  _arguments : $specs
}

# As a file on fpath, this script is itself the body of _nnlap.
if [[ $funcstack[1] == _nnlap ]]; then
  _nnlap "$@"
else
  compdef _nnlap nnlap
fi

# shellcheck shell=bash
_gpuready() {
  mapfile -t COMPREPLY < <(gpuready --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "=${COMP_WORDS[COMP_CWORD]}")
}
complete -o default -F _gpuready gpuready

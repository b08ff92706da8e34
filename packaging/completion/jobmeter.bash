# shellcheck shell=bash
# Completion for jobmeter and jobmeter-node. Commands and options are read from their --help.

_jobmeter() {
  local program=$1 word=$2 previous=$3 typed=() commands command='' choices i
  commands=$("$program" --help 2>/dev/null |
    sed -nE '/  for (MOM|the PBS hook|jobmeter-join):/d; s/^  ([a-z][a-z-]*( [a-z-]+)?)  .*/\1/p')

  # The command is the one or two words that are not options or their values.
  for ((i = 1; i < COMP_CWORD; i++)); do
    case ${COMP_WORDS[i - 1]}:${COMP_WORDS[i]} in
    -*:* | =:* | *:-* | *:help) ;;
    *) typed+=("${COMP_WORDS[i]}") ;;
    esac
  done
  for i in "${typed[*]:0:1}" "${typed[*]:0:2}"; do
    [[ $i ]] && grep -qxF -- "$i" <<<"$commands" && command=$i
  done

  if [[ $previous == --format ]]; then
    # shellcheck disable=SC2086  # A command may be two words.
    choices=$("$program" $command --help 2>/dev/null |
      sed -nE 's/\(the default\)|,| or / /g; s/^  --format +FORMAT +//p')
    choices=${choices:-table csv json}
  elif [[ $command && $word == -* ]]; then
    # shellcheck disable=SC2086  # A command may be two words.
    choices=$("$program" $command --help 2>/dev/null | sed -nE 's/^  (--[a-z-]+).*/\1/p')
  elif [[ $command || $previous == -* ]]; then
    return # File names.
  elif ((${#typed[@]})); then
    choices=$(awk -v first="${typed[0]}" '$1 == first { print $2 }' <<<"$commands")
  else
    choices=$(cut -d ' ' -f 1 <<<"$commands" | sort -u)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _jobmeter jobmeter jobmeter-node

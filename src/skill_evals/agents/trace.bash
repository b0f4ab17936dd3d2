# Bash reads this through BASH_ENV. tracing.py puts `_ran_folder` and `_ran_limit` above it, and parses what it writes.
# A record is "+…+", a separator, "CALL TIME FUNCTION", a separator and a command's quoted words.

# An installed program that is written in bash, such as a version manager's shim, is no work of the agent.
if ((BASH_VERSINFO[0] >= 5)) &&
  [[ $0 != /* || $0 == */bash || $0 == "$_ran_folder"/* || $0 == /tmp/* || -v BASH_EXECUTION_STRING ]] &&
  [[ -w $_ran_folder/commands ]]; then
  exec 199>>"$_ran_folder/commands"
  if [[ ! -v SKILL_EVALS_CALL ]]; then
    export SKILL_EVALS_CALL=$$-${EPOCHREALTIME/[.,]/}
    printf '+\037%s 0 :typed\037%q\n' "$SKILL_EVALS_CALL" "${BASH_EXECUTION_STRING-}" >&199
  fi
  _ran_call=$SKILL_EVALS_CALL _ran_count=0 _ran_time=0
  _ran_prompt=$'+\037${_ran_call} ${_ran_time} ${FUNCNAME-}\037'

  # Dash would record nothing. The PATH starts with the shims, and a mocked `sh` stays mocked.
  if [[ ! -e ${PATH%%:*}/sh ]]; then
    sh() { "$BASH" "$@"; }
  fi

  command_not_found_handle() {
    printf '+\037%s 0 :missing\037%q\n' "$_ran_call" "$1" >&199
    printf 'bash: %s: command not found\n' "$1" >&2
    return 127
  }

  BASH_XTRACEFD=199
  set -o functrace
  # Before each command, this notes the time, and undoes a `set +x` or a new PS4. As a rule it leaves `$_` alone.
  trap '{
    if ((_ran_time = ${EPOCHREALTIME/[.,]/}, ++_ran_count > _ran_limit)); then
      set +x
      trap - DEBUG
      printf "+\037%s 0 :cut\037\n" "$_ran_call" >>"$_ran_folder/commands"
    elif [[ $- != *x* || ${PS4-} != "$_ran_prompt" ]]; then
      PS4=$_ran_prompt
      set -x
    fi
  } 199>/dev/null' DEBUG
fi

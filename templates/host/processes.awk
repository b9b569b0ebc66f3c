# Decides which processes belong to which profile of one Hermes home. Each line of input is a word and its values:
#
#   root PATH, link PROFILE PATH   the home, and each profile whose folder is a link, by every path that leads there
#   profile NAME, active NAME      the profiles that there are, and the one that `hermes profile use` chose
#   end NAME, spare NAME           the profiles whose processes are to end; `*` is all that are not spared
#   self PID                       the script that asks
#   process PID PARENT GROUP START, name PID TEXT, command PID TEXT, variable PID NAME=VALUE
#   scope PID UNIT                 it is in a systemd scope that Hermes made for a job, a worker or a command
#   contained PID                  it is in a container, where the same path is another folder
#   known PID START PROFILE, known-scope UNIT PROFILE    an earlier answer, from when more of the parents were alive
#
# It answers with the `known` lines for the next time, and `ending PID NAME` for each process that is to end.

function after(words,    text) {
  text = $0
  while (words-- > 0) sub(/^[^ ]* ?/, "", text)
  return text
}

$1 == "root" { roots[after(1)] }
$1 == "link" { links[after(2)] = $2 }
$1 == "profile" { profiles[$2] }
$1 == "active" { active = $2 }
$1 == "end" { ends[$2]; profiles[$2] }
$1 == "spare" { spared[$2] }
$1 == "self" { self = $2 }
$1 == "process" { parent[$2] = $3; group[$2] = $4; start[$2] = $5 }
$1 == "name" { name[$2] = after(2) }
$1 == "command" { command[$2] = command[$2] " " after(2) }
$1 == "variable" { at = index($3, "="); variable[$2, substr($3, 1, at - 1)] = substr(after(2), at + 1) }
$1 == "scope" { scope[$2] = $3 }
$1 == "contained" { contained[$2] }
$1 == "known" { known[$2, $3] = $4 }
$1 == "known-scope" { scope_owner[$2] = $3 }

function profile_at(folder,    root, within) {
  sub(/\/+$/, "", folder)
  if (folder in roots) return "default"
  if (folder in links) return links[folder]
  for (root in roots) {
    if (index(folder, root "/profiles/") != 1) continue
    within = substr(folder, length(root "/profiles/") + 1)
    sub(/^\.off\//, "", within)
    if (within ~ /^[^\/ ]+$/) return within
  }
  return ""
}

function is_hermes(pid) {
  return name[pid] ~ /^([Pp]ython|hermes)/ &&
    command[pid] ~ / -m hermes_cli\.|import hermes_bootstrap|\/bin\/hermes(-acp|-agent)?( |$)/
}

# HERMES_HOME alone proves nothing, since a person's shell may export it. These come only from a gateway or a worker.
function was_started_by_hermes(pid) {
  return (pid in scope) || variable[pid, "HERMES_SUPERVISED_CHILD"] variable[pid, "_HERMES_GATEWAY"] \
    variable[pid, "HERMES_KANBAN_TASK"] != ""
}

# A process shows the environment that it started with, from before Hermes read its -p.
function chosen_profile(pid, otherwise,    count, words, at) {
  count = split(command[pid], words, /[ =]/)
  for (at = 1; at < count; at++) {
    if ((words[at] == "-p" || words[at] == "--profile") && (words[at + 1] in profiles)) return words[at + 1]
  }
  return otherwise == "default" && (active in profiles) && !was_started_by_hermes(pid) ? active : otherwise
}

function stated_owner(pid,    folder, profile) {
  if (pid in contained) return ""
  folder = variable[pid, "HERMES_HOME"]
  if (!is_hermes(pid)) return was_started_by_hermes(pid) ? profile_at(folder) : ""
  profile = profile_at(folder != "" ? folder : variable[pid, "HOME"] "/.hermes")
  return profile == "" ? "" : chosen_profile(pid, profile)
}

function owner_of(pid) {
  if (!(pid in parent)) return ""
  if (pid in owner) return owner[pid]
  owner[pid] = stated_owner(pid)
  if (owner[pid] == "") owner[pid] = known[pid, start[pid]]
  if (owner[pid] == "" && (pid in scope)) owner[pid] = scope_owner[scope[pid]]
  if (owner[pid] == "") owner[pid] = owner_of(parent[pid])
  if (owner[pid] == "") owner[pid] = owner_of(group[pid])
  return owner[pid]
}

function descends_from(pid, ancestor,    steps) {
  for (steps = 0; (pid in parent) && steps < 1000; steps++) {
    if (pid == ancestor) return 1
    pid = parent[pid]
  }
  return 0
}

END {
  if (!(self in parent)) exit 1
  profiles["default"]
  for (pid in scope) if (scope_owner[scope[pid]] == "") scope_owner[scope[pid]] = stated_owner(pid)
  for (unit in scope_owner) if (scope_owner[unit] != "") print "known-scope", unit, scope_owner[unit]
  for (pid in parent) {
    profile = owner_of(pid)
    if (profile == "" || descends_from(pid, self) || descends_from(self, pid)) continue
    print "known", pid, start[pid], profile
    if ((profile in ends) || (("*" in ends) && !(profile in spared))) print "ending", pid, name[pid]
  }
}

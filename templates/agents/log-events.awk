# Reduces the ends of Hermes's errors.log and agent.log, as `tail` prints them, to the events that tell how its model
# and its MCP servers are doing. Logs quote conversations, and so may errors, so no text of either is passed on.
# Each line is: KIND TIME DUMP CODE JOB NAME. DUMP begins the name of the file that Hermes saves for a failed request.

function event(kind, code, name,    dump, job) {
  dump = substr($1 "_" $2, 1, 16)
  gsub(/[-:]/, "", dump)
  job = session ~ /^cron_[0-9a-f]+_/ ? substr(session, 6, 12) : "-"
  return kind " " time " request_dump_" session "_" dump " " code " " job " " substr(name, 1, 200)
}

function keep(line) { kept[file, ++count[file]] = line }

function failure(kind) {
  keep(event(kind, match(text, /(HTTP|Error code:) [1-5][0-9][0-9]/) ? substr(text, RSTART + RLENGTH - 3, 3) : status[session] + 0, "-"))
  delete status[session]
  failures++
}

function server(kind,    name, cause) {
  name = substr(text, index(text, "'") + 1)
  name = substr(name, 1, index(name, "'") - 1)
  cause = text ~ /No such file|missing executable/ ? 127 : text ~ /authentication|Unauthorized|Forbidden/ ? 401 : 0
  latest[kind, name] = event(kind, cause, name)
}

/^==> .* <==$/ { file = /\/agent\.log <==$/ ? "agent" : "errors" }
!/^[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9] [0-9][0-9]:[0-9][0-9]:[0-9][0-9],[0-9][0-9][0-9] / { next }

{
  time = $1 "T" $2
  if (file == "agent") last = time
  if (file == "agent" && !first && $3 == "INFO") first = time
  text = substr($0, index($0, ": ") + 2, 2000)
}
text !~ /^(API call|Turn ended|Non-retry|Invalid API|Pr|Model res|Agent error|Error running|MCP server|Failed to conn|Lazy MCP)/ { next }

{
  session = $4 ~ /^\[/ ? substr($4, 1, 100) : ""
  gsub(/[^A-Za-z0-9_-]/, "", session)
}

# Of many answers in a row from one model, the first and the last are enough.
text ~ /^(API call #[0-9]+:|Turn ended: reason=text_response[^ ]*) model=/ {
  match(text, / model=[^ ]*/)
  model = substr(text, RSTART + 7, RLENGTH - 7)
  latest["answered", model] = event("answered", 0, model)
  if (answeredAfter[model] != failures + 1) keep(latest["answered", model])
  answeredAfter[model] = failures + 1
  delete status[session]
}

# One attempt of several. Only the line that gives up counts, but it may not repeat the status.
text ~ /^API call failed \(/ { status[session] = match(text, /summary=HTTP [1-5][0-9][0-9]/) ? substr(text, RSTART + RLENGTH - 3, 3) : 0 }
text ~ /^Non-retryable client error/ { failure("refused") }
text ~ /^(API call failed after|Invalid API response after|Provider unavailable)/ { failure("unanswered") }
text ~ /^(Primary provider auth failed|(Model|Provider) resolution failed for)/ { failure("no-credential") }
text ~ /^(Agent error in session|Error running agent for)/ { failure("crashed") }

text ~ /^MCP server '[^']*'( \([^)]*\): registered |: revived)/ { server("mcp-up") }
text ~ /^MCP server '[^']*': attempting revival/ { server("mcp-retry") }
text ~ /^(Failed to connect to MCP server|Lazy MCP connect failed for) '/ { server("mcp-down") }
text ~ /^MCP server '[^']*'( failed initial| failed after| hit a permanent error|.*exhausted\), parking)/ { server("mcp-down") }

END {
  if (first) print "first " first
  if (last) print "last " last
  for (file in count) for (n = count[file]; n > 0 && n > count[file] - 20; n--) print kept[file, n]
  for (key in latest) if (shown++ < 200) print latest[key]
}

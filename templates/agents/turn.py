"""Takes one turn through a gateway's API server, and prints what came of it as JSON.

The release's own Python runs this, because a host may have no curl. The caller appends a call of `main`, which keeps
the key and the text out of every process's arguments.
"""

import http.client
import json
import signal
import time

MOST_BYTES = 4 * 1024 * 1024
# A gateway notices that its client has left only at its next keep-alive, and keeps the session until then.
DELETE_WITHIN_SECONDS = 15


class Expired(Exception):
    pass


def expire(_signal, _frame):
    raise Expired


def call(request, method, path, body=None):
    connection = http.client.HTTPConnection(request["address"], request["port"])
    headers = {
        "Authorization": "Bearer " + request["key"],
        "Content-Type": "application/json",
        "X-Hermes-Session-Id": request["session"],
        "Connection": "close",
    }
    connection.request(method, request["prefix"] + path, body and json.dumps(body).encode(), headers)
    return connection.getresponse()


def absorb(reply, message):
    """Adds a whole completion, one chunk of a stream, or an error."""
    for choice in message.get("choices", []):
        reply["text"] += (choice.get("message") or choice.get("delta") or {}).get("content") or ""
        reply["finish"] = choice.get("finish_reason") or reply.get("finish")
    reply["error"] = (message.get("error") or {}).get("message") or reply.get("error")
    reply["tokens"] = (message.get("usage") or {}).get("total_tokens") or reply.get("tokens")


def read_stream(reply, response):
    left = MOST_BYTES
    while left > 0:
        line = response.readline(left)
        left -= len(line)
        if not line or line.startswith(b"data: [DONE]"):
            return
        if not line.startswith(b"data: "):
            continue
        message = json.loads(line[6:])
        absorb(reply, message)
        # From 0.22, Hermes sits out an outage for minutes once its retries are spent. Leaving ends the turn.
        if "Provider temporarily unavailable" in str(message.get("text")):
            reply["error"] = "the provider is temporarily unavailable: it failed, or could not be reached, at every retry"
            return


def converse(request, reply):
    body = {"messages": [{"role": "user", "content": request["text"]}], "stream": request["probe"]}
    with call(request, "POST", "/v1/chat/completions", body) as response:
        reply["status"] = response.status
        if response.getheader("Content-Type", "").startswith("text/event-stream"):
            read_stream(reply, response)
        else:
            absorb(reply, json.loads(response.read(MOST_BYTES)))


def settle_session(request, reply):
    path = "/api/sessions/" + request["session"]
    with call(request, "GET", path) as response:
        reply["isRecorded"] = response.status != 404
        session = json.loads(response.read(MOST_BYTES)).get("session", {})
    if session.get("api_call_count"):
        reply["model"] = session.get("model")
    while request["probe"]:
        with call(request, "DELETE", path) as response:
            if response.status != 409:
                return
        time.sleep(0.5)


def main(encoded):
    request, reply = json.loads(encoded), {"text": ""}
    signal.signal(signal.SIGALRM, expire)
    signal.alarm(request["seconds"])
    try:
        converse(request, reply)
    except Expired:
        reply["ending"] = "expired"
    except ConnectionRefusedError:
        reply["ending"] = "refused"
    except (OSError, ValueError, AttributeError, http.client.HTTPException) as error:
        reply["error"] = "the gateway's API gave no usable reply: %s" % error
    signal.alarm(DELETE_WITHIN_SECONDS)
    try:
        settle_session(request, reply)
    except (Expired, OSError, ValueError, AttributeError, http.client.HTTPException):
        pass  # The turn's outcome stands, whatever becomes of its record.
    signal.alarm(0)
    print(json.dumps({name: value for name, value in reply.items() if value is not None}))

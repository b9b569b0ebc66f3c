"""Seatbelt's profile language: a strict reader, and the decisions that a profile makes.

Apple does not document it. This follows Apple's own profiles and published measurements, and refuses whatever it does
not know, so that a profile which passes here uses nothing but what test/e2e/mac-contract-sandbox.test.ts asks a real
Mac about.
"""

import re

FILE_OPERATIONS = {"file-read-data", "file-write*", "file-write-data", "file-write-create", "file-write-unlink", "process-exec"}
NETWORK_OPERATIONS = {"network-outbound": "remote", "network-inbound": "local"}
# These are read, but nothing on the simulated Mac performs them.
INERT_OPERATIONS = {"job-creation", "lsopen", "appleevent-send", "user-preference-write"}
OPERATIONS = {"default", "signal", *FILE_OPERATIONS, *NETWORK_OPERATIONS, *INERT_OPERATIONS}

_TOKEN = re.compile(r'\s+|;[^\n]*|([()])|#"([^"]*)"|"((?:[^"\\]|\\.)*)"|([^\s()";#]+)', re.DOTALL)


class Invalid(Exception):
    pass


class String(str):
    pass


class Pattern(str):
    pass


def _unescape(escape):
    if escape[1] not in '"\\':
        raise Invalid(f"the escape {escape[0]} is not simulated")
    return escape[1]


def read(text):
    """Nested lists of symbols, strings and patterns."""
    stack, position = [[]], 0
    while position < len(text):
        if not (token := _TOKEN.match(text, position)):
            raise Invalid(f"syntax error at {text[position : position + 20]!r}")
        position, (bracket, pattern, string, symbol) = token.end(), token.groups()
        if bracket == "(":
            stack.append([])
        elif bracket == ")":
            if len(stack) == 1:
                raise Invalid("syntax error: unexpected ')'")
            stack[-2].append(stack.pop())
        elif pattern is not None:
            stack[-1].append(Pattern(pattern))
        elif string is not None:
            stack[-1].append(String(re.sub(r"\\(.)", _unescape, string, flags=re.DOTALL)))
        elif symbol:
            stack[-1].append(symbol)
    if len(stack) > 1:
        raise Invalid("syntax error: expecting ')'")
    return stack[0]


def _path_filter(form):
    match form:
        case ["literal" | "path-literal", String(path)] if path:
            return lambda subject: subject == path
        case ["subpath", String(path)] if path == "/" or (path and not path.endswith("/")):
            prefix = path.rstrip("/") + "/"
            return lambda subject: subject == path or subject.startswith(prefix)
        case ["regex" | "path-regex", Pattern(pattern)]:
            return re.compile(pattern).search
    raise Invalid(f"illegal filter: {form}")


def _network_filter(side, form):
    """Its subject is a socket's path, or a pair: whether the address is this Mac's, and the port."""
    match form:
        case [given, "unix-socket", *paths] if given == side and len(paths) < 2:
            matches = _path_filter(paths[0]) if paths else lambda _: True
            return lambda subject: isinstance(subject, str) and matches(subject)
        case [given, "ip", String(address)] if given == side:
            host, _, port = address.rpartition(":")
            if host not in ("*", "localhost"):
                raise Invalid("host must be * or localhost in network address")
            if port != "*" and not (port.isdigit() and 0 < int(port) < 65536):
                raise Invalid("invalid port in network address")
            return lambda subject: isinstance(subject, tuple) and (host == "*" or subject[0]) and port in ("*", str(subject[1]))
    raise Invalid(f"illegal filter: {form}")


def _filter(operation, form):
    if operation in FILE_OPERATIONS:
        return _path_filter(form)
    if operation in NETWORK_OPERATIONS:
        return _network_filter(NETWORK_OPERATIONS[operation], form)
    if operation == "signal" and form == ["target", "same-sandbox"]:
        return lambda is_inside: is_inside
    raise Invalid(f"illegal filter for {operation}: {form}")


class Profile:
    def __init__(self, text):
        first, *forms = read(text) or [None]
        if first != ["version", "1"]:
            raise Invalid("no version specified")
        self.rules = {operation: [] for operation in OPERATIONS}
        for form in forms:
            self._add(form)

    def _add(self, form):
        if not isinstance(form, list) or len(form) < 2 or form[0] not in ("allow", "deny") or isinstance(form[1], list):
            raise Invalid(f"illegal rule: {form}")
        operations = [word for word in form[1:] if not isinstance(word, list)]
        filters = [part for part in form[1 + len(operations) :] if part != ["with", "no-sandbox"]]
        action = "no-sandbox" if ["with", "no-sandbox"] in form else form[0]
        for operation in operations:
            if type(operation) is not str or operation not in OPERATIONS:
                raise Invalid(f"unbound variable: {operation}")
            if action == "no-sandbox" and (form[0], operation) != ("allow", "process-exec"):
                raise Invalid("no-sandbox modifier does not apply to this rule")
            self.rules[operation].insert(0, (action, [_filter(operation, part) for part in filters]))

    def decide(self, operation, subject=None):
        """`allow`, `deny` or `no-sandbox`. The last rule that matches decides, and a wildcard's only where no other does."""
        wildcard = ["file-write*"] if operation.startswith("file-write-") else []
        for name in (operation, *wildcard, "default"):
            for action, filters in self.rules[name]:
                if not filters or any(matches(subject) for matches in filters):
                    return action
        return "deny"

    def allows(self, operation, subject=None):
        return self.decide(operation, subject) != "deny"

"""Code requirements, as text, in compiled form, and held against a signature.

A requirement is a tuple: an operation, then its operands.
"""

import re
import struct

MAGIC = 0xFADE0C00
# Each operation's code, and its operands in compiled form: r a requirement, i an integer, d data, m a match.
OPERATIONS = {
    "identifier": (2, "d"),
    "anchor apple": (3, ""),
    "certificate hash": (4, "id"),
    "and": (6, "rr"),
    "or": (7, "rr"),
    "cdhash": (8, "d"),
    "!": (9, "r"),
    "certificate field": (11, "idm"),
    "anchor apple generic": (15, ""),
}
SLOTS = {"leaf": 0, "root": -1}


def parse(text):
    """Raises ValueError on anything else than a requirement."""
    text = re.sub(r"/\*.*?\*/|^\s*designated\s*=>", "", text)
    tokens = re.findall(r'H?"(?:[^"\\]|\\.)*"|[\w.-]+|\S', text)

    def take(*expected):
        return tokens.pop(0) if tokens and tokens[0] in expected else None

    def value():
        token = tokens.pop(0)
        return bytes.fromhex(token[2:-1]) if token.startswith('H"') else token.strip('"').encode()

    def chain(operator, operand):
        left = operand()
        while take(operator):
            left = (operator, left, operand())
        return left

    def expression():
        return chain("or", lambda: chain("and", primary))

    def certificate():
        slot = tokens.pop(0)
        slot = SLOTS[slot] if slot in SLOTS else int(slot)
        if take("="):
            return "certificate hash", slot, value()
        _, field, _ = tokens.pop(0), value(), tokens.pop(0)
        take("exists")
        return "certificate field", slot, field, value() if take("=") else None

    def primary():
        if take("("):
            inner = expression()
            if not take(")"):
                raise ValueError(text)
            return inner
        if take("!"):
            return "!", primary()
        if kind := take("identifier", "cdhash"):
            take("=")
            return kind, value()
        if take("certificate", "cert"):
            return certificate()
        if not take("anchor"):
            raise ValueError(text)
        if take("apple"):
            return ("anchor apple generic",) if take("generic") else ("anchor apple",)
        take("=")
        return "certificate hash", SLOTS["root"], value()

    try:
        result = expression()
    except IndexError as error:
        raise ValueError(text) from error
    if tokens:
        raise ValueError(text)
    return result


def as_text(requirement, inside=None):
    def word(data):
        return data.decode() if re.fullmatch(rb"[A-Za-z][A-Za-z0-9]*", data) else f'"{data.decode()}"'

    def certificate(slot):
        return "certificate " + {number: name for name, number in SLOTS.items()}.get(slot, str(slot))

    operation, *operands = requirement
    if operation in ("and", "or"):
        text = f" {operation} ".join(as_text(each, operation) for each in operands)
        return f"({text})" if inside == "!" or (inside, operation) == ("and", "or") else text
    if operation == "!":
        return f"! {as_text(operands[0], operation)}"
    if operation == "identifier":
        return f"identifier {word(operands[0])}"
    if operation == "cdhash":
        return f'cdhash H"{operands[0].hex()}"'
    if operation == "certificate hash":
        return f'{certificate(operands[0])} = H"{operands[1].hex()}"'
    if operation == "certificate field":
        slot, field, wanted = operands
        return f"{certificate(slot)}[{field.decode()}] " + ("/* exists */" if wanted is None else f"= {word(wanted)}")
    return operation


def _encode(kind, operand):
    if kind == "r":
        code, kinds = OPERATIONS[operand[0]]
        return _encode("i", code) + b"".join(map(_encode, kinds, operand[1:]))
    if kind == "i":
        return struct.pack(">i", operand)
    if kind == "m":
        return _encode("i", 0) if operand is None else _encode("i", 1) + _encode("d", operand)
    return _encode("i", len(operand)) + operand + bytes(-len(operand) % 4)


def as_blob(requirement):
    body = _encode("r", requirement)
    return struct.pack(">3I", MAGIC, len(body) + 12, 1) + body


def from_blob(blob):
    position = 12

    def read(kind):
        nonlocal position
        (number,) = struct.unpack_from(">i", blob, position)
        position += 4
        if kind == "i":
            return number
        if kind == "m":
            return read("d") if number else None
        if kind == "d":
            start, position = position, position + number + -number % 4
            return blob[start : start + number]
        name, kinds = next((name, kinds) for name, (code, kinds) in OPERATIONS.items() if code == number)
        return (name, *map(read, kinds))

    return read("r")


def is_met(requirement, signature):
    operation, *operands = requirement
    if operation in ("and", "or"):
        return (all if operation == "and" else any)(is_met(each, signature) for each in operands)
    if operation == "!":
        return not is_met(operands[0], signature)
    signer = signature["signer"] or {}
    if operation == "identifier":
        return operands[0].decode() == signature["identifier"]
    if operation == "cdhash":
        return operands[0].hex() in signature["cdhashes"]
    if operation == "certificate hash":
        return operands[1].hex() == signer.get("sha1")
    if operation == "certificate field":
        field, wanted = operands[1].decode(), operands[2]
        fields = signer.get("fields", {})
        return field in fields and (wanted is None or wanted.decode() == fields[field])
    return signer.get("anchor") in (["apple"] if operation == "anchor apple" else ["apple", "developer-id"])

TEXTS = {
    1: "Operation not permitted",
    3: "No such process",
    5: "Input/output error",
    36: "Operation now in progress",
    37: "Operation already in progress",
    110: "Invalid or missing service identifier",
    111: "Invalid or missing Program/ProgramArguments",
    112: "Could not find specified domain",
    113: "Could not find specified service",
    119: "Service is disabled",
    122: "Path had bad ownership/permissions",
    124: "Domain is tearing down",
    125: "Domain does not support specified action",
    134: "Service cannot load in requested session",
    155: "Refusing to execute/trust quarantined program",
}


class Refusal(Exception):
    """launchctl exits with `code`. Without a `message`, the verb words it in its usual way."""

    def __init__(self, code, message=None):
        self.code, self.message = code, message

    def __str__(self):
        return f"{self.code}: {TEXTS[self.code]}"

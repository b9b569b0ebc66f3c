"""Code signatures. One is a JSON record of hashes, kept where macOS keeps its own, so it travels with the code."""

import glob
import hashlib
import json
import os
import plistlib
import struct

import lab
import requirement

CPU_TYPES = {"arm64": 0x0100000C, "x86_64": 0x01000007}
THIN, FAT, ELF = b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\x7fELF"
TRAILER = b"\0simulated code signature\0"
ATTRIBUTE = "user.com.apple.cs.CodeSignature"
DETRITUS = {"user.com.apple.FinderInfo", "user.com.apple.ResourceFork"}
DEVELOPER_ID_FIELDS = {"1": "field.1.2.840.113635.100.6.2.6", "leaf": "field.1.2.840.113635.100.6.1.13"}
APPLE = {
    "anchor": "apple",
    "authorities": ["Software Signing", "Apple Code Signing Certification Authority", "Apple Root CA"],
}
NOT_SIGNED = "code object is not signed at all"


class CodeError(Exception):
    pass


def _read(path):
    with open(path, "rb") as file:
        return file.read()


def _digest(data):
    return hashlib.sha256(data).hexdigest()


def developer_id(team):
    name = f"Developer ID Application: Example Developer ({team})"
    return {
        "anchor": "developer-id",
        "authorities": [name, "Developer ID Certification Authority", "Apple Root CA"],
        "fields": {"subject.OU": team, "subject.CN": name, **dict.fromkeys(DEVELOPER_ID_FIELDS.values(), "")},
        "team": team,
    }


def designated_requirement(signature):
    signer, identifier = signature["signer"], f'identifier "{signature["identifier"]}"'
    if signature["requirement"]:
        text = signature["requirement"]
    elif not signer:
        text = " or ".join(f'cdhash H"{each}"' for each in signature["cdhashes"])
    elif signer.get("anchor") == "apple":
        text = f"{identifier} and anchor apple"
    elif "team" in signer:
        fields = " and ".join(f"certificate {slot}[{field}]" for slot, field in DEVELOPER_ID_FIELDS.items())
        text = (
            f'{identifier} and anchor apple generic and {fields} and certificate leaf[subject.OU] = "{signer["team"]}"'
        )
    else:
        slot = lab.setting("certificateSpelling")
        if slot == "bySubject":
            slot = "root" if "subject.O" in signer["fields"] else "leaf"
        text = f'{identifier} and certificate {slot} = H"{signer["sha1"]}"'
    return requirement.parse(text)


class Code:
    """An app bundle, or a lone file. A bundle's main executable stands for the bundle."""

    def __init__(self, path):
        if not os.path.exists(path):
            raise CodeError("No such file or directory")
        self.path = os.path.abspath(path)
        self.name = os.path.basename(self.path)
        self.executable = real = os.path.realpath(path)
        self.bundle, self.info = None, {}
        folder = real if os.path.isdir(real) else real.rpartition("/Contents/MacOS/")[0]
        try:
            info = plistlib.loads(_read(f"{folder}/Contents/Info.plist"))
            main = f"{folder}/Contents/MacOS/{info['CFBundleExecutable']}"
            if real in (folder, main) and os.path.isfile(main):
                self.bundle, self.info, self.executable = folder, info, main
        except Exception:  # whatever is wrong with Info.plist, this is no bundle
            pass
        if os.path.isdir(self.executable):
            raise CodeError("bundle format unrecognized, invalid, or unsuitable")
        self._content, _, self._trailer = _read(self.executable).partition(TRAILER)
        self._record = f"{self.bundle}/Contents/_CodeSignature/CodeResources"
        self.ticket = f"{self.bundle}/Contents/CodeResources"

    def architectures(self):
        names = {number: name for name, number in CPU_TYPES.items()}
        if self._content.startswith(FAT):
            count = struct.unpack_from(">I", self._content, 4)[0]
            return [names[struct.unpack_from(">I", self._content, 8 + 20 * index)[0]] for index in range(count)]
        if self._content.startswith(THIN):
            return [names[struct.unpack_from("<I", self._content, 4)[0]]]
        return [{"x64": "x86_64"}.get(lab.setting("arch"), "arm64")] if self._content.startswith(ELF) else []

    def nested(self):
        return (
            [Code(path) for path in glob.glob(f"{glob.escape(self.bundle)}/Contents/Frameworks/*.app")]
            if self.bundle
            else []
        )

    def signature(self):
        if self.bundle:
            return json.loads(_read(self._record)) if os.path.exists(self._record) else None
        if self._trailer:
            return json.JSONDecoder().raw_decode(self._trailer.decode())[0]
        if self.executable.startswith("/System/Python/"):
            return self._new_signature(None, os.path.basename(self.executable))
        if self.executable.startswith("/System/"):
            return self._new_signature(APPLE, f"com.apple.{self.name}")
        if ATTRIBUTE in os.listxattr(self.executable):
            return json.loads(os.getxattr(self.executable, ATTRIBUTE))
        # A copy of one of Apple's programs keeps Apple's signature.
        for path in glob.glob("/bin/*") + glob.glob("/usr/bin/*"):
            if os.path.getsize(path) == len(self._content) and _read(path) == self._content:
                return Code(path).signature()
        return None

    def verify(self):
        """Returns the signature, if the code is still what was signed."""
        signature = self.signature()
        if not signature:
            raise CodeError(NOT_SIGNED)
        if signature["code"] != _digest(self._content) or self._trailer[-1:] not in (b"", b"}"):
            raise CodeError("invalid signature (code or signature have been modified)")
        if signature["resources"] != self._resources():
            raise CodeError("a sealed resource is missing or invalid")
        return signature

    def refuse_detritus(self):
        if any(DETRITUS & set(os.listxattr(path, follow_symlinks=False)) for path in self._paths()):
            raise CodeError("resource fork, Finder information, or similar detritus not allowed")

    def sign(self, signer, identifier=None, **details):
        self.refuse_detritus()
        for part in self.nested():
            if not part.signature():
                raise CodeError(f"{NOT_SIGNED}\nIn subcomponent: {part.bundle}")
        identifier = identifier or self.info.get("CFBundleIdentifier") or os.path.splitext(self.name)[0]
        self.store(json.dumps(self._new_signature(signer, identifier, **details)).encode())

    def store(self, record):
        """None removes the signature."""
        if self.bundle:
            os.makedirs(os.path.dirname(self._record), exist_ok=True)
            with open(self._record, "wb") as file:
                file.write(record) if record else os.remove(self._record)
        elif self.architectures():
            self._trailer = record or b""
            self._replace_executable(self._content + (TRAILER + record if record else b""))
        elif record:
            os.setxattr(self.executable, ATTRIBUTE, record)
        else:
            os.removexattr(self.executable, ATTRIBUTE)

    def _replace_executable(self, content):
        with open(f"{self.executable}.cstemp", "wb") as file:
            file.write(content)
            os.fchmod(file.fileno(), os.stat(self.executable).st_mode)
        os.rename(file.name, self.executable)

    def _paths(self):
        if not self.bundle:
            return [self.executable]
        found = [f"{folder}/{name}" for folder, folders, files in os.walk(self.bundle) for name in folders + files]
        return [self.bundle, *found]

    def _resources(self):
        return {
            os.path.relpath(path, self.bundle): os.readlink(path) if os.path.islink(path) else _digest(_read(path))
            for path in self._paths()
            if path not in (self.executable, self._record, self.ticket)
            and (os.path.islink(path) or os.path.isfile(path))
        }

    def _new_signature(self, signer, identifier, requirement=None, entitlements=None, runtime=False):
        sealed = {
            "identifier": identifier,
            "code": _digest(self._content),
            "resources": self._resources(),
            "signer": signer,
            "requirement": requirement,
            "entitlements": entitlements,
            "runtime": runtime,
        }
        text = json.dumps(sealed, sort_keys=True)
        return sealed | {"cdhashes": [_digest(f"{each}{text}".encode())[:40] for each in self.architectures() or [""]]}

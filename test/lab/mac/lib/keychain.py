"""Keychains. One is a JSON file; whether it is unlocked is known only to the session that unlocked it."""

import hashlib
import json
import os
import pwd
import re
import subprocess
import time

import lab

HOME = pwd.getpwuid(os.getuid()).pw_dir
LOGIN = f"{HOME}/Library/Keychains/login.keychain-db"
SEARCH_LIST = f"{HOME}/Library/Keychains/.search-list"

NO_INTERACTION, WRONG_PASSWORD, NO_KEYCHAIN, DUPLICATE_KEYCHAIN = -25308, -25293, -25294, -25296
NO_ITEM, DUPLICATE_ITEM, BAD_PKCS12 = -25300, -25299, -25264
REASONS = {
    NO_INTERACTION: "User interaction is not allowed.",
    WRONG_PASSWORD: "The user name or passphrase you entered is not correct.",
    NO_KEYCHAIN: "The specified keychain could not be found.",
    DUPLICATE_KEYCHAIN: "A keychain with the same name already exists.",
    NO_ITEM: "The specified item could not be found in the keychain.",
    DUPLICATE_ITEM: "The specified item already exists in the keychain.",
    BAD_PKCS12: "MAC verification failed during PKCS12 import (wrong password?)",
}


class KeychainError(Exception):
    def __init__(self, status):
        super().__init__(REASONS[status])
        self.status = status


def resolve(name):
    path = os.path.realpath(name if name.startswith(("/", "./", "../")) else f"{HOME}/Library/Keychains/{name}")
    return f"{path}-db" if path.startswith(f"{HOME}/Library/Keychains/") and path.endswith(".keychain") else path


def search_list():
    if not os.path.exists(SEARCH_LIST):
        return [LOGIN]
    with open(SEARCH_LIST) as file:
        return json.load(file)


def set_search_list(paths):
    with open(SEARCH_LIST, "w") as file:
        json.dump(paths, file)


def searched():
    return [Keychain(path) for path in search_list() if os.path.exists(path)]


def _hash(password):
    return hashlib.sha256(password.encode()).hexdigest()


class Keychain:
    def __init__(self, name):
        self.path = resolve(name)
        try:
            with open(self.path) as file:
                self.data = json.load(file)
        except (OSError, ValueError):
            raise KeychainError(NO_KEYCHAIN) from None
        self.identities = self.data.setdefault("identities", [])
        self.passwords = self.data.setdefault("passwords", [])
        self._at_console = lab.session()[0] == "Aqua"
        session = "Aqua" if self._at_console else os.getsid(0)
        self._unlocked = f"{lab.RUN}/unlocked/{session}-{self.data['id']}"

    @classmethod
    def create(cls, name, password):
        data = {"id": os.urandom(8).hex(), "password": _hash(password), "timeout": 300, "lockOnSleep": True}
        try:
            with open(resolve(name), "x") as file:
                json.dump(data, file)
        except FileExistsError:
            raise KeychainError(DUPLICATE_KEYCHAIN) from None
        cls(name).unlock(password)

    def save(self):
        with open(self.path, "w") as file:
            json.dump(self.data, file)

    def check_password(self, password):
        if _hash(password) != self.data["password"]:
            raise KeychainError(WRONG_PASSWORD)

    def change_password(self, old, new):
        self.check_password(old)
        self.data["password"] = _hash(new)
        self.save()

    def unlock(self, password):
        self.check_password(password)
        open(self._unlocked, "w").close()

    def lock(self):
        if os.path.exists(self._unlocked):
            os.remove(self._unlocked)

    def require_unlocked(self):
        if self._at_console and self.path == LOGIN:
            return
        timeout = self.data.get("timeout") or float("inf")
        if os.path.exists(self._unlocked) and time.time() - os.path.getmtime(self._unlocked) < timeout:
            return os.utime(self._unlocked)
        self.ask_person(f"wants to use the keychain {self.path}")

    def ask_person(self, question):
        """Only the console's session can show the dialog, and nobody answers it."""
        if self._at_console:
            lab.open_dialog("security", question)
        raise KeychainError(NO_INTERACTION)


def openssl(*arguments, text="", environment=None):
    return subprocess.run(
        [f"{lab.LINUX}/openssl", *arguments], input=text, capture_output=True, text=True, env=environment
    )


def read_pkcs12(path, password):
    """The identity in a PKCS#12 file. macOS takes only the old algorithms, and blames the password for the rest."""
    options = ["-info", "-legacy", "-nodes", "-passin", "env:PASSWORD"]
    result = openssl("pkcs12", "-in", path, *options, environment={"PASSWORD": password})
    is_old = "MAC: sha1," in result.stderr and "salt length: 8" in result.stderr and "PBES2" not in result.stderr
    if result.returncode or not password or not (is_old or lab.setting("importsModernPkcs12")):
        raise KeychainError(BAD_PKCS12)
    pem = re.search(r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----\n", result.stdout, re.S)[0]
    options = [
        "-fingerprint",
        "-sha1",
        "-subject",
        "-nameopt",
        "sep_multiline,utf8",
        "-ext",
        "keyUsage,extendedKeyUsage",
    ]
    details = openssl("x509", "-noout", *options, text=pem).stdout
    return {
        "pem": pem,
        "sha1": re.search(r"Fingerprint=(\S+)", details)[1].replace(":", "").lower(),
        "fields": {f"subject.{name}": value for name, value in re.findall(r"^    (\w+)=(.*)$", details, re.M)},
        "hasKey": "PRIVATE KEY-----" in result.stdout,
        "forCodeSigning": "Code Signing" in details,
        "maySign": "Digital Signature" in details,
        "partitions": ["apple-tool:"],
    }


def common_name(identity):
    return identity["fields"].get("subject.CN", "")


def has_expired(identity):
    margin = max(int(lab.setting("clockOffset")), 0)
    return openssl("x509", "-noout", "-checkend", str(margin), text=identity["pem"]).returncode != 0

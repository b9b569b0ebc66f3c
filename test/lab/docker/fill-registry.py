"""Writes a registry's storage, with images laid out as upstream's is. Usage: FOLDER BASE.tar.gz VERSION_FOLDER..."""

import gzip
import hashlib
import json
import subprocess
import sys
from pathlib import Path

storage, base, *versions = map(Path, sys.argv[1:])
root = storage / "docker/registry/v2"
MEDIA = "application/vnd.docker"
FILES = {
    "etc/passwd": "root:x:0:0::/root:/bin/sh\nhermes:x:10000:10000::/opt/data:/bin/sh\n",
    "opt/hermes/.playwright/chromium_headless_shell-1/linux/chrome-headless-shell": "#!/bin/sh\necho Chromium\n",
}
VARIABLES = [
    "PATH=/opt/hermes/.venv/bin:/usr/local/bin:/usr/bin:/bin",
    "HERMES_HOME=/opt/data",
    "HERMES_LAZY_INSTALL_TARGET=/opt/data/lazy-packages",
    "PLAYWRIGHT_BROWSERS_PATH=/opt/hermes/.playwright",
]


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def store(data, kind, listing="_layers"):
    name = digest(data)
    write(root / "blobs/sha256" / name[7:9] / name[7:] / "data", data)
    write(root / "repositories/hermes" / listing / "sha256" / name[7:] / "link", name.encode())
    return {"mediaType": f"{MEDIA}.{kind}", "size": len(data), "digest": name}


def layer(packed):
    return store(packed, "image.rootfs.diff.tar.gzip"), digest(gzip.decompress(packed))


def image(folder):
    for path, text in FILES.items():
        write(folder / path, text.encode())
        (folder / path).chmod(0o755)
    (folder / "opt/data").mkdir(mode=0o700)
    tar = ["tar", "--create", "--use-compress-program", "gzip -1", "--hard-dereference", "--directory", folder, "."]
    layers, contents = zip(base_layer, layer(subprocess.check_output(tar)))
    config = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Env": VARIABLES, "Entrypoint": ["/init"], "Volumes": {"/opt/data": {}}},
        "rootfs": {"type": "layers", "diff_ids": contents},
    }
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{MEDIA}.distribution.manifest.v2+json",
        "config": store(json.dumps(config).encode(), "container.image.v1+json"),
        "layers": layers,
    }
    return store(json.dumps(manifest).encode(), "distribution.manifest.v2+json", "_manifests/revisions")["digest"]


base_layer = layer(base.read_bytes())
write(storage / "digests.json", json.dumps({folder.name: image(folder) for folder in versions}).encode())

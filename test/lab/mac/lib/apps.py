"""App bundles and downloads for tests to install."""

import base64
import os
import plistlib
import shutil
import struct
import subprocess
import tempfile

import lab
import signing

# hdiutil unpacks what comes before this. A real disk image ends in such a block too.
DMG_TRAILER = b"koly".ljust(512, b"\0")
PAGE = 4096


def _mach_o(architecture, content):
    subtype, executable = 3 if architecture == "x86_64" else 0, 2
    return (
        signing.THIN + struct.pack("<7I", signing.CPU_TYPES[architecture], subtype, executable, 0, 0, 0, 0) + content
    ).ljust(PAGE, b"\0")


def _executable(arch, content):
    if arch != "universal":
        return _mach_o({"x64": "x86_64", "arm64": "arm64"}[arch], content)
    slices = [_mach_o(each, content) for each in ("x86_64", "arm64")]
    entries = [
        struct.pack(">5I", *struct.unpack_from("<2I", each, 4), PAGE * (index + 1), PAGE, 12)
        for index, each in enumerate(slices)
    ]
    return (signing.FAT + struct.pack(">I", 2) + b"".join(entries)).ljust(PAGE, b"\0") + b"".join(slices)


def _write(path, content, mode=0o644):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(content)
    os.chmod(path, mode)


def _write_bundle(path, name, bundle_id, version, arch):
    info = {
        "CFBundleIdentifier": bundle_id,
        "CFBundleName": name,
        "CFBundleExecutable": name,
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": version,
        "CFBundleVersion": version,
    }
    _write(f"{path}/Contents/Info.plist", plistlib.dumps(info))
    _write(f"{path}/Contents/MacOS/{name}", _executable(arch, f"{name} {version}".encode()), 0o755)
    _write(f"{path}/Contents/Resources/app.asar", f"resources of {version}\n".encode())


def _sign(path, signature, team, entitlements):
    code = signing.Code(path)
    if signature in ("notarized", "developer-id"):
        code.sign(signing.developer_id(team), entitlements=entitlements, runtime=True)
    elif signature == "ad-hoc":
        code.sign(None, entitlements=entitlements, runtime=True)
    elif signature == "ad-hoc-identifier":
        code.sign(None, entitlements=entitlements, requirement=f'identifier "{code.info["CFBundleIdentifier"]}"')
    elif signature != "none":
        raise ValueError(f"there is no signature {signature}")


def make_app(
    path,
    arch,
    signature="notarized",
    bundleId="com.nousresearch.hermes",
    version="1.0.0",
    teamId="EXAMPLE123",
    entitlements=None,
):
    """Shaped like an Electron app, with a helper app inside."""
    name = os.path.basename(path).removesuffix(".app")
    helper = f"{path}/Contents/Frameworks/{name} Helper.app"
    if os.path.exists(path):
        shutil.rmtree(path)
    _write_bundle(path, name, bundleId, version, arch)
    _write_bundle(helper, f"{name} Helper", f"{bundleId}.helper", version, arch)
    os.symlink("app.asar", f"{path}/Contents/Resources/current.asar")
    for bundle in (helper, path):
        _sign(bundle, signature, teamId, entitlements and plistlib.dumps(entitlements).decode())
    if signature == "notarized":
        code = signing.Code(path)
        _write(code.ticket, code.signature()["cdhashes"][0].encode())


def make_archive(format="zip", name="Hermes", **options):
    with tempfile.TemporaryDirectory() as folder:
        make_app(f"{folder}/{name}.app", **options)
        if format == "dmg":
            os.symlink("/Applications", f"{folder}/Applications")
        kind, trailer = {"zip": ("zip", b""), "dmg": ("pax", DMG_TRAILER)}[format]
        with tempfile.NamedTemporaryFile() as archive:
            subprocess.run(
                [f"{lab.LINUX}/bsdtar", "--format", kind, "-cf", archive.name, "-C", folder, *os.listdir(folder)],
                check=True,
            )
            return base64.b64encode(archive.read() + trailer).decode()

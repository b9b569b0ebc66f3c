from pyinfra import host
from pyinfra.facts.files import File, Link
from pyinfra.operations import files, server, systemd
from pyinfra.operations.util import any_changed

work = host.data.work
home = work["home"]

if not host.get_fact(File, path="/var/lib/systemd/linger/agent"):
    server.shell(name="Enable linger", commands="loginctl enable-linger")

# The fact is False for a plain file, which is what hermes-fleet leaves there.
if host.get_fact(Link, path=work["hermes"]) is None:
    server.shell(name="Install Hermes", commands=work["install"])

for folder in work["folders"]:
    files.directory(name=f"Make {folder}", path=f"{home}/{folder}")

written = {
    file["path"]: files.put(
        name=f"Write {file['path']}",
        src=f"files/{file['path']}",
        dest=f"{home}/{file['path']}",
        mode=file["mode"],
        create_remote_dir=False,
    )
    for file in work["files"]
}

units = [written[profile["unitFile"]] for profile in work["profiles"]]
systemd.daemon_reload(name="Reload systemd", user_mode=True, _if=any_changed(*units))

for profile in work["profiles"]:
    unit, running = profile["unit"], profile["running"]
    started = systemd.service(name=f"Set {unit}", service=unit, running=running, enabled=running or None, user_mode=True)
    if running:
        inputs = [written[path] for path in profile["restartsFor"]]
        systemd.service(
            name=f"Restart {unit}",
            service=unit,
            restarted=True,
            user_mode=True,
            _if=[any_changed(*inputs), started.did_not_change],
        )

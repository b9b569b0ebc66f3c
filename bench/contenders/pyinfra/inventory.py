import json

with open("work.json") as file:
    work = json.load(file)

hosts = [(name, {"ssh_config_file": work["sshConfig"], "work": work}) for name in work["hosts"]]

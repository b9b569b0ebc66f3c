// Debian's Docker engine and registry on a lab host that was started with `docker: true`.
import { readFileSync } from "node:fs";
import { sha256 } from "../../src/hash.js";
import { sh } from "../../src/shell.js";
import { cached, output } from "../lab/index.js";
import { read } from "./fleet.js";

const digests = JSON.parse(readFileSync(`${cached("lab/docker")}/srv/registry/digests.json`, "utf8"));

/** The registry lacks the image of a version that set-up did not build. */
export const imageOf = (version) => `127.0.0.1:5000/hermes@${digests[version] ?? `sha256:${sha256(version)}`}`;
export const inDocker = (version) => ({ version, method: "docker", image: imageOf(version) });

const settings = `version: 0.1
storage: { filesystem: { rootdirectory: /srv/registry } }
http: { addr: "127.0.0.1:5000" }`;
const unit = `[Service]
ExecStart=/usr/bin/docker-registry serve /srv/registry/settings.yml
[Install]
WantedBy=multi-user.target`;
const untilListening = "until curl -s -o /dev/null 127.0.0.1:5000/v2/; do sleep 0.1; done";

/** Nobody is in the docker group yet. */
export async function startDocker(host) {
  await output(
    host.root(sh`set -e; groupadd --system docker
      printf %s ${settings} >/srv/registry/settings.yml
      printf %s ${unit} >/etc/systemd/system/registry.service
      systemctl enable --now --quiet docker registry || { journalctl -n 40 -u docker -u containerd >&2; exit 1; }
      /bin/sh -c ${untilListening}`),
  );
}

/** Puts a server that gives only this HTTP status in the registry's place, or nothing if that is "down". */
export async function breakRegistry(host, status) {
  const server = `from http.server import *
class Refusal(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(${status})
        if ${status} == 401: self.send_header("WWW-Authenticate", 'Basic realm="registry"')
        self.end_headers()
    do_HEAD = do_GET
ThreadingHTTPServer(("127.0.0.1", 5000), Refusal).serve_forever()`;
  const replace = `${sh`systemd-run --quiet --collect --unit broken-registry python3 -c ${server}`}; ${untilListening}`;
  await output(host.root(`set -e; systemctl stop registry; ${status === "down" ? "" : replace}`));
}

export async function mendRegistry(host) {
  await output(host.root(`systemctl stop broken-registry 2>/dev/null; systemctl start registry && ${untilListening}`));
}

const lines = async (host, args) => (await read(host, `docker ${args}`)).split("\n").filter(Boolean);

/** The ids of the running containers. Each start has another. */
export const containersOn = (host) => lines(host, "container ls --quiet --no-trunc");

/** Which of these versions the engine has an image of. */
export async function pulledOn(host, versions) {
  const pulled = await lines(host, "image ls --digests --format '{{.Digest}}'");
  return versions.filter((version) => pulled.includes(digests[version]));
}

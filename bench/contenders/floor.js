// The least that any drift check can do: one ssh2 connection and one read script per host.
// usage: node bench/contenders/floor.js KEY_FILE ADDRESS:PORT...
import { readFileSync } from "node:fs";
import ssh2 from "ssh2";

const [keyFile, ...places] = process.argv.slice(2);
const privateKey = readFileSync(keyFile);
const script = `
  cat {.hermes,.hermes/profiles/coder,.hermes/profiles/.off/archivist}/{config.yaml,.env,SOUL.md} \\
    .config/systemd/user/*.service /var/lib/systemd/linger/agent &&
  systemctl --user show --property=ActiveState,MainPID {hermes-fleet-gateway{,-coder},archive}.service`;

function readHost(place) {
  const [host, port] = place.split(":");
  return new Promise((resolve, reject) => {
    const client = new ssh2.Client().on("error", reject).on("ready", () => {
      client.setNoDelay().exec(script, (error, stream) => {
        if (error) return reject(error);
        stream.resume().on("close", (code) => {
          client.end();
          if (code === 0) resolve();
          else reject(new Error(`${host}: exit ${code}`));
        });
      });
    });
    client.connect({ host, port, username: "agent", privateKey });
  });
}

await Promise.all(places.map(readHost));

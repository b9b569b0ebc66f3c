// The least that any drift check can do: one ssh2 connection and one read script per host.
// usage: node bench/floor.js KEY_FILE ADDRESS...
import { readFileSync } from "node:fs";
import ssh2 from "ssh2";

const [keyFile, ...addresses] = process.argv.slice(2);
const privateKey = readFileSync(keyFile);
const script = `
  cat .hermes/config.yaml .hermes/.env .config/systemd/user/*.service .local/bin/hermes
  systemctl --user show --property=ActiveState,MainPID hermes-fleet-gateway.service`;

function readHost(host) {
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
    client.connect({ host, username: "agent", privateKey });
  });
}

await Promise.all(addresses.map(readHost));

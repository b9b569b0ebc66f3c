// A local model on Linux and on a Mac, with stand-ins for its servers. Each test continues from the one before.
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { preview } from "../../src/operations/preview.js";
import { ConnectionPool } from "../../src/ssh/pool.js";
import { freePort } from "../lab/free-port.js";
import { output } from "../lab/index.js";
import { cached } from "../lab/cache.js";
import { applyTo, driftOn, refusalOf, roundTripsOfDrift, statusNow, targetNamed } from "../support/direct.js";
import { read, runOf } from "../support/fleet.js";
import { ggufOf, metadataOf, qwen } from "../support/gguf.js";
import { hashOf, llamaArchive, startDownloads } from "../support/local-model.js";
import { gatewayRunOf, jobsOf, useMacs } from "../support/mac.js";

const fleet = useMacs({ macs: [{ memoryGiB: 8 }], linux: 1 });
const unit = "hermes-fleet-local-model.service";
const store = "~/.hermes-fleet/local-model";
const weights = `${store}/model-*/files`;
const patience = { timeout: 60_000, interval: 300 };

const small = metadataOf("llama", {
  context_length: 131_072,
  block_count: 1,
  embedding_length: 64,
  "attention.head_count": 1,
});
const modelOf = (ending, metadata = small) => Buffer.concat([ggufOf(metadata), Buffer.alloc(3e6), Buffer.from(ending)]);

let hub, llamaCpp;
beforeAll(async () => {
  hub = await startDownloads(fleet.lab.controllerAddress);
  llamaCpp = hub.offer("llama.tar.gz", llamaArchive());
});
beforeEach(() => void Object.assign(hub, { downloads: [], status: undefined, ignoresRanges: false }));
afterAll(() => hub?.close());

const specOf = (host) => fleet.project.inventory.hosts[host.name];
const up = (host) => applyTo(fleet.project, host);
const drift = async (host) => {
  const { changes, problem } = await driftOn(fleet.project, host);
  return [...changes.map(({ item }) => item.replace(/.*\/|-[0-9a-f]{16}$/g, "")), ...(problem ? [problem] : [])];
};
const verdictOn = async (host) =>
  (await statusNow(targetNamed(fleet.project, host.name))).findings.find(({ topic }) => topic === "model");

async function previewOf(host) {
  const pool = new ConnectionPool();
  const controller = { root: fleet.project.root, connect: pool.connect };
  return preview(targetNamed(fleet.project, host.name), controller).finally(() => pool.close());
}

/** Runs `work` with these keys of `localModel` changed. */
async function withKeys(host, keys, work = () => refusalOf(fleet.project, host)) {
  const { localModel } = specOf(host);
  specOf(host).localModel = { ...localModel, ...keys };
  return work().finally(() => (specOf(host).localModel = localModel));
}

async function removeFrom(host) {
  await read(host, "echo 'display: { skin: mine }' >>~/.hermes/config.yaml; echo remembered >~/.hermes/MEMORY.md");
  const { port = 9931 } = specOf(host).localModel;
  delete specOf(host).localModel;
  await up(host);
  expect(await drift(host)).toEqual([]);
  expect((await host.run(`curl -s http://127.0.0.1:${port}/health`)).code).toBe(7);
  expect(await read(host, "ls ~/.hermes-fleet")).not.toContain("local-model");
  const config = await read(host, "cat ~/.hermes/config.yaml ~/.hermes/MEMORY.md");
  for (const kept of ["skin: mine", "remembered", fleet.model.url]) expect(config).toContain(kept);
  expect(config).not.toContain("context_length");
}

describe("llama.cpp on Linux", () => {
  const host = () => fleet.hosts[0];

  test("an apply installs it and points Hermes at it, and the next does nothing", async () => {
    const model = hub.offer("Tiny-Q4.gguf", modelOf("first"));
    specOf(host()).localModel = { model, llamaCpp, cacheType: "q8_0", spareGiB: 0 };
    await up(host());
    const config = await read(host(), "cat ~/.hermes/config.yaml");
    for (const value of ["http://127.0.0.1:9931/v1", "Tiny-Q4", "65536"]) expect(config).toContain(value);
    expect(await verdictOn(host())).toMatchObject({ level: "ok", text: expect.stringContaining("produced a token") });
    expect((await host().run(`curl -s http://${host().address}:9931/health`)).code).toBe(7);

    hub.status = 500;
    expect((await up(host())).changes).toEqual([]);
    expect(await roundTripsOfDrift(fleet.project, host())).toBe(1);
  });

  test("drift does not read the weights", async () => {
    const lastRead = () => read(host(), `stat -c %x ${weights}/model.gguf`);
    // Until it is read again, a file that was changed after its last read shows every read in its atime.
    await read(host(), `touch -a -d 2001-01-01 ${weights}/model.gguf`);
    expect(await drift(host())).toEqual(["model"]);
    expect(await lastRead()).toMatch(/^2001/);
    await up(host());
    expect(await lastRead()).not.toMatch(/^2001/);
    expect(hub.downloads).toEqual([]);
  });

  test("a changed byte and a swapped program are drift, though sizes and dates match, and are repaired", async () => {
    const [server, gateway] = [await runOf(host(), unit), await runOf(host())];
    await read(
      host(),
      `set -e
      for file in ${weights}/model.gguf ${store}/llama.cpp-*/bin/llama-server; do
        touch -r "$file" ~/date; printf X | dd of="$file" bs=1 seek=20 conv=notrunc; touch -r ~/date "$file"
      done`,
    );
    expect(await drift(host())).toEqual(["llama.cpp", "model"]);
    expect((await up(host())).restarts).toEqual([unit]);
    expect(await read(host(), `sha256sum ${weights}/*`)).toContain(hashOf(modelOf("first")));
    expect(hub.downloads).toEqual(["Tiny-Q4.gguf from 0"]);
    expect(await runOf(host(), unit)).not.toBe(server);
    expect(await runOf(host())).toBe(gateway);
    expect(await drift(host())).toEqual([]);
  });

  test("a stopped server is drift and fails status, and an apply starts it unless its port is taken", async () => {
    await read(host(), `systemctl --user stop ${unit}`);
    expect(await drift(host())).toEqual([unit]);
    expect(await verdictOn(host())).toMatchObject({ level: "failing" });
    await read(host(), "systemd-run --user --unit=other python3 -m http.server --bind 127.0.0.1 9931");
    await expect.poll(async () => (await host().run("curl -s 127.0.0.1:9931")).code, patience).toBe(0);
    expect(await refusalOf(fleet.project, host())).toContain("another program listens on port 9931");
    await read(host(), "systemctl --user stop other");
    await up(host());
  });

  test("a download that fails says why, and leaves both services as they were", async () => {
    const runs = async () => [await runOf(host(), unit), await runOf(host())];
    const before = await runs();
    const model = hub.offer("second.gguf", modelOf("second"));
    const refusal = (keys) => withKeys(host(), { model: { ...model, ...keys } });

    expect(await refusal({ sha256: "0".repeat(64) })).toContain(`has SHA-256 ${model.sha256}, not the declared 000`);
    expect(await refusal(hub.offer("page.gguf", "<html>"))).toContain("and not a page about it");
    expect(await refusal({ url: `${hub.url}/gone.gguf` })).toMatch(/404.*Check its url/);
    expect(await refusal({ url: "~/gone.gguf" })).toContain("cannot be read on the host");
    const wrongBuild = { llamaCpp: { ...llamaCpp, sha256: "0".repeat(64) } };
    expect(await withKeys(host(), wrongBuild)).toContain(`llama.cpp has SHA-256 ${llamaCpp.sha256}`);
    hub.status = 401;
    expect(await refusal()).toMatch(/needs a login.*401/);
    hub.status = 500;
    expect(await refusal()).toMatch(/500.*Try again later/);
    expect(await refusal({ url: "http://127.0.0.1:9/second.gguf" })).toContain("can reach its server");
    expect(await runs()).toEqual(before);
    expect(await drift(host())).toEqual([]);
  });

  test("a full disk is found before the download", async () => {
    const model = hub.offer("second.gguf", modelOf("second"));
    await withKeys(host(), { model }, async () => {
      const { folder } = targetNamed(fleet.project, host().name).localModel.weights;
      await read(host(), `mkdir -p ${folder}`);
      await output(host().root(`mount -t tmpfs -o size=1m,uid=1000,mode=700 small ${folder}`));
      expect(await refusalOf(fleet.project, host())).toMatch(/MB free, and the model needs 3 MB/);
      await output(host().root(`umount ${folder}`));
    });
    expect(hub.downloads).toEqual([]);
  });

  test("a model that loads but produces no token is rolled back, and the previous one serves again", async () => {
    // From a server that knows no ranges, a download that was cut short has to start again.
    Object.assign(hub, { ignoresRanges: true, cutAt: 1e6 });
    const model = hub.offer("garbled.gguf", modelOf("garbled"));
    expect(await withKeys(host(), { model, readyWithin: "3s" })).toMatch(/no token within 3s[^]*rolled back/);
    expect(hub.downloads).toEqual([0, 1e6, 0].map((from) => `garbled.gguf from ${from}`));
    await expect.poll(async () => (await verdictOn(host())).level, patience).toBe("ok");
    expect(await drift(host())).toEqual([]);
  });

  test("a download waits out a 429 and resumes where it was cut, and only the new model stays", async () => {
    specOf(host()).localModel.model = hub.offer("second.gguf", modelOf("second"));
    Object.assign(hub, { status: 429, cutAt: 1e6 });
    await applyTo(fleet.project, host(), (doing) => doing.includes("trying again") && (hub.status = undefined));
    expect(hub.downloads).toEqual(["second.gguf from 0", "second.gguf from 1000000"]);
    expect(await read(host(), `cat ${weights}/* | sha256sum`)).toContain(hashOf(modelOf("second")));
    expect(await read(host(), `ls ${store}`)).toMatch(/^key\nllama\S+\nmodel-\w+$/);
  });

  test("a parked host stops it and keeps the weights", async () => {
    specOf(host()).parked = true;
    await up(host());
    expect(await runOf(host(), unit)).toBe("");
    specOf(host()).parked = false;
    await up(host());
    expect(await verdictOn(host())).toMatchObject({ level: "ok" });
    expect(hub.downloads).toEqual([]);
  });

  test("removing it gives Hermes its declared model back, and leaves the rest alone", () => removeFrom(host()));
});

describe("on a Mac with 8 GiB", () => {
  const mac = () => fleet.macs[0];

  test("what will not fit is refused before its download, in a preview too, with what would", async () => {
    // A vocabulary makes the metadata longer than one read.
    const tokens = Array.from({ length: 30_000 }, (_, index) => `token${index}`.padEnd(80));
    const model = hub.offer("qwen.gguf", modelOf("qwen", { "tokenizer.ggml.tokens": tokens, ...qwen }));
    specOf(mac()).localModel = { model, llamaCpp, context: 262_144, port: await freePort() };
    const advice = /f16 KV cache for 262144 tokens 8 GiB[^]*context: 196352 \(.*cacheType: q8_0 \(4.26 GiB in all/;
    expect((await previewOf(mac())).problem).toMatch(advice);
    expect(await refusalOf(fleet.project, mac())).toMatch(advice);
    expect(hub.downloads).toEqual([]);
  });

  test("with that advice llama.cpp serves, and going back is refused without the model's source", async () => {
    specOf(mac()).localModel.cacheType = "q8_0";
    await up(mac());
    expect(await jobsOf(mac())).toContain("gui local-model");
    hub.status = 500;
    expect(await withKeys(mac(), { cacheType: "f16" })).toContain("will not fit");
    expect(await drift(mac())).toEqual([]);
  });

  const mlxModel = (damage = {}) => {
    const folder = cached("mlx/model");
    const files = {
      ...Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(`${folder}/${name}`)])),
      ...damage,
    };
    const sha256 = Object.entries(files).map(([name, bytes]) => [name, hub.offer(`tiny/${name}`, bytes).sha256]);
    return { url: `${hub.url}/tiny`, sha256: Object.fromEntries(sha256) };
  };
  const askMlx = (path, options = "") =>
    read(
      mac(),
      `curl -sS -H "Authorization: Bearer $(cat ${store}/key)" ${options} 127.0.0.1:${specOf(mac()).localModel.port}${path}`,
    ).then(JSON.parse);

  test("a batch workload moves it to MLX's real server, whose packages must match their hashes", async () => {
    cpSync(cached("mlx/wheels"), `${mac().dir}/disk${mac().home}/wheels`, { recursive: true });
    const requirements = `--find-links ${mac().home}/wheels\n${readFileSync(cached("mlx/requirements.txt"))}`;
    const { port } = specOf(mac()).localModel;
    specOf(mac()).localModel = {
      workload: "batch",
      model: mlxModel(),
      mlx: { requirements: "mlx.txt" },
      cacheType: "q8_0",
      port,
    };
    fleet.project.write("mlx.txt", requirements.replace(/(mlx_lm.*sha256:)\w+/, `$1${"0".repeat(64)}`));
    expect(await refusalOf(fleet.project, mac())).toMatch(/hash mismatch/i);
    fleet.project.write("mlx.txt", requirements);
    await up(mac());
    expect(await read(mac(), "cat ~/.hermes/config.yaml")).toContain("default_model");
    expect(await read(mac(), "ps -axww -o command=")).toContain("--kv-bits 8");
    expect(await read(mac(), `ls ${store}`)).toMatch(/^key\nmlx-\w+\nmodel-\w+$/);
    expect(
      await read(mac(), `curl -s -o /dev/null -w '%{http_code}' -d '{}' 127.0.0.1:${port}/v1/chat/completions`),
    ).toBe("401");
    expect((await askMlx("/v1/models")).data).toHaveLength(1);
    expect((await up(mac())).changes).toEqual([]);
  });

  test("status leaves MLX's cached conversation where it is", async () => {
    const body = JSON.stringify({ messages: [{ role: "user", content: "word ".repeat(40) }], max_tokens: 1 });
    await askMlx("/v1/chat/completions", `-d '${body}'`);
    expect(await verdictOn(mac())).toMatchObject({ level: "ok" });
    const { usage } = await askMlx("/v1/chat/completions", `-d '${body}'`);
    expect(usage.prompt_tokens_details.cached_tokens).toBeGreaterThan(200);
  });

  test("a model that MLX cannot load is rolled back without waiting for readyWithin", async () => {
    const refusal = await withKeys(mac(), { model: mlxModel({ "model.safetensors": "garbled" }), readyWithin: "1h" });
    expect(refusal).toMatch(/MLX could not load the model[^]*rolled back/);
  });

  test("an edited package and a stray file of weights are drift, and are repaired with no download", async () => {
    const [gateway, server] = [await gatewayRunOf(mac()), `${store}/mlx-*/venv/lib/*/site-packages/mlx_lm/server.py`];
    await read(mac(), `echo '# edit' >>$(ls ${server})`);
    await read(mac(), `for folder in ${weights}; do echo garbled >$folder/extra.safetensors; done`);
    expect(await drift(mac())).toEqual(["mlx", "model"]);
    await up(mac());
    expect(await read(mac(), `ls ${weights}`)).not.toContain("extra");
    expect(await read(mac(), `tail -n 1 ${server}`)).not.toContain("# edit");
    expect(hub.downloads).toEqual([]);
    expect(await gatewayRunOf(mac())).toBe(gateway);
  });

  test("a new port that is taken is refused", async () => {
    const other = createServer((_request, response) => response.end()).listen(0, "127.0.0.1");
    await once(other, "listening");
    const refusal = await withKeys(mac(), { port: other.address().port }).finally(() => other.close());
    expect(refusal).toContain("another program listens");
  });

  test("removing it gives Hermes its declared model back, and leaves the rest alone", async () => {
    await removeFrom(mac());
    expect(await jobsOf(mac())).toEqual(["agent gateway.plist", "gui gateway"]);
  });
});

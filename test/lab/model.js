// A model provider for real Hermes to call, and a client for the gateway's API server.
import { EventEmitter, once } from "node:events";
import { createServer, STATUS_CODES } from "node:http";
import { json } from "node:stream/consumers";
import { output } from "./command.js";

/**
 * Serves OpenAI's chat completions. Give Hermes `model: { provider: "custom", default: ANY, base_url: url }`.
 * @param {object} [options]
 * @param {string} [options.address] Where to listen: `lab.controllerAddress` for hosts to reach it.
 * @param {(key: string | undefined) => boolean} [options.rejectKey] Picks the bearer keys that get a 401.
 * @param {(request: ModelRequest) => string | { tool: string, arguments: object }} [options.reply] Text, or a call of
 *   a tool. By default, "MODEL heard: LAST USER MESSAGE".
 * @param {(request: ModelRequest) => number | undefined} [options.failWith] An HTTP status, such as 429 or 503, to give
 *   in place of a reply.
 * @param {(request: ModelRequest) => { input: number, output: number }} [options.tokens] What a reply says that it
 *   used. By default, one of each.
 * @typedef {object} ModelRequest
 * @property {string} model
 * @property {string | undefined} key
 * @property {{ role: string, content: string }[]} messages
 * @property {string[]} tools The names of the tools that were offered.
 * @returns The model. A test may replace its `rejectKey`, `reply`, `failWith` and `tokens` at any time.
 */
export async function startModel({ address = "127.0.0.1", ...options } = {}) {
  const behaviour = {
    rejectKey: () => false,
    reply: echo,
    failWith: () => undefined,
    tokens: () => ({ input: 1, output: 1 }),
    ...options,
  };
  /** @type {ModelRequest[]} */
  const requests = [];
  const events = new EventEmitter();
  let released = Promise.resolve();

  async function serve(incoming, response) {
    if (incoming.method !== "POST" || incoming.url !== "/v1/chat/completions")
      return refuse(response, 404, "Not found");
    const { model, messages, stream, tools } = await json(incoming);
    const key = incoming.headers.authorization?.replace(/^Bearer /, "");
    const request = { model, key, messages, tools: (tools ?? []).map((tool) => tool.function.name) };
    requests.push(request);
    if (behaviour.rejectKey(key)) return refuse(response, 401, "Incorrect API key provided");
    const status = behaviour.failWith(request);
    if (status) return refuse(response, status, STATUS_CODES[status]);
    events.emit("request", request);
    await released;
    const { input, output } = behaviour.tokens(request);
    const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    const message = messageFrom(behaviour.reply(request), requests.length);
    (stream ? sendEvents : sendWhole)(response, { model, usage }, message);
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((error) => refuse(response, 400, error.message));
  });
  await once(server.listen(0, address), "listening");

  return Object.assign(behaviour, {
    url: `http://${address}:${server.address().port}/v1`,
    requests,
    /** Keeps every reply back until `release()`. `arrived` resolves with the first request that has to wait. */
    hold() {
      let release;
      released = new Promise((resolve) => (release = resolve));
      return { arrived: once(events, "request").then(([request]) => request), release };
    },
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  });
}

function echo({ model, messages }) {
  return `${model} heard: ${messages.findLast(({ role }) => role === "user")?.content}`;
}

function messageFrom(reply, number) {
  if (typeof reply === "string") return { role: "assistant", content: reply };
  const call = { name: reply.tool, arguments: JSON.stringify(reply.arguments) };
  const calls = [{ index: 0, id: `call_${number}`, type: "function", function: call }];
  return { role: "assistant", content: null, tool_calls: calls };
}

const reasonFor = (message) => (message.tool_calls ? "tool_calls" : "stop");

function completion(object, { model, usage }, choice) {
  return JSON.stringify({ id: "chatcmpl-lab", object, created: 0, model, choices: [{ index: 0, ...choice }], usage });
}

function sendWhole(response, facts, message) {
  response.writeHead(200, { "content-type": "application/json" });
  response.end(completion("chat.completion", facts, { message, finish_reason: reasonFor(message) }));
}

function sendEvents(response, facts, delta) {
  const chunk = (choice) => completion("chat.completion.chunk", facts, choice);
  const events = [
    chunk({ delta, finish_reason: null }),
    chunk({ delta: {}, finish_reason: reasonFor(delta) }),
    "[DONE]",
  ];
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((data) => `data: ${data}\n\n`).join(""));
}

function refuse(response, status, message) {
  response.writeHead(status, { "content-type": "application/json" });
  const type = status === 429 ? "rate_limit_error" : status >= 500 ? "server_error" : "invalid_request_error";
  response.end(JSON.stringify({ error: { message, type } }));
}

/**
 * Takes one turn with the gateway on `host`, and returns its answer. It uses no login, which could itself start the
 * user's services, and keeps the key out of every process's arguments.
 * @param {import("./host.js").Host} host
 * @param {{ key: string, text: string, port?: number, profile?: string, session?: string }} turn
 *   `key` is the gateway's API_SERVER_KEY. Turns with the same `session` continue one conversation.
 * @returns {Promise<string>}
 */
export async function ask(host, { key, text, port = 8642, profile, session }) {
  const curlOptions = [
    ["url", `http://127.0.0.1:${port}${profile ? `/p/${profile}` : ""}/v1/chat/completions`],
    ["header", `Authorization: Bearer ${key}`],
    ...(session ? [["header", `X-Hermes-Session-Id: ${session}`]] : []),
    ["json", JSON.stringify({ messages: [{ role: "user", content: text }] })],
  ];
  const config = curlOptions.map(([name, value]) => `${name} = ${JSON.stringify(value)}`).join("\n");
  const body = await output(
    host.root(`curl --silent --show-error --fail-with-body --max-time 120 --config - <<'END'\n${config}\nEND`),
  );
  const [{ message, finish_reason: finish }] = JSON.parse(body).choices;
  // Hermes answers 200 even when its model failed.
  if (finish === "error") throw new Error(`Hermes on ${host.name} could not answer: ${body}`);
  return message.content;
}

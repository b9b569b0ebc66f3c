// A Telegram Bot API for real Hermes to poll, with one user who can write to each bot.
import { EventEmitter, once } from "node:events";
import { createServer } from "node:http";
import { text as readText } from "node:stream/consumers";

const user = { id: 4242, is_bot: false, first_name: "Ada" };
const chat = { id: user.id, type: "private", first_name: user.first_name };

/**
 * Give Hermes `config` and `env`, and a `TELEGRAM_BOT_TOKEN` from `tokens`. Any other token gets a 401.
 * @param {{ address?: string, tokens: string[] }} options `address` is `lab.controllerAddress` for hosts to reach it.
 */
export async function startTelegram({ address = "127.0.0.1", tokens }) {
  const bots = new Map(tokens.map((token) => [token, new Bot(token)]));

  async function serve(incoming, response) {
    const [, token = "", method] = /^\/bot([^/]+)\/(\w+)$/.exec(decodeURIComponent(incoming.url)) ?? [];
    const parameters = Object.fromEntries(new URLSearchParams(await readText(incoming)));
    const bot = bots.get(token);
    const body = bot
      ? { ok: true, result: await bot.call(method, parameters) }
      : { ok: false, error_code: 401, description: "Unauthorized" };
    response.writeHead(body.error_code ?? 200, { "content-type": "application/json" });
    response.end(JSON.stringify(body));
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch(() => response.destroy());
  });
  await once(server.listen(0, address), "listening");

  return {
    config: { platforms: { telegram: { extra: { base_url: `http://${address}:${server.address().port}/bot` } } } },
    // Without the switch, Hermes looks up Telegram's public addresses even when it has another.
    env: { TELEGRAM_ALLOWED_USERS: String(user.id), HERMES_TELEGRAM_DISABLE_FALLBACK_IPS: "1" },
    /** The user writes to a bot. */
    send: (token, text) => bots.get(token).receive(text),
    /** The bot's messages to the user, as they now read. */
    replies: (token) => [...bots.get(token).sent.values()],
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

class Bot {
  sent = new Map();
  #updates = [];
  #lastId = 0;
  #events = new EventEmitter();

  constructor(token) {
    const id = Number.parseInt(token);
    this.self = { id, is_bot: true, first_name: "Lab", username: `lab_${id}_bot` };
  }

  receive(text) {
    const id = ++this.#lastId;
    this.#updates.push({ update_id: id, message: messageOf(id, user, text) });
    this.#events.emit("update");
  }

  call(method, parameters) {
    switch (method) {
      case "getMe":
        return this.self;
      case "getUpdates":
        return this.#poll(parameters);
      case "getWebhookInfo":
        return { url: "", has_custom_certificate: false, pending_update_count: this.#updates.length };
      case "deleteWebhook":
        if (parameters.drop_pending_updates === "true") this.#updates = [];
        return true;
      case "sendMessage":
        return this.#write(++this.#lastId, parameters);
      case "editMessageText":
        return this.#write(Number(parameters.message_id), parameters);
      default:
        return true;
    }
  }

  /** Telegram may end a long poll early. This one does after a second, so that a gateway stops quickly. */
  async #poll({ offset = "0", timeout = "0" }) {
    this.#updates = this.#updates.filter((update) => update.update_id >= Number(offset));
    if (this.#updates.length === 0 && Number(timeout) > 0) {
      await once(this.#events, "update", { signal: AbortSignal.timeout(1000) }).catch(() => {});
    }
    return this.#updates;
  }

  #write(id, { text, parse_mode: mode }) {
    const shown = mode === "MarkdownV2" ? text.replace(/\\(.)/g, "$1") : text;
    this.sent.set(id, shown);
    return messageOf(id, this.self, shown);
  }
}

function messageOf(id, from, text) {
  return { message_id: id, date: Math.floor(Date.now() / 1000), chat, from, text };
}

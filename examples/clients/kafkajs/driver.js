#!/usr/bin/env -S node --expose-gc
// kafkalab's driver for kafkajs. docs/reference/drivers.md has the protocol.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import kafkajs from "kafkajs";
import socketFactory from "kafkajs/src/network/socketFactory.js";
import { configureConsumer } from "./consumer.js";
import { configureProducer } from "./producer.js";
import { describe, Settings, unsupported } from "./protocol.js";

function write(message) {
  const line = JSON.stringify(message) + "\n";
  process.stdout.write(line);
  // So that the resident size says what the library holds, and not how much JSON has passed.
  if (line.length > 1e6) setImmediate(() => globalThis.gc?.());
}

const clients = new Map();
const tokens = new Map();

function connect({ client, connection: { bootstrap, tls, sasl } }, options) {
  tokens.set(client, sasl?.token);
  const kafka = new kafkajs.Kafka({
    ...options,
    socketFactory: (to) => watchProduceRequests(socketFactory()(to), () => kafka.onProduceRequest?.()),
    brokers: bootstrap,
    ssl: tls && {
      ca: tls.ca,
      cert: tls.certificate,
      key: tls.key,
      rejectUnauthorized: !tls.skip_verify,
      ...(tls.skip_host_check && { checkServerIdentity: () => undefined }),
    },
    sasl: sasl && {
      mechanism: sasl.mechanism.toLowerCase(),
      username: sasl.user,
      password: sasl.password,
      oauthBearerProvider: async () => tokens.get(client),
    },
    logLevel: kafkajs.logLevel.ERROR,
    logCreator:
      () =>
      ({ log }) =>
        write({ warning: `${log.message}: ${log.error ?? ""}` }),
  });
  return kafka;
}

// kafkajs writes each request whole: its size, and then its API key, which for Produce is 0.
function watchProduceRequests(socket, seen) {
  const write = socket.write.bind(socket);
  socket.write = (request, ...rest) => {
    if (request.readInt16BE(4) === 0) seen();
    return write(request, ...rest);
  };
  return socket;
}

async function handle(request) {
  switch (request.op) {
    case "resolve":
    case "open": {
      const settings = new Settings(request.settings);
      const options = { clientId: settings.text("client.id", "kafkajs") };
      if (settings.has("retry.backoff.ms")) {
        const backoff = settings.number("retry.backoff.ms");
        options.retry = { initialRetryTime: backoff, maxRetryTime: backoff };
      }
      const open = (request.role === "producer" ? configureProducer : configureConsumer)(settings, options.retry);
      if (request.op === "open") clients.set(request.client, open(connect(request, options), request, clients));
      return settings.resolved();
    }
    case "token":
      tokens.set(request.client, request.token);
      return {};
    default: {
      const client = clients.get(request.client);
      if (!Object.hasOwn(client, request.op)) throw unsupported(`this client takes no request called ${request.op}`);
      return client[request.op](request);
    }
  }
}

process.env.KAFKAJS_NO_PARTITIONER_WARNING = "1";
write({
  protocol: 1,
  name: "kafkajs",
  version: createRequire(import.meta.url)("kafkajs/package.json").version,
  traits: ["idempotence", "one-idempotent-request", "transactions"],
});
createInterface({ input: process.stdin })
  .on("close", () => process.exit(0))
  .on("line", (line) => {
    const request = JSON.parse(line);
    handle(request).then(
      (answer) => write({ id: request.id, ...answer }),
      (error) => write({ id: request.id, error: describe(error) }),
    );
  });

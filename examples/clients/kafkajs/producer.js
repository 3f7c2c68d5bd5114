import { setImmediate, setTimeout } from "node:timers/promises";
import kafkajs from "kafkajs";
import { byTopic } from "./protocol.js";

const bytes = (base64) => (base64 === null ? null : Buffer.from(base64, "base64"));

export function configureProducer(settings, backoff) {
  const sending = {
    acks: settings.choose("acks", "all", { 0: 0, 1: 1, all: -1 }),
    compression: settings.choose("compression.type", "none", { none: kafkajs.CompressionTypes.None, gzip: kafkajs.CompressionTypes.GZIP }),
    timeout: settings.number("request.timeout.ms", 30000),
  };
  const idempotent = settings.flag("enable.idempotence", false);
  // kafkajs has only a number of retries, so it gets as many as there are back-offs in that time.
  const fitting = backoff && Math.floor(settings.number("delivery.timeout.ms", 60000) / backoff.maxRetryTime);
  const options = {
    idempotent,
    transactionalId: settings.text("transactional.id"),
    transactionTimeout: settings.number("transaction.timeout.ms", 60000),
    maxInFlightRequests: settings.number("max.in.flight.requests.per.connection"),
    retry: { ...backoff, retries: settings.number("retries", fitting ?? (idempotent ? Number.MAX_SAFE_INTEGER : 5)) },
  };
  settings.choose("partitioner", "murmur2", { murmur2: "its default" });
  const linger = settings.number("linger.ms", 0);
  return (kafka, _, clients) => openProducer(kafka, options, sending, linger, clients);
}

// kafkajs has no buffer: each send() is a request. So the driver gathers what comes within the linger, as an application
// would. Sends that overlap overtake each other even without a fault, so each starts only once the last is on its way.
function openProducer(kafka, options, sending, linger, clients) {
  const batchBytes = 900_000;
  const fallback = kafkajs.Partitioners.DefaultPartitioner();
  // The answer to send() has each partition's first offset, and nothing for each record.
  const createPartitioner = () => (args) => {
    const { message, partitionMetadata } = args;
    message.chosen = fallback(args);
    message.leaders.add(partitionMetadata.find(({ partitionId }) => partitionId === message.chosen).leader);
    return message.chosen;
  };
  const producer = kafka.producer({ ...options, createPartitioner });
  let transaction, batch, connected;
  let turn = Promise.resolve();

  function enqueue(gathered) {
    const lingered = linger > 0 ? setTimeout(linger) : setImmediate();
    turn = turn.then(async () => {
      await lingered;
      if (batch === gathered) batch = undefined;
      let written = 0;
      await new Promise((next) => {
        kafka.onProduceRequest = () => ++written >= gathered.leaders.size && next();
        send(gathered).then(next);
      });
    });
  }

  async function send(gathered) {
    try {
      await (connected ??= producer.connect());
      const answers = await (transaction ?? producer).send({ ...sending, topic: gathered.topic, messages: gathered.messages });
      const next = new Map(answers.map((answer) => [answer.partition, Number(answer.baseOffset)]));
      for (const { chosen, resolve } of gathered.messages) {
        const offset = next.get(chosen) ?? -1;
        if (offset >= 0) next.set(chosen, offset + 1);
        resolve({ partition: chosen, offset });
      }
    } catch (error) {
      gathered.messages.forEach(({ reject }) => reject(error));
    }
  }

  return {
    async connect() {
      await (connected = producer.connect());
      // Only a transaction takes the producer id, which fences its predecessors. An empty one sends nothing more.
      if (options.transactionalId) await (await producer.transaction()).abort();
    },

    send: ({ record }) =>
      new Promise((resolve, reject) => {
        const message = { key: bytes(record.key), value: bytes(record.value), timestamp: record.timestamp_ms, resolve, reject };
        const size = (message.key?.length ?? 0) + (message.value?.length ?? 0) + 20;
        if (batch?.topic !== record.topic || batch.size + size > batchBytes) {
          enqueue((batch = { topic: record.topic, messages: [], size: 0, leaders: new Set() }));
        }
        batch.messages.push({ ...message, leaders: batch.leaders });
        batch.size += size;
      }),

    async begin() {
      transaction = await producer.transaction();
    },

    async end({ commit, consumer, offsets }) {
      if (!commit) return transaction.abort();
      if (consumer) await transaction.sendOffsets({ consumerGroupId: clients.get(consumer).groupId, topics: byTopic(offsets) });
      await transaction.commit();
    },
  };
}

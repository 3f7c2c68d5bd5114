import { EventEmitter, once } from "node:events";
import kafkajs from "kafkajs";

export function configureConsumer(settings, backoff) {
  const options = {
    groupId: settings.text("group.id"),
    sessionTimeout: settings.number("session.timeout.ms", 30000),
    heartbeatInterval: settings.number("heartbeat.interval.ms", 3000),
    rebalanceTimeout: settings.number("max.poll.interval.ms", 60000),
    maxWaitTimeInMs: settings.number("fetch.max.wait.ms", 5000),
    maxBytes: settings.number("fetch.max.bytes", 10485760),
    maxBytesPerPartition: settings.number("max.partition.fetch.bytes", 1048576),
    readUncommitted: settings.choose("isolation.level", "read_committed", { read_committed: false, read_uncommitted: true }),
    retry: { retries: 5, ...backoff },
  };
  settings.choose("partition.assignment.strategy", "roundrobin", { roundrobin: "its only one" });
  const reading = {
    fromBeginning: settings.choose("auto.offset.reset", "latest", { earliest: true, latest: false }),
    autoCommit: settings.flag("enable.auto.commit", true),
    autoCommitInterval: settings.number("auto.commit.interval.ms"),
    perPoll: settings.number("max.poll.records", 1),
  };
  return (kafka, { topics }) => openConsumer(kafka, options, reading, topics);
}

// kafkajs calls a handler, which here waits for the lab's polls. As with eachMessage, it resolves and heartbeats after each.
function openConsumer(kafka, options, { fromBeginning, autoCommit, autoCommitInterval, perPoll }, topics) {
  const news = new EventEmitter();
  const rebalances = [];
  let owned = [];
  let offered; // Records that the next poll takes.
  let asking = false; // The lab has finished all that it was given, and wants more.
  let paused = false;
  let leaving, left;

  async function until(holds, signal) {
    while (!holds() && !signal?.aborted) await once(news, "change", { signal }).catch(() => {});
  }

  function tell(rebalance, partitions) {
    if (partitions.length > 0) rebalances.push({ rebalance, partitions });
    owned = rebalance === "assigned" ? partitions : [];
    news.emit("change");
  }

  // kafkajs has no callback that may commit. So that the lab can, the handler's heartbeat waits for it before it throws.
  async function giveUp(error) {
    tell(error.type === "REBALANCE_IN_PROGRESS" ? "revoked" : "lost", owned);
    await until(() => rebalances.length === 0 && asking);
    throw error;
  }

  async function eachBatch({ batch: { topic, partition, messages }, resolveOffset, heartbeat, commitOffsetsIfNecessary, isStale }) {
    for (let at = 0; at < messages.length; at += perPoll) {
      await until(() => asking);
      if (leaving || paused || isStale() || owned.length === 0) return;
      const part = messages.slice(at, at + perPoll);
      offered = part.map(({ offset, key, value }) => ({
        topic,
        partition,
        offset: Number(offset),
        key: key?.toString("base64"),
        value: value?.toString("base64"),
      }));
      news.emit("change");
      await until(() => !offered && asking);
      if (isStale()) return;
      resolveOffset(part.at(-1).offset);
      if (!leaving) await heartbeat().catch(giveUp);
      if (autoCommit) await commitOffsetsIfNecessary();
    }
  }

  // The lab knows this assignor by the name that other clients give it.
  const assigner = (context) => {
    const own = kafkajs.PartitionAssigners.roundRobin(context);
    const protocol = (subscription) => {
      tell("lost", owned); // This is called before each JoinGroup. After an orderly rebalance nothing is owned.
      return { ...own.protocol(subscription), name: "roundrobin" };
    };
    return { ...own, name: "roundrobin", protocol };
  };
  const consumer = kafka.consumer({ ...options, partitionAssigners: [assigner] });
  consumer.on(consumer.events.REBALANCING, () => tell("revoked", owned));
  consumer.on(consumer.events.GROUP_JOIN, ({ payload: { memberAssignment } }) =>
    tell(
      "assigned",
      Object.entries(memberAssignment).flatMap(([topic, partitions]) => partitions.map((partition) => ({ topic, partition }))),
    ),
  );
  let failure;
  consumer.on(consumer.events.CRASH, ({ payload: { error, restart } }) => {
    failure = Object.assign(error, { known: { fatal: !restart } });
  });
  let joining;
  const join = () =>
    consumer
      .connect()
      .then(() => consumer.subscribe({ topics, fromBeginning }))
      .then(() => consumer.run({ autoCommit, autoCommitInterval, eachBatchAutoResolve: false, eachBatch }))
      .catch((error) => (failure = Object.assign(error, { known: { fatal: true } })));

  async function ask(ready, signal) {
    asking = true;
    news.emit("change");
    await until(() => rebalances.length > 0 || ready(), signal);
    asking = false;
    return rebalances.shift();
  }

  const positions = (offsets) => offsets.map(({ topic, partition, offset }) => ({ topic, partition, offset: String(offset) }));
  return {
    groupId: options.groupId,

    async poll({ wait_ms }) {
      joining ??= join();
      const rebalance = await ask(() => offered, AbortSignal.timeout(wait_ms));
      const [records, error] = [offered, failure];
      if (rebalance) return rebalance;
      offered = failure = undefined;
      if (error && !records) throw error;
      return { records };
    },

    async close() {
      offered = undefined;
      if (owned.length > 0) tell("revoked", owned);
      leaving ??= rebalances.length > 0 ? undefined : consumer.disconnect().finally(() => news.emit("change", (left = true)));
      return ask(() => left);
    },

    commit: ({ offsets }) => consumer.commitOffsets(positions(offsets)),

    seek: async ({ offsets }) => positions(offsets).forEach((position) => consumer.seek(position)),

    async pause(request) {
      if (paused !== request.paused) consumer[request.paused ? "pause" : "resume"](topics.map((topic) => ({ topic })));
      paused = request.paused;
    },
  };
}

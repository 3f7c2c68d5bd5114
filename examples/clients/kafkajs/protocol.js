// The parts of the protocol that producers and consumers share.

/** An error that makes the lab skip the experiment. */
export const unsupported = (text) => Object.assign(new Error(text), { known: { unsupported: true } });

/** Says what one of kafkajs's errors means. */
export function describe(error) {
  let cause = error;
  while (cause.cause) cause = cause.cause;
  return {
    text: error.message,
    code: cause.type ? Math.max(cause.code, 0) : undefined,
    timed_out: cause.name === "KafkaJSRequestTimeoutError" || cause.type === "REQUEST_TIMED_OUT",
    ...error.known,
  };
}

/** Remembers which settings were read. The others are reported as ignored. Each method takes the library's default. */
export class Settings {
  #effective = {};

  constructor(given) {
    this.given = given;
  }

  has(name) {
    return Object.hasOwn(this.given, name);
  }

  text(name, standard) {
    return (this.#effective[name] = this.given[name] ?? standard?.toString());
  }

  number(name, standard) {
    const text = this.text(name, standard);
    if (text !== undefined && !/^\d+$/.test(text)) throw new Error(`${name} must be a number`);
    return text && Number(text);
  }

  choose(name, standard, choices) {
    const word = this.text(name, standard);
    if (!Object.hasOwn(choices, word)) throw unsupported(`the library has nothing for ${name}=${word}`);
    return choices[word];
  }

  flag(name, standard) {
    return this.choose(name, standard, { true: true, false: false });
  }

  resolved() {
    const unread = Object.keys(this.given).filter((name) => !Object.hasOwn(this.#effective, name));
    return { effective: this.#effective, ignored: Object.fromEntries(unread.map((name) => [name, "the library has no such option"])) };
  }
}

/** Groups the lab's offsets as kafkajs takes them in a transaction. */
export const byTopic = (offsets = []) =>
  offsets.map(({ topic, partition, offset }) => ({ topic, partitions: [{ partition, offset: String(offset) }] }));

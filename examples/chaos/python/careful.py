"""This service loses nothing when it is killed.

It commits a batch only once its results are written, so a crash repeats the batch.
"""

import json
import os
import sys
import time

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer

import login

CHARGE_SECONDS = 3.0  # Stands for a batch of slow calls to another service, made side by side.


def require_delivery(error: KafkaError | None, _: Message) -> None:
    if error:
        # Going on would commit past the batch. After a restart, it is read again.
        sys.exit(f"a receipt was not written: {error}")


def main() -> None:
    connection = {"bootstrap.servers": os.environ["KAFKALAB_BOOTSTRAP"], **login.settings()}
    producer = Producer({**connection, "enable.idempotence": True})
    consumer = Consumer({
        **connection,
        "group.id": os.environ["KAFKALAB_GROUP"],
        "session.timeout.ms": 6000,
        "heartbeat.interval.ms": 1000,
        "enable.auto.commit": False,
    })
    consumer.subscribe([os.environ["KAFKALAB_INPUT"]])
    while True:
        batch = consumer.consume(10_000, timeout=0.05)
        if batch:
            time.sleep(CHARGE_SECONDS)
        for message in batch:
            if (value := message.value()) and not message.error():
                receipt = json.dumps({"receipt": {"order": json.loads(value)["order"]}})
                producer.produce(os.environ["KAFKALAB_OUTPUT"], receipt, message.key(), on_delivery=require_delivery)
        producer.flush()
        try:
            if batch:
                consumer.commit(asynchronous=False)
        except KafkaException as error:
            print(error, file=sys.stderr)  # At worst, the batch is repeated.


if __name__ == "__main__":
    main()

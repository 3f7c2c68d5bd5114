"""This service loses records when it is killed.

It queues each one for later, and the library's auto-commit marks it as done while it waits.
"""

import json
import os
import time
from collections import deque

from confluent_kafka import Consumer, Producer

import login

CHARGE_SECONDS = 3.0  # Stands for a slow call to another service.


def main() -> None:
    connection = {"bootstrap.servers": os.environ["KAFKALAB_BOOTSTRAP"], **login.settings()}
    producer = Producer({**connection, "enable.idempotence": True})
    consumer = Consumer({
        **connection,
        "group.id": os.environ["KAFKALAB_GROUP"],
        "session.timeout.ms": 6000,
        "heartbeat.interval.ms": 1000,
        "auto.commit.interval.ms": 200,
    })
    consumer.subscribe([os.environ["KAFKALAB_INPUT"]])
    charging: deque[tuple[float, bytes | None, str]] = deque()
    while True:
        for message in consumer.consume(1000, timeout=0.05):
            if (value := message.value()) and not message.error():
                charging.append((time.monotonic() + CHARGE_SECONDS, message.key(), json.loads(value)["order"]))
        while charging and charging[0][0] <= time.monotonic():
            _, key, order = charging.popleft()
            producer.produce(os.environ["KAFKALAB_OUTPUT"], json.dumps({"receipt": {"order": order}}), key)
        producer.poll(0)


if __name__ == "__main__":
    main()

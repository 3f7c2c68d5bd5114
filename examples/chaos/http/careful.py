"""Takes orders over HTTP, and answers once Kafka has each."""

import json
import os
from concurrent.futures import Future

from confluent_kafka import KafkaError, Producer
from flask import Flask, request

app = Flask(__name__)
producer = Producer({"bootstrap.servers": os.environ["BROKERS"]})


@app.post("/orders")
def place_order() -> tuple[str, int]:
    order = request.get_json()
    if order["amount"] <= 0:
        return "the amount must be above zero", 400
    delivery: Future[KafkaError | None] = Future()
    producer.produce(
        os.environ["TOPIC"],
        key=order["customer"],
        value=json.dumps(order),
        on_delivery=lambda error, _: delivery.set_result(error),
    )
    while not delivery.done():
        producer.poll(0.05)
    if error := delivery.result():
        return error.str(), 503
    return "placed", 201

"""Takes orders over HTTP, and answers while each is still in the producer's buffer. A kill loses those."""

import json
import os

from confluent_kafka import Producer
from flask import Flask, request

app = Flask(__name__)
producer = Producer({"bootstrap.servers": os.environ["BROKERS"]})


@app.post("/orders")
def place_order() -> tuple[str, int]:
    order = request.get_json()
    if order["amount"] <= 0:
        return "the amount must be above zero", 400
    producer.produce(os.environ["TOPIC"], key=order["customer"], value=json.dumps(order))
    producer.poll(0)
    return "placed", 201

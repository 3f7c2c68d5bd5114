"""Connects the examples to a secured cluster.

The lab tells a service where the brokers are, but not how to log in: that is the service's own setting.
"""

import os

NAMES = ["security.protocol", "ssl.ca.location", "sasl.mechanism", "sasl.username", "sasl.password"]


def settings() -> dict[str, str]:
    """Reads sasl.username from KAFKA_SASL_USERNAME, and so on."""
    return {name: value for name in NAMES if (value := os.getenv("KAFKA_" + name.upper().replace(".", "_")))}

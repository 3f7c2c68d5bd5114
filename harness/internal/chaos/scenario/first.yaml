# A scenario for `kafkalab chaos`. Check it with --dry-run. To have the lab choose the faults, add --random --duration 3m.
# A line that begins with "## " shows another key: take those three characters away to use it.

duration: 30s
topic: {partitions: 6, config: {min.insync.replicas: 2}}

# The records that your service gets. {id} is each record's number, and {n} that of its key.
load:
  rate: 100
  template: {order: "order-{id}", amount: 12.5}
  ## samples: orders.jsonl                           # your own records, one on each line, in place of the template
  ## schema: order.avsc                              # sends them as Avro; or as Protobuf, with a .proto file
  ## http: {url: "http://127.0.0.1:{port}/orders"}   # POSTs them to the service, in place of writing them to Kafka

## inputs: {prices: {compacted: true, template: {price: 3, version: "{id}"}}}   # another topic, as {input.prices}

app:
  # The lab starts, kills and restarts this. It must read {input} as {group}, and write {output}.
  command: [./my-service, --brokers, "{bootstrap}", --input, "{input}", --group, "{group}", --output, "{output}"]
  ## env: {SCHEMA_REGISTRY_URL: "{registry}", PORT: "{port}"}
  instances: 2

  # Where each record's id comes out: value (unchanged), key, {json: PATH}, {header: NAME}, or {command: [...]} for a database.
  outputs:
    - {topic: "{output}", id: {json: order}}
    ## - {topic: "{input}-dlt", id: value}           # dead letters
  ## drops: {json: amount, below: 10}                # records that it is meant to leave out
  ## state: {rule: count, value: long}               # in place of outputs: each key's last output is its count
  ## check: [python3, totals.py]                     # your own rule, run at the end
  ## offsets: none                                   # its group starts with no commits

faults:
  - {at: 5s, do: kill, who: app, for: 1s}
  - {at: 15s, do: kill, who: leader, for: 5s}

# Only what is listed is judged. There are also duplicated, reordered, crashed, longest_outage and more.
expect: {lost: 0}

# This loses acknowledged records. With flush.messages: 1 in topic.config, it does not.
duration: 15s
topic: {config: {min.insync.replicas: 2}}
load: {rate: 200}
faults:
  - {at: 5s, do: power-cut, who: all, for: 1s}
expect: {lost: 0}

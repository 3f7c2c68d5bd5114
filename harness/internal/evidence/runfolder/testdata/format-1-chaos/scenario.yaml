duration: 2s
load: {rate: 20, acks: 1}
faults:
  - {at: 1s, do: drop-response, who: load, request: produce}
expect: {lost: 0, duplicated: 0, longest_outage: 15s}

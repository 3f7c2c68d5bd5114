load: {acks: 1, keys: none, size: 200}
app: {command: [cat], output: {command: [cat, "{dir}/ids"]}}

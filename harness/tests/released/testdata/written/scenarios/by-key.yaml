Duration: 10s
App: {command: [cat], output: KEY}

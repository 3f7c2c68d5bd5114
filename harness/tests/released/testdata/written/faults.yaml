kill: [echo, kill, "{id}"]
stop: [echo, stop, "{name}"]
start: [echo, start, "{name}"]
pause: [echo, pause, "{id}"]
resume: [echo, resume, "{id}"]
timeout: 90s
topology: combined
nodes:
  1: {name: first}
  2: {name: second}
  3:
    stop: [echo, stop]
    start: [echo, start]

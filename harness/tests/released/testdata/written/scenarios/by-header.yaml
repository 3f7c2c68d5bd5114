app: {command: [cat], output: {header: order-id}}

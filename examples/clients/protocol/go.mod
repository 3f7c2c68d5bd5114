module kafkalab/examples/clients/protocol

go 1.26.0

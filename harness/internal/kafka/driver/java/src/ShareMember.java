package kafkalab.driver;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;

/** A KafkaShareConsumer, which the client has from 4.1. */
final class ShareMember extends Client {
    private final KafkaShareConsumer<byte[], byte[]> consumer;

    ShareMember(Map<String, Object> config, List<String> topics) {
        consumer = new KafkaShareConsumer<>(config);
        consumer.subscribe(topics);
    }

    @Override
    void handle(Request request) {
        switch (request.op()) {
            case "poll" -> request.answer(consumer.poll(Duration.ofMillis(request.number("wait_ms"))));
            case "commit" -> {
                for (var refusal : consumer.commitSync().values()) {
                    if (refusal.isPresent()) {
                        throw refusal.get();
                    }
                }
                request.answer();
            }
            case "close" -> {
                consumer.close();
                request.answer();
            }
            default -> throw unknown(request);
        }
    }
}

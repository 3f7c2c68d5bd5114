package kafkalab.driver;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** A KafkaConsumer, in a group or with partitions of its own. */
final class Member extends Client implements ConsumerRebalanceListener {
    private final KafkaConsumer<byte[], byte[]> consumer;
    /** The poll or close that is under way. A rebalance answers it, and the lab's repeat takes its place. */
    private Request waiting;
    /** A copy for a relay's producer, whose thread may not touch the consumer. */
    private volatile ConsumerGroupMetadata metadata;

    Member(Map<String, Object> config, List<String> topics, Map<TopicPartition, OffsetAndMetadata> assigned) {
        consumer = new KafkaConsumer<>(config);
        if (assigned.isEmpty()) {
            consumer.subscribe(topics, this);
        } else {
            consumer.assign(assigned.keySet());
            assigned.forEach(consumer::seek);
        }
    }

    ConsumerGroupMetadata group() {
        return metadata;
    }

    @Override
    void handle(Request request) {
        if (!mayRebalance(request)) {
            handleOther(request);
            return;
        }
        waiting = request;
        try {
            if ("close".equals(request.op())) {
                consumer.close();
                waiting.answer();
                return;
            }
            var records = consumer.poll(Duration.ofMillis(request.number("wait_ms")));
            metadata = consumer.groupMetadata();
            if (request.json().has("as_runs")) {
                waiting.answer(Runs.of(records, consumer));
            } else {
                waiting.answer(records);
            }
        } catch (RuntimeException e) {
            waiting.fail(Failures.describe(e));
        }
    }

    private static boolean mayRebalance(Request request) {
        return "poll".equals(request.op()) || "close".equals(request.op());
    }

    private void handleOther(Request request) {
        switch (request.op()) {
            case "commit" -> consumer.commitSync(request.offsets());
            case "seek" -> request.offsets().forEach(consumer::seek);
            case "pause" -> {
                if (request.flag("paused")) {
                    consumer.pause(consumer.assignment());
                } else {
                    consumer.resume(consumer.assignment());
                }
            }
            default -> throw unknown(request);
        }
        request.answer();
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        tell("assigned", partitions);
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        tell("revoked", partitions);
    }

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
        tell("lost", partitions);
    }

    /** Stays in the callback, and serves commits there, until the lab asks again. */
    private void tell(String how, Collection<TopicPartition> partitions) {
        var places = new JsonArray();
        for (TopicPartition partition : partitions) {
            var place = new JsonObject();
            place.addProperty("topic", partition.topic());
            place.addProperty("partition", partition.partition());
            places.add(place);
        }
        var answer = new JsonObject();
        answer.addProperty("rebalance", how);
        answer.add("partitions", places);
        waiting.answer(answer);
        for (waiting = next(); !mayRebalance(waiting); waiting = next()) {
            waiting.attempt(() -> handleOther(waiting));
        }
    }
}

package kafkalab.driver;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;

/** A benchmark's records. The lab only says which are due, many at a time; they are made and sent here. */
final class Load {
    private final List<ByteBuffer> values = new ArrayList<>();
    private final List<Header> headers = new ArrayList<>();

    Load(JsonObject load) {
        for (JsonElement value : load.getAsJsonArray("values")) {
            values.add(ByteBuffer.wrap(bytes(value)).order(ByteOrder.LITTLE_ENDIAN));
        }
        for (JsonElement header : load.getAsJsonArray("headers")) {
            JsonObject pair = header.getAsJsonObject();
            headers.add(new RecordHeader(pair.get("Key").getAsString(), bytes(pair.get("Value"))));
        }
    }

    private static byte[] bytes(JsonElement encoded) {
        return Base64.getDecoder().decode(encoded.getAsString());
    }

    /** The producer has copied a value when send returns, so each of the pool is stamped in place. */
    void send(KafkaProducer<byte[], byte[]> producer, Request request) {
        JsonObject span = request.object("span");
        String topic = span.get("topic").getAsString();
        long id = span.get("id").getAsLong();
        long due = span.get("due").getAsLong();
        int count = span.get("count").getAsInt();
        int first = span.get("value").getAsInt();
        JsonArray keys = span.getAsJsonArray("keys");
        JsonArray partitions = span.getAsJsonArray("partitions");
        var receipts = new Receipts(request, count);
        for (int i = 0; i < count; i++) {
            byte[] key = keys == null ? null : keys.get(i).getAsString().getBytes(StandardCharsets.UTF_8);
            byte[] value = values.get((first + i) % values.size())
                    .putLong(0, id + i)
                    .putLong(Long.BYTES, due)
                    .array();
            Integer partition = partitions == null ? null : partitions.get(i).getAsInt();
            Sender.sendOnce(producer, new ProducerRecord<>(topic, partition, key, value, headers), receipts.of(i));
        }
    }

    /** Answers for a span once all its sends have ended. */
    private static final class Receipts {
        private final Request request;
        private final JsonArray failed = new JsonArray();
        private int open;

        Receipts(Request request, int count) {
            this.request = request;
            open = count;
        }

        Callback of(int index) {
            return (RecordMetadata written, Exception error) -> end(index, error);
        }

        private synchronized void end(int index, Exception error) {
            if (error != null) {
                JsonObject failure = Failures.describe(error);
                failure.addProperty("index", index);
                failed.add(failure);
            }
            open--;
            if (open == 0) {
                var answer = new JsonObject();
                answer.add("failed", failed);
                request.answer(answer);
            }
        }
    }
}

package kafkalab.driver;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.HashMap;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** Tells the lab what a benchmark's consumer has read, as runs of records that follow each other and are alike. */
final class Runs {
    private static final int STAMP = 2 * Long.BYTES;

    private final JsonArray runs = new JsonArray();
    private int partition;
    private long offset;
    private long id;
    private long due;
    private int size;
    private int count;

    private Runs() {}

    static JsonObject of(ConsumerRecords<byte[], byte[]> records, KafkaConsumer<byte[], byte[]> consumer) {
        var topics = new HashMap<String, Runs>();
        for (var from : records.partitions()) {
            Runs read = topics.computeIfAbsent(from.topic(), topic -> new Runs());
            for (var record : records.records(from)) {
                read.add(from.partition(), record.offset(), record.value() == null ? new byte[0] : record.value());
            }
            read.end();
        }
        // Only the position tells that a transaction's marker has been passed.
        for (var owned : consumer.assignment()) {
            try {
                long position = consumer.position(owned, Duration.ZERO);
                topics.computeIfAbsent(owned.topic(), topic -> new Runs())
                        .write(owned.partition(), position, 0, 0, 0, 0);
            } catch (RuntimeException e) {
                // It has none yet, or has just lost the partition. The records must reach the lab all the same.
            }
        }
        var byTopic = new JsonObject();
        topics.forEach((topic, read) -> byTopic.add(topic, read.runs));
        var answer = new JsonObject();
        answer.add("runs", byTopic);
        return answer;
    }

    private void add(int from, long at, byte[] value) {
        var stamp =
                ByteBuffer.wrap(value.length < STAMP ? new byte[STAMP] : value).order(ByteOrder.LITTLE_ENDIAN);
        long nextId = stamp.getLong();
        long nextDue = stamp.getLong();
        if (from != partition
                || at != offset + count
                || nextId != id + count
                || nextDue != due
                || value.length != size) {
            end();
            partition = from;
            offset = at;
            id = nextId;
            due = nextDue;
            size = value.length;
        }
        count++;
    }

    private void end() {
        if (count > 0) {
            write(partition, offset, id, due, size, count);
        }
        count = 0;
    }

    private void write(long... numbers) {
        var run = new JsonArray();
        for (long number : numbers) {
            run.add(number);
        }
        runs.add(run);
    }
}

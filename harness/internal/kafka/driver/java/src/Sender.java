package kafkalab.driver;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;

/** A KafkaProducer. */
final class Sender extends Client {
    private final KafkaProducer<byte[], byte[]> producer;
    private boolean needsInit;
    private Load load;

    Sender(Map<String, Object> config) {
        producer = new KafkaProducer<>(config);
        needsInit = config.containsKey("transactional.id");
    }

    @Override
    void handle(Request request) {
        switch (request.op()) {
            case "connect" -> {
                producer.partitionsFor(request.json().get("topic").getAsString());
                if (needsInit) {
                    producer.initTransactions();
                    needsInit = false;
                }
                request.answer();
            }
            case "send" -> send(request);
            case "load" -> {
                load = new Load(request.object("load"));
                request.answer();
            }
            case "span" -> load.send(producer, request);
            case "begin" -> {
                producer.beginTransaction();
                request.answer();
            }
            case "end" -> end(request);
            default -> throw unknown(request);
        }
    }

    private void send(Request request) {
        JsonObject given = request.object("record");
        Long timestamp = given.has("timestamp_ms") ? given.get("timestamp_ms").getAsLong() : null;
        var record = new ProducerRecord<>(
                given.get("topic").getAsString(), null, timestamp, bytes(given.get("key")), bytes(given.get("value")));
        sendOnce(producer, record, (written, error) -> {
            if (error != null) {
                request.fail(Failures.describe(error));
                return;
            }
            var receipt = new JsonObject();
            receipt.addProperty("partition", written.partition());
            receipt.addProperty("offset", written.offset());
            request.answer(receipt);
        });
    }

    /**
     * Calls back exactly once. The client queues a record before it checks the transaction, so one send can throw
     * and call back as well.
     */
    static void sendOnce(
            KafkaProducer<byte[], byte[]> producer, ProducerRecord<byte[], byte[]> record, Callback receipt) {
        var hasEnded = new AtomicBoolean();
        Callback once = (written, error) -> {
            if (!hasEnded.getAndSet(true)) {
                receipt.onCompletion(written, error);
            }
        };
        try {
            var unused = producer.send(record, once);
        } catch (RuntimeException e) {
            once.onCompletion(null, e);
        }
    }

    private static byte[] bytes(JsonElement encoded) {
        return encoded.isJsonNull() ? null : Base64.getDecoder().decode(encoded.getAsString());
    }

    private void end(Request request) {
        if (!request.flag("commit")) {
            producer.abortTransaction();
            request.answer();
            return;
        }
        try {
            if (request.json().has("consumer")) {
                var input = (Member) Main.CLIENTS.get(request.number("consumer"));
                producer.sendOffsetsToTransaction(request.offsets(), input.group());
            }
            producer.commitTransaction();
            request.answer();
        } catch (KafkaException e) {
            JsonObject error = Failures.describe(e);
            // After a timeout the commit may yet take effect, and the client allows no abort.
            error.addProperty("aborted", !(e instanceof TimeoutException) && aborts());
            request.fail(error);
        }
    }

    private boolean aborts() {
        try {
            producer.abortTransaction();
            return true;
        } catch (KafkaException | IllegalStateException e) {
            return false;
        }
    }
}

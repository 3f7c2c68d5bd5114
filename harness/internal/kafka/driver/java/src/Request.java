package kafkalab.driver;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonPrimitive;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** One request of the lab's, which gets exactly one answer. */
record Request(JsonObject json) {
    String op() {
        return json.get("op").getAsString();
    }

    int number(String name) {
        return json.get(name).getAsInt();
    }

    boolean flag(String name) {
        return json.get(name).getAsBoolean();
    }

    JsonObject object(String name) {
        return json.getAsJsonObject(name);
    }

    List<String> strings(String name) {
        List<String> strings = new ArrayList<>();
        for (JsonElement item : json.getAsJsonArray(name)) {
            strings.add(item.getAsString());
        }
        return strings;
    }

    Map<TopicPartition, OffsetAndMetadata> offsets() {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        if (json.has("offsets")) {
            for (JsonElement item : json.getAsJsonArray("offsets")) {
                JsonObject at = item.getAsJsonObject();
                offsets.put(
                        new TopicPartition(
                                at.get("topic").getAsString(),
                                at.get("partition").getAsInt()),
                        new OffsetAndMetadata(at.get("offset").getAsLong()));
            }
        }
        return offsets;
    }

    /** Runs work that answers, and answers with its exception if it throws one. */
    void attempt(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException e) {
            fail(Failures.describe(e));
        }
    }

    void answer() {
        answer(new JsonObject());
    }

    void answer(JsonObject answer) {
        answer.add("id", json.get("id"));
        Output.write(answer);
    }

    void answer(Iterable<ConsumerRecord<byte[], byte[]>> records) {
        Output.write(out -> {
            out.print("{\"id\":" + json.get("id") + ",\"records\":[");
            String comma = "";
            for (var r : records) {
                out.print(comma + "{\"topic\":" + new JsonPrimitive(r.topic()) + ",\"partition\":" + r.partition()
                        + ",\"offset\":" + r.offset());
                printBytes(out, "key", r.key());
                printBytes(out, "value", r.value());
                out.write('}');
                comma = ",";
            }
            out.print("]}");
        });
    }

    private static void printBytes(PrintStream out, String name, byte[] bytes) {
        if (bytes != null) {
            out.print(",\"" + name + "\":\"");
            out.writeBytes(Base64.getEncoder().encode(bytes));
            out.write('"');
        }
    }

    void fail(JsonObject error) {
        var answer = new JsonObject();
        answer.add("error", error);
        answer(answer);
    }
}

package kafkalab.driver;

import com.google.gson.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A request's settings, which have the client's own names. */
final class Settings {
    private static final String CONSUMER = "org.apache.kafka.clients.consumer.";
    private static final Map<String, String> ASSIGNORS = Map.of(
            "range", CONSUMER + "RangeAssignor",
            "roundrobin", CONSUMER + "RoundRobinAssignor",
            "cooperative-sticky", CONSUMER + "CooperativeStickyAssignor");
    /** These are reported even at their defaults. */
    private static final Set<String> TELLING = Set.of(
            "acks",
            "enable.idempotence",
            "retries",
            "linger.ms",
            "delivery.timeout.ms",
            "max.in.flight.requests.per.connection",
            "enable.auto.commit",
            "auto.commit.interval.ms",
            "auto.offset.reset",
            "isolation.level",
            "max.poll.interval.ms",
            "max.poll.records");

    private final boolean producer;
    private final Map<String, Object> taken = new HashMap<>();
    private final JsonObject ignored = new JsonObject();
    private boolean share;

    Settings(Request request) {
        producer = "producer".equals(request.json().get("role").getAsString());
        var known = (producer ? ProducerConfig.configDef() : ConsumerConfig.configDef()).configKeys();
        for (var setting : request.object("settings").entrySet()) {
            String name = setting.getKey();
            String value = setting.getValue().getAsString();
            if ("partitioner".equals(name) && "murmur2".equals(value)) {
                continue; // The default.
            }
            if ("group.protocol".equals(name) && "share".equals(value)) {
                share = true;
            } else if (!known.containsKey(name)
                    || ("group.protocol".equals(name) && !"classic".equals(value) && !Main.atLeast(3, 7))) {
                ignored.addProperty(
                        name,
                        "this version of the Java " + (producer ? "producer" : "consumer") + " has no such setting");
            } else if (name.endsWith("serializer")) {
                ignored.addProperty(name, "the lab sends and reads bytes");
            } else if ("partition.assignment.strategy".equals(name) && ASSIGNORS.containsKey(value)) {
                taken.put(name, ASSIGNORS.get(value));
            } else if (namesForeignClass(known.get(name), value)) {
                ignored.addProperty(name, "the lab has only Kafka's own classes");
            } else {
                taken.put(name, value);
            }
        }
    }

    private static boolean namesForeignClass(ConfigDef.ConfigKey key, String value) {
        boolean classes = key.type == ConfigDef.Type.CLASS
                || List.of(
                                "interceptor.classes",
                                "metric.reporters",
                                "partition.assignment.strategy",
                                "config.providers",
                                "security.providers")
                        .contains(key.name);
        return classes && !value.matches("(\\s*org\\.apache\\.kafka\\.(clients|common)\\.[\\w.]+\\s*,?)*");
    }

    boolean isProducer() {
        return producer;
    }

    boolean isShare() {
        return share;
    }

    Map<String, Object> config() {
        Map<String, Object> config = new HashMap<>(taken);
        for (String part : List.of("key", "value")) {
            config.put(
                    part + (producer ? ".serializer" : ".deserializer"),
                    producer ? ByteArraySerializer.class : ByteArrayDeserializer.class);
        }
        return config;
    }

    /** Has the client check the settings, and tell what follows from them. */
    JsonObject resolved() {
        Map<String, Object> config = config();
        // Neither is used. Without a group, auto-commit would be off.
        config.put("bootstrap.servers", "unused.invalid:1");
        config.putIfAbsent("group.id", "unused");
        AbstractConfig checked = producer ? new ProducerConfig(config) : new ConsumerConfig(config);
        var effective = new JsonObject();
        for (var setting : checked.values().entrySet()) {
            if (taken.containsKey(setting.getKey()) || (!share && TELLING.contains(setting.getKey()))) {
                effective.addProperty(setting.getKey(), text(setting.getKey(), setting.getValue()));
            }
        }
        var answer = new JsonObject();
        answer.add("effective", effective);
        answer.add("ignored", ignored);
        return answer;
    }

    private String text(String name, Object value) {
        // Before 3.0, the client applies what idempotence implies only once it starts.
        boolean idempotent = taken.containsKey("transactional.id")
                || "true".equalsIgnoreCase(String.valueOf(taken.get("enable.idempotence")));
        if ("acks".equals(name) && ("-1".equals(value) || (idempotent && !taken.containsKey(name)))) {
            return "all";
        }
        return value instanceof Class<?> type ? type.getName() : String.valueOf(value);
    }
}

package kafkalab.driver;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;

/** The driver for Apache Kafka's own client. docs/reference/drivers.md has the protocol. */
public final class Main {
    static final Map<Integer, Client> CLIENTS = new ConcurrentHashMap<>();

    private Main() {}

    public static void main(String[] args) throws IOException {
        Output.captureLogs();
        Output.write(hello());
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8), 1 << 16);
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            var request = new Request(JsonParser.parseString(line).getAsJsonObject());
            request.attempt(() -> dispatch(request));
        }
        System.exit(0);
    }

    private static void dispatch(Request request) {
        switch (request.op()) {
            case "resolve" -> request.answer(new Settings(request).resolved());
            case "open" -> {
                var settings = new Settings(request);
                JsonObject resolved = settings.resolved();
                Client client = open(request, settings);
                CLIENTS.put(request.number("client"), client);
                new Thread(client::serve, "client").start();
                request.answer(resolved);
            }
            case "token" -> {
                Tokens.put(request.number("client"), request.object("token"));
                request.answer();
            }
            default -> CLIENTS.get(request.number("client")).requests.add(request);
        }
    }

    private static Client open(Request request, Settings settings) {
        Map<String, Object> config = settings.config();
        config.putAll(Connection.config(request.number("client"), request.object("connection")));
        if (settings.isProducer()) {
            return new Sender(config);
        }
        if (!settings.isShare()) {
            return new Member(config, request.strings("topics"), request.offsets());
        }
        try {
            // It is compiled only for the versions that have share groups.
            var share = Class.forName("kafkalab.driver.ShareMember").asSubclass(Client.class);
            return share.getDeclaredConstructor(Map.class, List.class).newInstance(config, request.strings("topics"));
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("cannot start a share consumer", e);
        }
    }

    /** The class that reads this file has moved between releases. */
    private static String version() {
        var properties = new Properties();
        try (var file = Main.class.getResourceAsStream("/kafka/kafka-version.properties")) {
            properties.load(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return properties.getProperty("version");
    }

    static boolean atLeast(int major, int minor) {
        String[] parts = version().split("\\.", -1);
        return Integer.parseInt(parts[0]) * 100 + Integer.parseInt(parts[1]) >= major * 100 + minor;
    }

    private static JsonObject hello() {
        var traits = new JsonArray();
        traits.add("idempotence");
        traits.add("transactions");
        traits.add("sticky-partitioner");
        traits.add("range-assignor");
        traits.add("manual-assignment");
        if (atLeast(3, 5)) {
            traits.add("rack-aware-assignment");
        }
        if (atLeast(4, 0)) {
            traits.add("transactions-v2");
        }
        if (atLeast(4, 1)) {
            traits.add("share-groups");
        }
        var hello = new JsonObject();
        hello.addProperty("protocol", 1);
        hello.addProperty("name", "java");
        hello.addProperty("version", version());
        hello.add("traits", traits);
        return hello;
    }
}

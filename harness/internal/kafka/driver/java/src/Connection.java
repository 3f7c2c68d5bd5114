package kafkalab.driver;

import com.google.gson.JsonObject;
import java.util.HashMap;
import java.util.Map;
import java.util.StringJoiner;

/** Spells the lab's connection as the client's settings. */
final class Connection {
    private static final String SECURITY = "org.apache.kafka.common.security.";

    private Connection() {}

    static Map<String, Object> config(int client, JsonObject connection) {
        Map<String, Object> config = new HashMap<>();
        var brokers = new StringJoiner(",");
        for (var broker : connection.getAsJsonArray("bootstrap")) {
            brokers.add(broker.getAsString());
        }
        config.put("bootstrap.servers", brokers.toString());
        config.put(
                "security.protocol",
                (connection.has("sasl") ? "SASL_" : "") + (connection.has("tls") ? "SSL" : "PLAINTEXT"));
        if (connection.has("tls")) {
            addTls(config, connection.getAsJsonObject("tls"));
        }
        if (connection.has("sasl")) {
            addLogin(config, client, connection.getAsJsonObject("sasl"));
        }
        return config;
    }

    private static void addTls(Map<String, Object> config, JsonObject tls) {
        if (tls.has("ca")) {
            config.put("ssl.truststore.type", "PEM");
            config.put("ssl.truststore.certificates", tls.get("ca").getAsString());
        }
        if (tls.has("certificate")) {
            config.put("ssl.keystore.type", "PEM");
            config.put("ssl.keystore.certificate.chain", tls.get("certificate").getAsString());
            config.put("ssl.keystore.key", tls.get("key").getAsString());
        }
        if (tls.has("skip_host_check")) {
            config.put("ssl.endpoint.identification.algorithm", "");
        }
        if (tls.has("skip_verify")) {
            config.put("ssl.trustmanager.algorithm", TrustAnyBroker.register());
        }
    }

    private static void addLogin(Map<String, Object> config, int client, JsonObject sasl) {
        String mechanism = sasl.get("mechanism").getAsString();
        config.put("sasl.mechanism", mechanism);
        if (sasl.has("token")) {
            Tokens.put(client, sasl.getAsJsonObject("token"));
            config.put("sasl.login.callback.handler.class", Tokens.class);
            config.put(
                    "sasl.jaas.config",
                    SECURITY + "oauthbearer.OAuthBearerLoginModule required client=\"" + client + "\";");
            return;
        }
        String module = "PLAIN".equals(mechanism) ? "plain.PlainLoginModule" : "scram.ScramLoginModule";
        config.put(
                "sasl.jaas.config",
                SECURITY + module + " required username="
                        + quote(sasl.get("user").getAsString()) + " password="
                        + quote(sasl.get("password").getAsString()) + ";");
    }

    private static String quote(String text) {
        return '"'
                + text.replace("\\", "\\\\")
                        .replace("\"", "\\\"")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                + '"';
    }
}

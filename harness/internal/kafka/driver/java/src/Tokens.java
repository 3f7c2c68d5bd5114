package kafkalab.driver;

import com.google.gson.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.UnsupportedCallbackException;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.security.auth.SaslExtensions;
import org.apache.kafka.common.security.auth.SaslExtensionsCallback;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerToken;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerTokenCallback;

/** Gives each client the OAuth token that the lab last sent for it. */
public final class Tokens implements AuthenticateCallbackHandler {
    private static final Map<Integer, JsonObject> LATEST = new ConcurrentHashMap<>();
    private int client;

    static void put(int client, JsonObject token) {
        LATEST.put(client, token);
    }

    @Override
    public void configure(Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> entries) {
        client = Integer.parseInt((String) entries.get(0).getOptions().get("client"));
    }

    @Override
    public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
        JsonObject token = LATEST.get(client);
        for (Callback callback : callbacks) {
            if (callback instanceof OAuthBearerTokenCallback asking) {
                asking.token(new Token(
                        token.get("value").getAsString(),
                        token.get("expires_ms").getAsLong(),
                        Set.of(),
                        "kafkalab",
                        System.currentTimeMillis()));
            } else if (callback instanceof SaslExtensionsCallback asking) {
                Map<String, String> extensions = new HashMap<>();
                if (token.has("extensions")) {
                    token.getAsJsonObject("extensions")
                            .asMap()
                            .forEach((name, value) -> extensions.put(name, value.getAsString()));
                }
                asking.extensions(new SaslExtensions(extensions));
            } else {
                throw new UnsupportedCallbackException(callback);
            }
        }
    }

    @Override
    public void close() {
        // It holds nothing.
    }

    private record Token(String value, long lifetimeMs, Set<String> scope, String principalName, Long startTimeMs)
            implements OAuthBearerToken {}
}

package kafkalab.driver;

import com.google.gson.JsonObject;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.NetworkException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.protocol.Errors;

/** Says what the client's exceptions mean. */
final class Failures {
    private Failures() {}

    static JsonObject describe(Throwable thrown) {
        var error = new JsonObject();
        var text = new StringBuilder();
        for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
            text.append(text.length() == 0 ? "" : "; ")
                    .append(cause.getClass().getSimpleName())
                    .append(": ")
                    .append(cause.getMessage());
            if (cause instanceof TimeoutException) {
                error.addProperty("timed_out", true);
            } else if (cause instanceof ApiException && !(cause instanceof NetworkException) && !error.has("code")) {
                // Those two have codes too, but mostly come from the client itself.
                error.addProperty("code", Math.max(Errors.forException(cause).code(), 0));
            }
            if (cause instanceof CommitFailedException) {
                error.addProperty("evicted", true);
            }
            if (cause instanceof AuthenticationException) {
                error.addProperty("fatal", true);
            }
            if (cause instanceof UnsupportedOperationException) {
                error.addProperty("unsupported", true);
            }
        }
        error.addProperty("text", text.toString());
        return error;
    }
}

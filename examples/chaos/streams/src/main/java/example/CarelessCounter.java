package example;

import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.Stores;

/** The same counter, whose store has no changelog. Whoever takes over a partition counts from zero. */
public final class CarelessCounter {
    private CarelessCounter() {}

    public static void main(String[] arguments) {
        Counter.run(
                arguments,
                Materialized.<String, Long>as(Stores.inMemoryKeyValueStore("counts"))
                        .withLoggingDisabled());
    }
}

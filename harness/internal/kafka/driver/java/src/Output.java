package kafkalab.driver;

import com.google.gson.JsonObject;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogManager;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Standard output, which carries nothing but the protocol. */
final class Output {
    private static final PrintStream OUT = new PrintStream(
            new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16), false, StandardCharsets.UTF_8);

    private Output() {}

    static void write(JsonObject message) {
        write(out -> out.print(message));
    }

    /** Lets a large message go out in pieces, so that the driver adds little to the client's memory. */
    static synchronized void write(Consumer<PrintStream> pieces) {
        pieces.accept(OUT);
        OUT.write('\n');
        OUT.flush();
    }

    /** Passes the client's warnings on to the lab, and makes an error that nothing catches a crash. */
    static void captureLogs() {
        System.setOut(System.err);
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        LogManager.getLogManager().reset();
        Logger root = Logger.getLogger("");
        root.setLevel(Level.WARNING);
        root.addHandler(new Handler() {
            @Override
            public void publish(LogRecord entry) {
                var warning = new JsonObject();
                warning.addProperty(
                        "warning", entry.getMessage() + (entry.getThrown() == null ? "" : ": " + entry.getThrown()));
                write(warning);
            }

            @Override
            public void flush() {
                // Each line is flushed.
            }

            @Override
            public void close() {
                // It holds nothing.
            }
        });
    }
}

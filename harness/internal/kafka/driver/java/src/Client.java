package kafkalab.driver;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** A producer or a consumer, which takes its requests in order, on a thread of its own. */
abstract class Client {
    final BlockingQueue<Request> requests = new LinkedBlockingQueue<>();

    abstract void handle(Request request);

    void serve() {
        while (true) {
            Request request = next();
            request.attempt(() -> handle(request));
        }
    }

    final Request next() {
        try {
            return requests.take();
        } catch (InterruptedException e) {
            throw new IllegalStateException("nothing interrupts a client", e);
        }
    }

    static UnsupportedOperationException unknown(Request request) {
        return new UnsupportedOperationException("this client takes no request called " + request.op());
    }
}

package example;

import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CompletableFuture;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Writes a receipt for each order. An order that fails three times goes to the dead-letter topic. */
@SpringBootApplication(proxyBeanMethods = false)
public class Billing {
    private final KafkaTemplate<String, GenericRecord> kafka;
    private final String receipts;
    private final Schema receipt;

    Billing(KafkaTemplate<String, GenericRecord> kafka, @Value("${topics.receipts}") String receipts)
            throws IOException {
        this.kafka = kafka;
        this.receipts = receipts;
        try (InputStream schema = Billing.class.getResourceAsStream("/receipt.avsc")) {
            receipt = new Schema.Parser().parse(schema);
        }
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Billing.class, arguments);
    }

    @Bean
    DefaultErrorHandler errorHandler() {
        return new DefaultErrorHandler(new DeadLetterPublishingRecoverer(kafka), new FixedBackOff(0, 2));
    }

    CompletableFuture<?> bill(ConsumerRecord<String, GenericRecord> order) {
        double amount = (double) order.value().get("amount");
        if (amount <= 0) {
            throw new IllegalArgumentException("cannot charge " + amount);
        }
        GenericRecord paid = new GenericRecordBuilder(receipt)
                .set("order", order.value().get("order"))
                .set("cents", Math.round(amount * 100))
                .build();
        return kafka.send(receipts, order.key(), paid);
    }
}

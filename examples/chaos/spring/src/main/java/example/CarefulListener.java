package example;

import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

/** Returns, and so lets the container commit, only once Kafka has the receipt. */
@Component
@Profile("!careless")
class CarefulListener {
    private final Billing billing;

    CarefulListener(Billing billing) {
        this.billing = billing;
    }

    @KafkaListener(topics = "${topics.orders}")
    void onOrder(ConsumerRecord<String, GenericRecord> order) {
        billing.bill(order).join();
    }
}

package example;

import org.apache.avro.generic.GenericRecord;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

/** Does not wait for Kafka, so the container commits while the receipt is still in memory. */
@Component
@Profile("careless")
class CarelessListener {
    private final Billing billing;

    CarelessListener(Billing billing) {
        this.billing = billing;
    }

    @KafkaListener(topics = "${topics.orders}")
    void onOrder(ConsumerRecord<String, GenericRecord> order) {
        billing.bill(order);
    }
}

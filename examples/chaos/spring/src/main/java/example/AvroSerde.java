package example;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;

/** Avro with Schema Registry framing. It stands in for Confluent's KafkaAvroSerializer, which Maven Central lacks. */
public final class AvroSerde implements Serializer<GenericRecord>, Deserializer<GenericRecord> {
    private static final int FRAME = 5;
    private static final ObjectMapper JSON = new ObjectMapper();

    private final HttpClient http = HttpClient.newHttpClient();
    private final Map<String, Integer> ids = new ConcurrentHashMap<>();
    private final Map<Integer, Schema> schemas = new ConcurrentHashMap<>();
    private String registry = "";

    @Override
    public void configure(Map<String, ?> settings, boolean isKey) {
        registry = String.valueOf(settings.get("schema.registry.url"));
    }

    @Override
    public byte[] serialize(String topic, GenericRecord value) {
        int id = ids.computeIfAbsent(topic, unknown -> register(topic, value.getSchema()));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.writeBytes(ByteBuffer.allocate(FRAME).putInt(1, id).array());
        try {
            new GenericDatumWriter<>(value.getSchema())
                    .write(value, EncoderFactory.get().directBinaryEncoder(bytes, null));
        } catch (IOException e) {
            throw new SerializationException(e);
        }
        return bytes.toByteArray();
    }

    @Override
    public GenericRecord deserialize(String topic, byte[] bytes) {
        Schema schema = schemas.computeIfAbsent(ByteBuffer.wrap(bytes).getInt(1), this::fetch);
        try {
            return new GenericDatumReader<GenericRecord>(schema)
                    .read(null, DecoderFactory.get().binaryDecoder(bytes, FRAME, bytes.length - FRAME, null));
        } catch (IOException e) {
            throw new SerializationException(e);
        }
    }

    @Override
    public void close() {}

    private int register(String topic, Schema schema) {
        String body = JSON.createObjectNode().put("schema", schema.toString()).toString();
        return ask(request("/subjects/" + topic + "-value/versions").POST(HttpRequest.BodyPublishers.ofString(body)))
                .get("id")
                .asInt();
    }

    private Schema fetch(int id) {
        return new Schema.Parser()
                .parse(ask(request("/schemas/ids/" + id)).get("schema").asText());
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(registry + path))
                .header("Content-Type", "application/vnd.schemaregistry.v1+json");
    }

    private JsonNode ask(HttpRequest.Builder request) {
        try {
            return JSON.readTree(http.send(request.build(), HttpResponse.BodyHandlers.ofString())
                    .body());
        } catch (IOException | InterruptedException e) {
            throw new SerializationException(e);
        }
    }
}

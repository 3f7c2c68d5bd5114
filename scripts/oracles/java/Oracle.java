import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * The oracle for kafka-clients. It asks the method that KafkaProducer.send itself asks.
 * harness/internal/kafka/partitioner/oracle_test.go describes its arguments, input and output.
 */
public class Oracle {
    private static final String TOPIC = "keys";

    public static void main(String[] args) throws Exception {
        List<String> questions = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines()
                .toList();
        // A producer connects as soon as it exists, so give it a port that is ours.
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
            for (String setting : List.of(args).subList(1, args.length)) {
                Properties config = new Properties();
                config.load(new StringReader(setting));
                config.put("bootstrap.servers", "127.0.0.1:" + silent.getLocalPort());
                var producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
                try {
                    System.out.println(answer(producer, questions));
                } finally {
                    producer.close(Duration.ZERO);
                }
            }
        }
    }

    private static String answer(KafkaProducer<byte[], byte[]> producer, List<String> questions) throws Exception {
        Method partition = KafkaProducer.class.getDeclaredMethod(
                "partition", ProducerRecord.class, byte[].class, byte[].class, Cluster.class);
        partition.setAccessible(true);
        Map<Integer, Cluster> clusters = new HashMap<>();
        StringJoiner answers = new StringJoiner(" ");
        for (String question : questions) {
            String[] words = question.split(" ", -1);
            Cluster cluster = clusters.computeIfAbsent(Integer.parseInt(words[0]), Oracle::clusterWith);
            byte[] key = words[1].equals("nil") ? null : HexFormat.of().parseHex(words[1]);
            byte[] value = {};
            answers.add(partition
                    .invoke(producer, new ProducerRecord<>(TOPIC, key, value), key, value, cluster)
                    .toString());
        }
        return answers.toString();
    }

    private static Cluster clusterWith(int partitions) {
        Node[] nodes = {new Node(1, "unused", 0)};
        List<PartitionInfo> infos = IntStream.range(0, partitions)
                .mapToObj(number -> new PartitionInfo(TOPIC, number, nodes[0], nodes, nodes))
                .toList();
        return new Cluster("oracle", List.of(nodes), infos, Set.of(), Set.of());
    }
}

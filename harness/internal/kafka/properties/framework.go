package properties

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/base/yamlfile"
)

// readYAML gives a file's values under their paths, as in spring.kafka.bootstrap-servers. A list is joined with commas.
func readYAML(path, taker string) (map[string]string, error) {
	documents, err := input.ReadYAML(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; %s takes a client's or a framework's settings, as properties or YAML", path, err, taker)
	}
	if len(documents) > 1 {
		return nil, fmt.Errorf("%s has %d documents, and the lab cannot know which profile is meant; give it a file with one", path, len(documents))
	}
	values := map[string]string{}
	var walk func(name string, n *yaml.Node)
	walk = func(name string, n *yaml.Node) {
		if n = yamlfile.Resolve(n); n.Kind == yaml.MappingNode {
			for pair := range slices.Chunk(n.Content, 2) {
				walk(strings.TrimPrefix(name+"."+strings.Trim(pair[0].Value, "[]"), "."), pair[1])
			}
			return
		}
		items := []string{n.Value}
		if n.Kind == yaml.SequenceNode {
			items = nil
			for _, item := range n.Content {
				items = append(items, yamlfile.Resolve(item).Value)
			}
		}
		values[name] = strings.Join(items, ",")
	}
	for _, document := range documents {
		walk("", document.Content[0])
	}
	return values, nil
}

var (
	// prefixed matches a connection's setting behind the prefix of Spring, Quarkus, Micronaut, Connect and their like.
	prefixed = regexp.MustCompile(`(?i)^((?:[\w-]+\.)*?(?:kafka|producer|consumer|admin|streams)(?:\.[\w-]+)*?)[.\[]((?:bootstrap[.-]?servers|security\.protocol|sasl\.|ssl\.)[^\]]*)\]?$`)
	// springNames are Spring's own, without their dashes.
	springNames = map[string]string{
		"bootstrapservers": "bootstrap.servers", "ssl.keypassword": "ssl.key.password",
		"ssl.truststorelocation": "ssl.truststore.location", "ssl.truststorepassword": "ssl.truststore.password",
		"ssl.truststoretype": "ssl.truststore.type", "ssl.truststorecertificates": "ssl.truststore.certificates",
		"ssl.keystorelocation": "ssl.keystore.location", "ssl.keystorepassword": "ssl.keystore.password", "ssl.keystoretype": "ssl.keystore.type",
		"ssl.keystorekey": "ssl.keystore.key", "ssl.keystorecertificatechain": "ssl.keystore.certificate.chain",
	}
	forOneClient = regexp.MustCompile(`(?i)(^|\.)(producer|consumer|admin|streams)(\.|$)`)
)

// withoutPrefixes gives a framework's connection settings Kafka's own names. One without a prefix wins, and then one
// that is for all of a framework's clients. Two that rank alike must agree, as the lab has one connection.
func withoutPrefixes(values map[string]string, path string) (map[string]string, error) {
	type source struct {
		name string
		rank int
	}
	plain, sources := map[string]string{}, map[string]source{}
	clashes := map[string]error{}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key, value, rank := name, values[name], 0
		if parts := prefixed.FindStringSubmatch(name); parts != nil {
			key, rank = strings.ToLower(parts[2]), 1
			if own, isSprings := springNames[strings.ReplaceAll(key, "-", "")]; isSprings {
				key, value = own, strings.TrimPrefix(strings.TrimPrefix(value, "file://"), "file:")
			}
			if forOneClient.MatchString(parts[1]) {
				rank = 2
			}
		}
		switch earlier, seen := sources[key]; {
		case !seen || rank < earlier.rank:
			plain[key], sources[key] = value, source{name, rank}
			delete(clashes, key)
		case rank == earlier.rank && value != plain[key]:
			clashes[key] = fmt.Errorf("%s and %s in %s disagree, and the lab has one connection; give it a file with one of them", earlier.name, name, path)
		}
	}
	if len(clashes) > 0 {
		return nil, clashes[slices.Min(slices.Collect(maps.Keys(clashes)))]
	}
	return plain, nil
}

// Package properties turns a Java or librdkafka client's settings into a connection.
//
// Its errors name settings and files, and never quote what may be a secret.
package properties

import (
	"cmp"
	"errors"
	"strings"

	"kafkalab/harness/internal/kafka/driver"
)

// Sources is what the user gave. Each of them may be empty.
type Sources struct {
	// File is --config.
	File string
	// Bootstrap is --bootstrap, which wins over both others.
	Bootstrap string
	// Settings is the -X pairs, which win over the file.
	Settings map[string]string
}

// Load reads the sources, and every store that they name. It also returns the
// settings that had no effect, by name, sorted and safe to show.
func Load(sources Sources) (connection driver.Connection, ignored []string, err error) {
	s := newSettings()
	if sources.File != "" {
		values, err := ReadFile(sources.File, "--config")
		if err == nil {
			values, err = withoutPrefixes(values, sources.File)
		}
		if err != nil {
			return driver.Connection{}, nil, err
		}
		s.add(values, sources.File)
	}
	s.add(sources.Settings, "")
	if sources.Bootstrap != "" {
		s.byKey["bootstrap.servers"] = setting{name: "--bootstrap", value: sources.Bootstrap}
	}
	connection, err = s.connection()
	// A placeholder or a clash explains whatever went wrong after it.
	if err = cmp.Or(s.err, err); err != nil {
		return driver.Connection{}, nil, err
	}
	return connection, s.unused(), nil
}

var protocols = map[string]struct{ tls, sasl bool }{
	"PLAINTEXT": {}, "SSL": {tls: true}, "SASL_PLAINTEXT": {sasl: true}, "SASL_SSL": {tls: true, sasl: true},
}

func (s *settings) connection() (c driver.Connection, err error) {
	brokers := s.take("bootstrap.servers")
	if brokers.value == "" {
		return c, errors.New("no brokers are named; pass --bootstrap HOST:PORT, or set bootstrap.servers in the --config file")
	}
	var scheme string
	if c.Bootstrap, scheme, err = addresses(brokers); err != nil {
		return c, err
	}
	chosen := s.take("security.protocol")
	protocol, known := protocols[strings.ToUpper(cmp.Or(chosen.value, scheme, "PLAINTEXT"))]
	if !known {
		return c, chosen.notOneOf("PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")
	}
	if protocol.sasl {
		if c.SASL, err = s.sasl(c.Bootstrap); err != nil {
			return c, err
		}
	}
	if protocol.tls {
		c.TLS, err = s.tls()
	}
	return c, err
}

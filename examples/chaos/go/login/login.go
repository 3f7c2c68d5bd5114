// Package login connects the examples to a secured cluster. The lab tells a service
// where the brokers are, but not how to log in: that is the service's own setting.
package login

import (
	"crypto/tls"
	"crypto/x509"
	"log"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// Options reads the environment. There are none unless KAFKA_SECURITY_PROTOCOL is set.
func Options() (options []kgo.Opt) {
	protocol := strings.ToUpper(os.Getenv("KAFKA_SECURITY_PROTOCOL"))
	if strings.HasSuffix(protocol, "SSL") {
		options = append(options, kgo.DialTLSConfig(&tls.Config{RootCAs: authorities()}))
	}
	if strings.HasPrefix(protocol, "SASL") {
		options = append(options, kgo.SASL(mechanism()))
	}
	return options
}

// authorities is nil for the system's.
func authorities() *x509.CertPool {
	path := os.Getenv("KAFKA_SSL_CA_LOCATION")
	if path == "" {
		return nil
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		log.Fatal("KAFKA_SSL_CA_LOCATION: ", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		log.Fatal("KAFKA_SSL_CA_LOCATION must name a file of PEM certificates")
	}
	return pool
}

func mechanism() sasl.Mechanism {
	user, password := os.Getenv("KAFKA_SASL_USERNAME"), os.Getenv("KAFKA_SASL_PASSWORD")
	chosen, known := map[string]sasl.Mechanism{
		"PLAIN":         plain.Auth{User: user, Pass: password}.AsMechanism(),
		"SCRAM-SHA-256": scram.Auth{User: user, Pass: password}.AsSha256Mechanism(),
		"SCRAM-SHA-512": scram.Auth{User: user, Pass: password}.AsSha512Mechanism(),
	}[strings.ToUpper(os.Getenv("KAFKA_SASL_MECHANISM"))]
	if !known {
		log.Fatal("set KAFKA_SASL_MECHANISM to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512")
	}
	return chosen
}

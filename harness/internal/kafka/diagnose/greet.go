package diagnose

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"

	"kafkalab/harness/internal/base/text"
)

// greet goes as far as it can without a login: DNS, TCP, TLS and a first request.
func (c *checker) greet(ctx context.Context, address string) (*link, *Failure) {
	// The rest of the time is for transportFailure, or for the later steps.
	attempt, cancel := context.WithTimeout(ctx, c.patience/2)
	defer cancel()
	l, err := c.dial(attempt, address)
	if err != nil {
		return nil, dialFailure(address, err)
	}
	var certificateWanted bool
	if c.connection.TLS != nil {
		certificateWanted, err = c.secure(attempt, l)
	}
	if err == nil {
		err = l.hello(attempt)
	}
	if err == nil {
		return l, nil
	}
	_ = l.Close()
	if failure := certificateFailure(address, err); failure != nil {
		return nil, failure
	}
	// Under TLS 1.3 the refusal comes after the handshake, often as a bare close.
	if certificateWanted && !timedOut(err) && !errors.Is(err, errNotKafka) {
		return nil, c.identityFailure(address, err)
	}
	return nil, c.transportFailure(ctx, l, err)
}

func (c *checker) dial(ctx context.Context, address string) (*link, error) {
	conn, err := (&net.Dialer{Resolver: c.resolver}).DialContext(ctx, "tcp", address)
	return &link{Conn: conn, address: address}, err
}

func dialFailure(address string, err error) *Failure {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		if lookup.IsNotFound {
			return &Failure{DNS, "there is no host named " + lookup.Name, "check its spelling; a private name resolves only inside its own network or VPN"}
		}
		return &Failure{DNS, fmt.Sprintf("could not look up %s (%s)", lookup.Name, lookup.Err), "check this machine's name servers and VPN"}
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return &Failure{TCP, address + " refused the connection", "check the port, and that the broker is running"}
	}
	return &Failure{TCP, fmt.Sprintf("could not connect to %s (%s)", address, brief(err)), "check the address, the VPN, and any firewall, security group or IP allow list on the way"}
}

// secure starts TLS on a link, and says whether the broker asked for the client's certificate.
func (c *checker) secure(ctx context.Context, l *link) (certificateWanted bool, err error) {
	config, err := c.connection.TLS.Config()
	if err != nil {
		return false, err
	}
	config.ServerName, _, _ = net.SplitHostPort(l.address) // It was just dialled.
	offer := config.GetClientCertificate
	config.GetClientCertificate = func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		certificateWanted = true
		if offer == nil {
			return &tls.Certificate{}, nil
		}
		return offer(request)
	}
	conn := tls.Client(l.Conn, config)
	if err = conn.HandshakeContext(ctx); err == nil {
		l.Conn = conn
	}
	return certificateWanted, err
}

// certificateFailure is nil unless the broker's certificate was at fault.
func certificateFailure(address string, err error) *Failure {
	const trust = "give the cluster's CA certificate in ssl.ca.location or ssl.truststore.location"
	if mismatch, ok := errors.AsType[x509.HostnameError](err); ok {
		names := mismatch.Certificate.DNSNames
		for _, ip := range mismatch.Certificate.IPAddresses {
			names = append(names, ip.String())
		}
		valid := fmt.Sprintf("it is for %.300s", text.Plain(strings.Join(names, ", ")))
		if len(names) == 0 {
			valid = "it has no subject alternative names, and the lab does not go by a common name"
		}
		return &Failure{TLS, fmt.Sprintf("the certificate of %s is not for the host name %s (%s)", address, mismatch.Host, valid),
			"connect by a name that it is for, or switch the check off with -X ssl.endpoint.identification.algorithm=none"}
	}
	if unknown, ok := errors.AsType[x509.UnknownAuthorityError](err); ok && unknown.Cert != nil {
		return &Failure{TLS, fmt.Sprintf("the certificate of %s is signed by an authority that is not trusted, %.200q", address, unknown.Cert.Issuer), trust}
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return &Failure{TLS, fmt.Sprintf("the certificate of %s has expired or is not valid yet (%s)", address, invalid.Detail), "renew it, or correct this machine's clock"}
	}
	// macOS's own verifier has no error types.
	if other, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return &Failure{TLS, fmt.Sprintf("the certificate of %s is not trusted (%s)", address, brief(other.Err)), trust}
	}
	return nil
}

func (c *checker) identityFailure(address string, err error) *Failure {
	if c.connection.TLS.Certificate == "" {
		return &Failure{TLS, address + " requires a client certificate, and none is given", "set ssl.keystore.location, or ssl.certificate.location and ssl.key.location"}
	}
	return &Failure{TLS, fmt.Sprintf("%s refused the client certificate (%s)", address, brief(err)), "use one that has not expired, signed by an authority in the broker's trust store, with any intermediate certificates"}
}

// transportFailure tries the other of TLS and plaintext, since a broker that is
// spoken to in the wrong one just hangs up. It sends no credentials.
func (c *checker) transportFailure(ctx context.Context, failed *link, cause error) *Failure {
	address := failed.address
	notKafka := &Failure{Protocol, fmt.Sprintf("%s accepts connections, but does not answer as a Kafka broker (%s)", address, brief(cause)),
		"check that this is the brokers' port and not, say, a REST proxy's or a schema registry's, and that the broker has finished starting"}
	if _, secured := failed.Conn.(*tls.Conn); secured {
		return notKafka
	}
	ctx, cancel := context.WithTimeout(ctx, c.patience/4)
	defer cancel()
	l, err := c.dial(ctx, address)
	if err != nil {
		return dialFailure(address, err)
	}
	defer l.Close()
	protocol := c.connection.Protocol()
	switch {
	case c.connection.TLS == nil && speaksTLS(ctx, l):
		return &Failure{TLS, fmt.Sprintf("%s expects TLS, but security.protocol is %s", address, protocol), "set it to " + strings.Replace(protocol, "PLAINTEXT", "SSL", 1)}
	case c.connection.TLS == nil:
		return notKafka
	case l.hello(ctx) == nil:
		return &Failure{TLS, fmt.Sprintf("%s speaks plaintext, but security.protocol is %s", address, protocol), "use the port of the TLS listener, or set it to " + strings.Replace(protocol, "SSL", "PLAINTEXT", 1)}
	default:
		return &Failure{TLS, fmt.Sprintf("the handshake with %s failed (%s)", address, brief(cause)), "check that this is the port of a TLS listener, with TLS 1.2 or later, and see the broker's log"}
	}
}

// speaksTLS holds if the peer shows a certificate, trusted or not, or refuses in TLS's own words.
func speaksTLS(ctx context.Context, l *link) bool {
	host, _, _ := net.SplitHostPort(l.address)
	err := tls.Client(l.Conn, &tls.Config{ServerName: host, RootCAs: x509.NewCertPool()}).HandshakeContext(ctx)
	_, shown := errors.AsType[*tls.CertificateVerificationError](err)
	alert, ok := errors.AsType[*net.OpError](err)
	return shown || ok && alert.Op == "remote error"
}

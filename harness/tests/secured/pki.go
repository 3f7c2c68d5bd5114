// Package secured makes certificates and key stores for tests. Its own
// tests are those that need a real secured broker, which they boot once.
package secured

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"
)

// Identity is a key and its certificate. Its methods panic, for none can fail on a key made here.
type Identity struct {
	Key *ecdsa.PrivateKey
	// Chain starts with the identity's own certificate, and has a root only if that is its own.
	Chain []*x509.Certificate
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// NewAuthority makes a root.
func NewAuthority(name string) Identity { return Identity{}.Intermediate(name) }

// Intermediate makes an authority below this one.
func (i Identity) Intermediate(name string) Identity {
	return i.sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
}

// Issue makes a certificate for a user, a host name or an IP address.
func (i Identity) Issue(name string) Identity {
	return i.IssueUntil(name, time.Now().Add(24*time.Hour))
}

// IssueUntil is Issue with an expiry, which may be up to a day ago.
func (i Identity) IssueUntil(name string, expiry time.Time) Identity {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotAfter: expiry, KeyUsage: x509.KeyUsageDigitalSignature}
	if ip := net.ParseIP(name); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{name}
	}
	return i.sign(template)
}

func (i Identity) sign(template *x509.Certificate) Identity {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template.NotBefore = time.Now().Add(-24 * time.Hour)
	parent, signer := template, key
	if i.Key != nil {
		parent, signer = i.Chain[0], i.Key
	}
	chain := []*x509.Certificate{must(x509.ParseCertificate(must(x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer))))}
	if !bytes.Equal(parent.RawIssuer, parent.RawSubject) {
		chain = append(chain, i.Chain...)
	}
	return Identity{Key: key, Chain: chain}
}

// CertificatePEM is the chain.
func (i Identity) CertificatePEM() string {
	var text []byte
	for _, certificate := range i.Chain {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return string(text)
}

// KeyPEM is the key as PKCS#8, encrypted unless the password is empty.
func (i Identity) KeyPEM(password string) string {
	block := &pem.Block{Type: "PRIVATE KEY", Bytes: must(pkcs8.MarshalPrivateKey(i.Key, []byte(password), nil))}
	if password != "" {
		block.Type = "ENCRYPTED PRIVATE KEY"
	}
	return string(pem.EncodeToMemory(block))
}

// TLS is the identity for a server in Go.
func (i Identity) TLS() []tls.Certificate {
	return []tls.Certificate{must(tls.X509KeyPair([]byte(i.CertificatePEM()), []byte(i.KeyPEM(""))))}
}

// PKCS12 is a key store.
func (i Identity) PKCS12(password string) string {
	return string(must(pkcs12.Modern2023.Encode(i.Key, i.Chain[0], i.Chain[1:], password)))
}

// TrustPKCS12 is a trust store.
func (i Identity) TrustPKCS12(password string) string {
	return string(must(pkcs12.Modern2023.EncodeTrustStore(i.Chain, password)))
}

// JKS is a key store.
func (i Identity) JKS(storePassword, keyPassword string) string {
	entry := keystore.PrivateKeyEntry{PrivateKey: must(x509.MarshalPKCS8PrivateKey(i.Key))}
	for _, certificate := range i.Chain {
		entry.CertificateChain = append(entry.CertificateChain, keystore.Certificate{Type: "X.509", Content: certificate.Raw})
	}
	store := keystore.New()
	return encodeJKS(must(store, store.SetPrivateKeyEntry("own", entry, []byte(keyPassword))), storePassword)
}

// TrustJKS is a trust store.
func (i Identity) TrustJKS(password string) string {
	entry := keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X.509", Content: i.Chain[0].Raw}}
	store := keystore.New()
	return encodeJKS(must(store, store.SetTrustedCertificateEntry("ca", entry)), password)
}

func encodeJKS(store keystore.KeyStore, password string) string {
	var content bytes.Buffer
	return must(&content, store.Store(&content, []byte(password))).String()
}

package properties

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
)

func (s *settings) tls() (*driver.TLS, error) {
	var t driver.TLS
	var err error
	// A store's first bytes tell its type, and Java too reads a PKCS#12 store that is called JKS.
	s.take("ssl.truststore.type")
	s.take("ssl.keystore.type")
	trusted := s.take("ssl.truststore.certificates", "ssl.truststore.location", "ssl.ca.pem", "ssl.ca.location")
	if t.CA, err = authorities(trusted, s.take("ssl.truststore.password").value); err != nil {
		return nil, err
	}
	if err := s.identity(&t); err != nil {
		return nil, err
	}
	switch check := s.take("ssl.endpoint.identification.algorithm"); strings.ToLower(check.value) {
	case "https":
	case "", "none", `""`:
		t.SkipHostCheck = check.name != ""
	default:
		return nil, check.notOneOf("https, or none or empty to accept any host name")
	}
	if check := s.take("enable.ssl.certificate.verification"); check.value != "" {
		verify, err := strconv.ParseBool(strings.ToLower(check.value))
		if err != nil {
			return nil, check.notOneOf("true or false")
		}
		t.SkipVerify = !verify
	}
	return &t, nil
}

// authorities is the trusted certificates as PEM, or empty for the system's.
func authorities(source setting, password string) (string, error) {
	if source.value == "" || source.value == "probe" {
		return "", nil
	}
	found, err := source.open(passwords{store: password, storeSetting: "ssl.truststore.password", trustOnly: true})
	if err == nil && len(found.certificates) == 0 {
		err = source.errorf("holds no certificate; it must give the certificate authority's, as PEM, JKS or PKCS#12")
	}
	return encodeCertificates(found.certificates), err
}

// identity fills in the client's chain and key, if it has any.
func (s *settings) identity(t *driver.TLS) error {
	keySource := s.take("ssl.keystore.key", "ssl.keystore.location", "ssl.key.pem", "ssl.key.location")
	chainSource := s.take("ssl.keystore.certificate.chain", "ssl.certificate.pem", "ssl.certificate.location")
	if keySource.value == "" {
		keySource = chainSource // One PEM file may hold both.
	}
	if keySource.value == "" {
		return nil
	}
	unlock := passwords{store: s.take("ssl.keystore.password").value, key: s.take("ssl.key.password").value, storeSetting: "ssl.keystore.password"}
	found, err := keySource.open(unlock)
	if err != nil {
		return err
	}
	if found.key == nil {
		return keySource.errorf("holds no private key; give the client's key there, or in ssl.key.location")
	}
	if chainSource.value != "" {
		chain, err := chainSource.open(unlock)
		if err != nil {
			return err
		}
		found.certificates = chain.certificates
	}
	own := slices.IndexFunc(found.certificates, func(c *x509.Certificate) bool {
		public, ok := c.PublicKey.(interface{ Equal(crypto.PublicKey) bool })
		return ok && public.Equal(found.key.Public())
	})
	if own < 0 {
		return keySource.errorf("holds a key that no given certificate matches; give its certificate in ssl.certificate.location or ssl.keystore.certificate.chain")
	}
	key, err := x509.MarshalPKCS8PrivateKey(found.key)
	if err != nil {
		return keySource.errorf("holds a key of an unsupported kind: %v", err)
	}
	t.Certificate = encodeCertificates(chainOf(found.certificates[own], found.certificates))
	t.Key = secret.Text(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	t.AsGiven = secret.Text(strings.Join([]string{found.keyText, unlock.store, unlock.key}, "\n"))
	return nil
}

// chainOf follows issuers, for a store may hold its certificates in any order, twice, or among others.
func chainOf(own *x509.Certificate, all []*x509.Certificate) []*x509.Certificate {
	chain := []*x509.Certificate{own}
	for {
		last := chain[len(chain)-1]
		issuer := slices.IndexFunc(all, func(c *x509.Certificate) bool {
			return bytes.Equal(c.RawSubject, last.RawIssuer) && !slices.ContainsFunc(chain, c.Equal)
		})
		if issuer < 0 {
			return chain
		}
		chain = append(chain, all[issuer])
	}
}

func encodeCertificates(certificates []*x509.Certificate) string {
	var text strings.Builder
	for _, certificate := range certificates {
		text.Write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw}))
	}
	return text.String()
}

// bareKey is DER in base64: a key pasted, without its first line, where a path belongs.
var bareKey = regexp.MustCompile(`^M[A-Za-z\d+/]{40}`)

// pathExcerpt stops at any of a properties file's separators: what follows may be
// the value of a setting that lost its own line.
func pathExcerpt(path string) string {
	if bareKey.MatchString(path) {
		return "a file"
	}
	if end := strings.IndexFunc(path, func(r rune) bool { return r == '=' || r == ':' || unicode.IsSpace(r) }); end >= 0 {
		return path[:end] + "…"
	}
	return path
}

// open reads the store that a setting holds or names.
func (s setting) open(unlock passwords) (store, error) {
	if strings.Contains(s.value, pemStart) || !strings.Contains(strings.ToLower(s.name), ".location") {
		found, err := openPEM(s.value, unlock)
		if err != nil {
			return store{}, s.errorf("cannot be used: %v", err)
		}
		return found, nil
	}
	path := s.path()
	found, err := openPath(path, unlock)
	if err == nil {
		return found, nil
	}
	shown := pathExcerpt(s.value)
	switch {
	case !errors.Is(err, os.ErrNotExist):
		return store{}, s.errorf("names %s, which cannot be used: %v", shown, err)
	case s.file != "" && !filepath.IsAbs(path):
		return store{}, s.errorf("names %s, which is neither beside that file nor in the working folder; correct the path", shown)
	default:
		return store{}, s.errorf("names %s, which does not exist; correct the path", shown)
	}
}

// path looks beside the file of settings, where vendors' downloads put their
// stores, and then in the working folder, as the clients themselves do.
func (s setting) path() string {
	if s.file != "" && !filepath.IsAbs(s.value) {
		beside := filepath.Join(filepath.Dir(s.file), s.value)
		if _, err := os.Stat(beside); err == nil {
			return beside
		}
	}
	return s.value
}

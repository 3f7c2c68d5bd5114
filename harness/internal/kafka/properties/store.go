package properties

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"kafkalab/harness/internal/base/input"
)

// store is what a PEM, JKS or PKCS#12 file holds.
type store struct {
	certificates []*x509.Certificate
	key          crypto.Signer
	// keyText is the body of the key's PEM block, if it came from one.
	keyText string
}

// passwords unlock a store.
type passwords struct {
	store, key string
	// storeSetting is where the store's password belongs.
	storeSetting string
	// trustOnly leaves any key locked.
	trustOnly bool
}

func (p passwords) wrongForStore() error {
	return fmt.Errorf("its password is wrong or missing; check %s", p.storeSetting)
}

var errKeyPassword = errors.New("its key's password is wrong or missing; check ssl.key.password")

func openPath(path string, unlock passwords) (store, error) {
	if entries, err := os.ReadDir(path); err == nil && unlock.trustOnly {
		return openFolder(path, entries), nil
	}
	content, err := input.ReadFile(path, maxBytes)
	if err != nil {
		return store{}, err
	}
	switch {
	case bytes.HasPrefix(content, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return openJKS(content, unlock)
	case strings.Contains(decode(content), pemStart):
		return openPEM(decode(content), unlock)
	}
	if certificate, err := x509.ParseCertificate(content); err == nil {
		return store{certificates: []*x509.Certificate{certificate}}, nil
	}
	return openPKCS12(content, unlock)
}

// openFolder reads a folder such as /etc/ssl/certs, where not every file is a certificate.
func openFolder(path string, entries []os.DirEntry) store {
	var all store
	seen := map[string]bool{}
	for _, entry := range entries {
		content, _ := input.ReadFile(filepath.Join(path, entry.Name()), maxBytes)
		found, _ := openPEM(string(content), passwords{trustOnly: true})
		for _, certificate := range found.certificates {
			if !seen[string(certificate.Raw)] {
				seen[string(certificate.Raw)] = true
				all.certificates = append(all.certificates, certificate)
			}
		}
	}
	return all
}

func openPKCS12(content []byte, unlock passwords) (store, error) {
	password := cmp.Or(unlock.store, unlock.key)
	key, own, others, err := pkcs12.DecodeChain(content, password)
	if err == nil {
		signer, _ := key.(crypto.Signer)
		return store{certificates: append([]*x509.Certificate{own}, others...), key: signer}, nil
	}
	if errors.Is(err, pkcs12.ErrIncorrectPassword) || errors.Is(err, pkcs12.ErrDecryption) {
		return store{}, unlock.wrongForStore()
	}
	if certificates, err := pkcs12.DecodeTrustStore(content, password); err == nil {
		return store{certificates: certificates}, nil
	}
	reason, _, _ := strings.Cut(err.Error(), ": asn1")
	return store{}, fmt.Errorf("it is not PEM or JKS, nor PKCS#12 with one key or with Java's trusted certificates (%s); export it as PEM with keytool or openssl", reason)
}

func openJKS(content []byte, unlock passwords) (store, error) {
	jks := keystore.New(keystore.WithOrderedAliases())
	// The library has no error value for this. The digest is checked last, and
	// Java too goes without the check when it has no password.
	switch err := jks.Load(bytes.NewReader(content), []byte(unlock.store)); {
	case err == nil:
	case !strings.Contains(err.Error(), "invalid digest"):
		return store{}, fmt.Errorf("it is a damaged JKS store (%w); copy it again, as binary", err)
	case unlock.store != "":
		return store{}, unlock.wrongForStore()
	}
	var found store
	for _, alias := range jks.Aliases() {
		var chain []keystore.Certificate
		switch trusted, err := jks.GetTrustedCertificateEntry(alias); {
		case err == nil && unlock.trustOnly:
			chain = append(chain, trusted.Certificate)
		case jks.IsPrivateKeyEntry(alias) && unlock.trustOnly:
			chain, _ = jks.GetPrivateKeyEntryCertificateChain(alias) // Fails only for another kind of entry.
		case jks.IsPrivateKeyEntry(alias):
			if found.key != nil {
				return store{}, errors.New("it holds more than one key; copy the client's into a store of its own with keytool -importkeystore -srcalias NAME")
			}
			entry, err := jks.GetPrivateKeyEntry(alias, []byte(cmp.Or(unlock.key, unlock.store)))
			if err != nil {
				return store{}, errKeyPassword
			}
			if found.key, err = parseKey(entry.PrivateKey); err != nil {
				return store{}, err
			}
			chain = entry.CertificateChain
		}
		for _, certificate := range chain {
			if err := found.addCertificate(certificate.Content, unlock); err != nil {
				return store{}, err
			}
		}
	}
	return found, nil
}

// addCertificate passes over an authority that Go cannot parse: bundles of
// public ones have such, and they could vouch for nothing here.
func (s *store) addCertificate(der []byte, unlock passwords) error {
	certificate, err := x509.ParseCertificate(der)
	if err == nil {
		s.certificates = append(s.certificates, certificate)
	} else if !unlock.trustOnly {
		return fmt.Errorf("a certificate in it is damaged (%w); copy it again", err)
	}
	return nil
}

package properties

import (
	"cmp"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"regexp"
	"strings"

	"github.com/youmark/pkcs8"
)

const pemStart = "-----BEGIN "

var pemBlock = regexp.MustCompile(`(-----BEGIN [A-Z\d ]+-----)\s*((?s:.*?))\s*(-----END [A-Z\d ]+-----)`)

// openPEM also takes PEM that lost its line ends to a properties file, or has them written as \n.
func openPEM(text string, unlock passwords) (store, error) {
	blocks := pemBlock.FindAllStringSubmatch(strings.ReplaceAll(text, `\n`, "\n"), -1)
	if blocks == nil {
		return store{}, errors.New(`it is not PEM text from -----BEGIN to -----END; in a Java file, end each of its lines with a backslash, and in a librdkafka file write it on one line`)
	}
	var found store
	for _, parts := range blocks {
		block, _ := pem.Decode([]byte(strings.Join(parts[1:], "\n") + "\n"))
		var err error
		switch {
		case block == nil:
			err = errors.New("its PEM text is damaged; copy it again")
		case block.Type == "CERTIFICATE":
			err = found.addCertificate(block.Bytes, unlock)
		case strings.HasSuffix(block.Type, "PRIVATE KEY") && !unlock.trustOnly:
			found.keyText = parts[2]
			found.key, err = decryptKey(block, []byte(cmp.Or(unlock.key, unlock.store)))
		}
		if err != nil {
			return store{}, err
		}
	}
	return found, nil
}

func decryptKey(block *pem.Block, password []byte) (crypto.Signer, error) {
	if x509.IsEncryptedPEMBlock(block) { //nolint:staticcheck // Weak, but users have such keys, and librdkafka reads them.
		der, _ := x509.DecryptPEMBlock(block, password) //nolint:staticcheck // As above.
		// A wrong password does not always fail to decrypt, but never gives a key.
		key, err := parseKey(der)
		if err != nil {
			return nil, errKeyPassword
		}
		return key, nil
	}
	if block.Type != "ENCRYPTED PRIVATE KEY" {
		return parseKey(block.Bytes)
	}
	key, err := pkcs8.ParsePKCS8PrivateKey(block.Bytes, password)
	if signer, ok := key.(crypto.Signer); ok && err == nil {
		return signer, nil
	}
	if err != nil && strings.Contains(err.Error(), "supported") {
		return nil, errors.New("its key is encrypted in a way that the lab cannot read; convert it with: openssl pkcs8 -topk8 -v2 aes-256-cbc -in OLD -out NEW")
	}
	return nil, errKeyPassword
}

func parseKey(der []byte) (crypto.Signer, error) {
	key, _ := x509.ParsePKCS8PrivateKey(der)
	if signer, ok := key.(crypto.Signer); ok {
		return signer, nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return nil, errors.New("its key is damaged, or is not RSA, ECDSA or Ed25519")
}

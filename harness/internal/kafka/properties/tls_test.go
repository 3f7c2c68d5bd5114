package properties

import (
	"bytes"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/base/secret"
	"kafkalab/harness/internal/kafka/driver"
	"kafkalab/harness/tests/secured"
)

const (
	storePassword = "ssl.keystore.password=store" + marker + "\n"
	keyPassword   = "ssl.key.password=key" + marker + "\n"
)

func stores(t testing.TB) (want *driver.TLS, files map[string]string) {
	ca := secured.NewAuthority("root")
	client := ca.Intermediate("middle").Issue("client")
	der, err := x509.MarshalECPrivateKey(client.Key)
	require.NoError(t, err)
	legacy, err := x509.EncryptPEMBlock(rand.Reader, "EC PRIVATE KEY", der, []byte("key"+marker), x509.PEMCipherAES256) //nolint:staticcheck // What openssl -traditional writes.
	require.NoError(t, err)
	jumbled := secured.Identity{Chain: []*x509.Certificate{client.Chain[1], ca.Issue("bystander").Chain[0], client.Chain[0], client.Chain[1]}}
	return &driver.TLS{CA: ca.CertificatePEM(), Certificate: client.CertificatePEM(), Key: secret.Text(client.KeyPEM(""))}, map[string]string{
		"ca.pem": ca.CertificatePEM(), "ca.der": string(ca.Chain[0].Raw), "ca.jks": ca.TrustJKS("trust" + marker), "ca.p12": ca.TrustPKCS12("trust" + marker),
		"certs/a.pem": ca.CertificatePEM(), "certs/a.0": ca.CertificatePEM(), "certs/README": "words",
		"client.crt": client.CertificatePEM(), "jumbled.crt": jumbled.CertificatePEM(), "client.key": client.KeyPEM(""),
		"windows.pem":   "\ufeffBag Attributes\r\n" + strings.ReplaceAll(client.CertificatePEM()+client.KeyPEM(""), "\n", "\r\n"),
		"encrypted.key": client.KeyPEM("key" + marker), "legacy.key": string(pem.EncodeToMemory(legacy)), "other.key": ca.KeyPEM(""),
		"client.p12": client.PKCS12("store" + marker), "client.jks": client.JKS("store"+marker, "key"+marker), "same.jks": client.JKS("store"+marker, "store"+marker),
		"cut.jks": ca.TrustJKS("trust" + marker)[:100], "cut.pem": ca.CertificatePEM()[:100], "text": marker, "huge": strings.Repeat("x", maxBytes+1),
	}
}

func loadTLS(t *testing.T, settings string, files map[string]string) (*driver.TLS, error) {
	connection, _, err := Load(Sources{File: folder(t, "security.protocol=SSL\n"+settings, files), Bootstrap: "b:1"})
	return connection.TLS, err
}

func TestEveryStoreGivesTheSamePEM(t *testing.T) {
	want, files := stores(t)
	delete(files, "huge")
	for _, trust := range []string{
		"ssl.ca.location=ca.pem", "ssl.ca.location=ca.der", "ssl.ca.location=certs", "ssl.truststore.location=ca.jks",
		"ssl.truststore.location=ca.jks\nssl.truststore.password=trust" + marker, "ssl.truststore.location=ca.p12\nssl.truststore.password=trust" + marker,
		"ssl.ca.pem=" + strings.ReplaceAll(want.CA, "\n", `\n`), "ssl.truststore.certificates=" + strings.ReplaceAll(want.CA, "\n", "\\\n  "),
	} {
		got, err := loadTLS(t, trust, files)
		require.NoError(t, err, trust)
		require.Equal(t, &driver.TLS{CA: want.CA}, got, trust)
	}
	want.CA = ""
	for _, identity := range []string{
		"ssl.certificate.location=client.crt\nssl.key.location=client.key", "ssl.certificate.location=jumbled.crt\nssl.key.location=client.key",
		"ssl.certificate.location=windows.pem", "ssl.keystore.type=PEM\nssl.keystore.location=windows.pem",
		keyPassword + "ssl.certificate.location=client.crt\nssl.key.location=encrypted.key",
		keyPassword + "ssl.certificate.location=client.crt\nssl.key.location=legacy.key",
		storePassword + "ssl.keystore.location=client.p12", storePassword + "ssl.keystore.location=same.jks",
		storePassword + keyPassword + "ssl.keystore.location=client.jks",
		"ssl.certificate.location=client.crt\nssl.key.pem=" + strings.ReplaceAll(files["client.key"], "\n", " "),
	} {
		got, err := loadTLS(t, identity, files)
		require.NoError(t, err, identity)
		got.AsGiven = ""
		require.Equal(t, want, got, identity)
	}
}

func TestAKeyIsKnownAsItsFileHasIt(t *testing.T) {
	_, files := stores(t)
	got, err := loadTLS(t, keyPassword+"ssl.certificate.location=client.crt\nssl.key.location=encrypted.key", files)
	require.NoError(t, err)
	require.Subset(t, strings.Split(string(got.AsGiven), "\n"), []string{strings.Split(files["encrypted.key"], "\n")[1], "key" + marker})
}

func TestRelativePathsAreBesideTheFileOrElseInTheWorkingFolder(t *testing.T) {
	beside, working := secured.NewAuthority("beside").CertificatePEM(), secured.NewAuthority("working").CertificatePEM()
	t.Chdir(filepath.Dir(folder(t, "", map[string]string{"ca.pem": working})))
	got, err := loadTLS(t, "ssl.ca.location=ca.pem", map[string]string{"ca.pem": beside})
	require.NoError(t, err)
	require.Equal(t, beside, got.CA)
	got, err = loadTLS(t, "ssl.ca.location=ca.pem", nil)
	require.NoError(t, err)
	require.Equal(t, working, got.CA)

	connection, ignored := load(t, Sources{
		File:      folder(t, "ssl.truststore.location=ca.pem", map[string]string{"ca.pem": beside}),
		Bootstrap: "SSL://b:1", Settings: map[string]string{"ssl.ca.location": "ca.pem"},
	})
	require.Equal(t, working, connection.TLS.CA)
	require.Equal(t, []string{"ssl.truststore.location"}, ignored)
}

func TestChecksAreOnUnlessSwitchedOff(t *testing.T) {
	for settings, want := range map[string]driver.TLS{
		"ssl.ca.location=probe":                       {},
		"ssl.endpoint.identification.algorithm=HTTPS": {},
		"enable.ssl.certificate.verification=true":    {},
		"ssl.endpoint.identification.algorithm=":      {SkipHostCheck: true},
		"ssl.endpoint.identification.algorithm=none":  {SkipHostCheck: true},
		"enable.ssl.certificate.verification=False":   {SkipVerify: true},
	} {
		got, err := loadTLS(t, settings, nil)
		require.NoError(t, err)
		require.Equal(t, &want, got, settings)
	}
}

func TestBadStoresAreNamedWithoutSecrets(t *testing.T) {
	_, files := stores(t)
	keyLine := strings.Split(files["client.key"], "\n")[1]
	path := folder(t, "", files)
	t.Chdir(filepath.Dir(path))
	const wrong = ".password=wrong" + marker + "\n"
	for _, c := range [][2]string{
		{"ssl.ca.location=absent.pem", "absent.pem, which is neither beside that file nor in the working folder"},
		{"ssl.ca.location=ca.pem # ours", "does not start a comment"},
		{"ssl.ca.location=ca.pem ssl.key.password=" + marker, "neither beside"},
		{"ssl.ca.location:ca.pem ssl.key.password:" + marker, "names ca.pem…, which"},
		{"ssl.ca.location ca.pem ssl.key.password " + marker, "names ca.pem…, which"},
		{"ssl.truststore.location=ca.jks\\\nssl.truststore.password:" + marker, "neither beside"},
		{"ssl.ca.location=client.key", "holds no certificate"},
		{"ssl.ca.location=cut.pem", "not PEM text from"},
		{"ssl.ca.location=text", "not PEM or JKS"},
		{"ssl.ca.location=huge", "limit of 4 MiB"},
		{"ssl.truststore.location=cut.jks", "damaged JKS"},
		{"ssl.truststore" + wrong + "ssl.truststore.location=ca.jks", "check ssl.truststore.password"},
		{"ssl.truststore.location=ca.p12", "check ssl.truststore.password"},
		{"ssl.keystore" + wrong + "ssl.keystore.location=client.p12", "check ssl.keystore.password"},
		{"ssl.keystore" + wrong + "ssl.keystore.location=client.jks", "check ssl.keystore.password"},
		{storePassword + "ssl.keystore.location=client.jks", "check ssl.key.password"},
		{"ssl.key" + wrong + "ssl.key.location=encrypted.key", "check ssl.key.password"},
		{"ssl.key" + wrong + "ssl.key.location=legacy.key", "check ssl.key.password"},
		{"ssl.key.location=encrypted.key", "check ssl.key.password"},
		{"ssl.certificate.location=client.crt", "holds no private key"},
		{"ssl.key.location=client.key", "no given certificate matches"},
		{"ssl.certificate.location=client.crt\nssl.key.location=other.key", "no given certificate matches"},
		{"ssl.keystore.key=" + files["client.key"], "end each of its lines with a backslash"},
		{"ssl.key.location=" + keyLine, "neither beside"},
	} {
		t.Run(c[1], func(t *testing.T) {
			_, err := loadTLS(t, c[0], nil)
			require.ErrorContains(t, err, c[1])
			require.NotContains(t, err.Error(), marker)
			require.NotContains(t, err.Error(), keyLine)
		})
	}
}

func FuzzKeyStore(f *testing.F) {
	_, files := stores(f)
	for _, name := range []string{"ca.der", "ca.jks", "ca.p12", "windows.pem", "encrypted.key", "legacy.key", "client.p12", "client.jks"} {
		f.Add([]byte(files[name]), strings.HasPrefix(name, "ca."))
	}
	path := filepath.Join(f.TempDir(), "store")
	f.Fuzz(func(t *testing.T, content []byte, trustOnly bool) {
		require.NoError(t, os.WriteFile(path, content, 0o600))
		if _, err := openPath(path, passwords{store: "store" + marker, key: "key" + marker, trustOnly: trustOnly}); err != nil && !bytes.Contains(content, []byte(marker)) {
			require.NotContains(t, err.Error(), marker)
		}
	})
}

package properties

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzConnectionFile(f *testing.F) {
	const password = "s3cr3t-0f-the-f1le"
	for _, seed := range []string{
		"", "bootstrap.servers=a:1,[::1]:2\r\n", "\ufeffbootstrap.servers : SSL://a:1\\\n  ,SSL://b:2", "\xff\xfeb\x00=\x00", "a=\\u12", "bootstrap.servers=${HOSTS}",
		"metadata.broker.list=a\nsecurity.protocol=sasl_ssl\nsasl.mechanisms=PLAIN\nsasl.username=a\\b\n",
		"bootstrap.servers=a:1\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism=SCRAM-SHA-512\nsasl.jaas.config=a.ScramLoginModule required username=\"u\" password=\"p\";",
		"bootstrap.servers=a:1\nsecurity.protocol=SSL\nssl.truststore.type=PEM\nssl.truststore.certificates=-----BEGIN CERTIFICATE----- AAAA -----END CERTIFICATE-----",
		"bootstrap.servers=a:1\nsecurity.protocol=SSL\nssl.keystore.location=client.properties\nssl.keystore.password=p",
	} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "client.properties")
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(path, []byte("sasl.password="+password+"\n"+text), 0o600))
		_, ignored, err := Load(Sources{File: path})
		if err != nil {
			ignored = append(ignored, err.Error())
		}
		if !strings.Contains(text, password) {
			require.NotContains(t, strings.Join(ignored, " "), password)
		}

		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		if connection, _, err := Load(Sources{File: path}); err == nil {
			require.NotEmpty(t, connection.Bootstrap)
			for _, address := range connection.Bootstrap {
				require.Regexp(t, `:\d+$`, address)
			}
		}
	})
}

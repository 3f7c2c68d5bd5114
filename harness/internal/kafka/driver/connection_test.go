package driver

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

var withSecrets = Connection{
	Bootstrap: []string{"b:1"},
	TLS:       &TLS{Certificate: "certificate", Key: "hush"},
	SASL:      &SASL{Mechanism: OAuthBearer, User: "id", Password: "hush", OAuth: OAuth{Endpoint: "https://idp.invalid/?key=hush"}},
}

func TestAConnectionPrintsNoSecret(t *testing.T) {
	type holder struct{ private Connection }
	for _, value := range []any{withSecrets, &withSecrets, withSecrets.TLS, *withSecrets.SASL, holder{withSecrets}} {
		for _, verb := range []string{"%v", "%+v", "%#v"} {
			require.NotContains(t, fmt.Sprintf(verb, value), "hush")
		}
	}
}

func TestAConnectionCrossesToOtherProcesses(t *testing.T) {
	// TLS with no settings must not arrive as plaintext.
	for _, sent := range []Connection{withSecrets, {TLS: &TLS{}}, {}} {
		var byJSON, byGob Connection
		var wire bytes.Buffer
		require.NoError(t, json.NewEncoder(&wire).Encode(sent))
		require.NoError(t, json.NewDecoder(&wire).Decode(&byJSON))
		require.Equal(t, sent, byJSON)
		wire.Reset()
		require.NoError(t, gob.NewEncoder(&wire).Encode(sent))
		require.NoError(t, gob.NewDecoder(&wire).Decode(&byGob))
		require.Equal(t, sent, byGob)
	}
}

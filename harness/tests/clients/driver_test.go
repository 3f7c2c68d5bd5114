package clients

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"kafkalab/harness/tests/usertest"
)

// answering is a driver that opens any client, and gives this answer to a send.
func answering(send string) string {
	return `#!/bin/sh
echo '{"protocol":1,"name":"toy","version":"0.1"}'
while read -r line; do
	id=${line#*:}; id=${id%%,*}
	case $line in
	*'"op":"send"'*) ` + send + ` ;;
	*) echo "{\"id\":$id}" ;;
	esac
done
`
}

func TestADriverThatCrashesCostsOneAttempt(t *testing.T) {
	u := usertest.New(t)
	u.Write("my driver", answering("echo 'out of cheese' >&2; exit 7"))
	said := u.Run(2, "run", "order/per-key", "--backend", "kfake", "--client", "exec:./my driver,franz-go").Stdout.String()
	assert.Contains(t, said, "the driver toy crashed (exit status 7); its standard error ends: out of cheese")
	assert.Contains(t, said, "1 passed, 0 failed, 1 in error")
}

func TestConformFailsADriverThatMakesUpItsReceipts(t *testing.T) {
	u := usertest.New(t)
	u.Write("liar", answering(`echo "{\"id\":$id,\"partition\":0,\"offset\":0}"`))
	said := u.Run(1, "conform", "settings", "receipts", "error-code", "--backend", "kfake", "--client", "exec:./liar").Stdout.String()
	assert.Contains(t, said, "0 passed, 3 failed")
}

func TestAClientThatCannotBeHadNamesTheRemedy(t *testing.T) {
	u := usertest.New(t)
	for client, want := range map[string]string{
		"java@2.7": "from 2.8 on", "java@latest": "such as java@3.9.1", "sarama": "exec:PROGRAM", "exec:": "exec:./my-driver", "exec:./missing": "cannot be started",
	} {
		assert.Contains(t, u.Run(2, "run", "--backend", "kfake", "--client", client).Stderr.String(), want)
	}
}

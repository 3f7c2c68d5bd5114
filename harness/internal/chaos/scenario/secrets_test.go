package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"kafkalab/harness/internal/base/secret"
)

func TestASavedScenarioHasNothingOfTheAppAndRunsItUnchanged(t *testing.T) {
	s := mustRead(t, `
app:
  command: [sh, --key, s3cret-one, "postgres://app:s3cret-two@db/orders"] # s3cret-three
  env: {WALLET: s3cret-four, PARTITION_KEY: customer}
`)
	text, again := saved(t, s)
	assert.NotContains(t, text, "s3cret")
	assert.Equal(t, s.App, again.App)
	assert.EqualValues(t, 7, *again.Seed)
}

func TestWhatAnAppIsGivenIsHiddenInItsLogWhateverItsName(t *testing.T) {
	scrub := mustRead(t, `
app:
  command: [sh, --db=s3cret01, -p, s3cret02, -ps3cret12, "admin:s3cret13", "{bootstrap}"]
  env:
    URL: "jdbc:postgresql://localhost/app?user=app&pw=s3cret03"
    DSN: "postgres://app:with/s3cret04@localhost/app"
    STRIPE: s3cret05
    JAVA_OPTS: "-Xmx1g -Dtrust=s3cret06"
    BATCH: "512"
    HEADER: Bearer s3cret07
    LOGIN: 'Module required user="app" pw="s3cret08";'
    DOCUMENT: '{"pw":"s3cret09"}'
    REPORT_TO: https://s3cret10@localhost/1
    DB_PASSWORD: s3c11
`).Scrubber()
	for _, secret := range []string{"s3cret01", "s3cret02", "s3cret03", "with/s3cret04", "s3cret05", "s3cret06",
		"s3cret07", "s3cret08", "s3cret09", "s3cret10", "s3c11", "s3cret12", "s3cret13"} {
		assert.Equal(t, "cannot log in with [hidden]", scrub("cannot log in with "+secret))
	}
	assert.Equal(t, "offset 512", scrub("offset 512"))
}

func TestAShortPasswordIsHiddenInLogsAndLeavesTheFileWhole(t *testing.T) {
	s := mustRead(t, "app: {command: [sh, app.sh]}")
	s.Hide([]secret.Text{"app"})
	assert.Equal(t, "password=[hidden]", s.Scrubber()("password=app"))
	_, again := saved(t, s)
	assert.Equal(t, s.App.Command, again.App.Command)
}

func TestALoginIsHiddenWholeInEachLine(t *testing.T) {
	s := mustRead(t, "app: {command: [sh], env: {DB_PASSWORD: s3cret}}")
	s.Hide([]secret.Text{"s3cret-and-more", "", "first line of a key\nsecond line of it\n"})
	for _, line := range []string{"s3cret-and-more", "first line of a key", "second line of it"} {
		assert.Equal(t, "> [hidden]\n", s.Scrubber()("> "+line+"\n"))
	}
}

func TestAPasswordThatIsAWordLeavesAFileThatOpensAndSaysWhatIsMissing(t *testing.T) {
	s := mustRead(t, "load: {template: 'billing-{id}'}\napp: {command: [sh]}\nfaults: [{at: 1s, do: kill, who: leader}]")
	s.Hide([]secret.Text{"command", "leader"})
	text, again := saved(t, s)
	assert.NotContains(t, text, secret.Hidden)
	assert.Equal(t, s.App.Command, again.App.Command)

	s.Hide([]secret.Text{"billing"})
	text, _ = saved(t, s)
	assert.Regexp(t, `^# A secret was taken out`, text)
	assert.NotContains(t, text, "billing")
}

func TestInheritedSecretsAreHiddenInTheLog(t *testing.T) {
	t.Setenv("STRIPE_APIKEY", "s3cret01")
	t.Setenv("SSL_KEY_PASSPHRASE", "s3cret02")
	scrub := mustRead(t, "app: {command: [sh]}").Scrubber()
	assert.NotContains(t, scrub("s3cret01 s3cret02 jdbc:postgresql://db/app?user=app&password=s3cret03"), "s3cret")
}

func TestASavedScenarioKeepsItsNameAndALoadThatSharesAWordWithAVariable(t *testing.T) {
	s := mustRead(t, "name: billing\nload: {template: 'order-created {id}'}\napp: {command: [sh], env: {ROUTING_KEY: order-created}}")
	_, again := saved(t, s)
	assert.Equal(t, s.Load, again.Load)
	assert.Equal(t, "billing", again.Name)
}

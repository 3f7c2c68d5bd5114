package scenario

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"kafkalab/harness/internal/base/secret"
)

func TestASavedScenarioHasNoSecrets(t *testing.T) {
	s := mustRead(t, `
app:
  command: [sh, --key, s3cret-one, "postgres://app:s3cret-two@db/orders"] # s3cret-three
  env: {DB_PASSWORD: s3cret-four, LEVEL: debug}
`)
	s.Hide([]secret.Text{"s3cret-one"})
	text, again := saved(t, s)
	assert.NotContains(t, text, "s3cret")
	assert.Equal(t, map[string]string{"LEVEL": "debug"}, again.App.Env)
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
	s := mustRead(t, "app: {command: [sh, billing.sh]}\nfaults: [{at: 1s, do: kill, who: leader}]")
	s.Hide([]secret.Text{"command", "leader"})
	text, again := saved(t, s)
	assert.NotContains(t, text, secret.Hidden)
	assert.Equal(t, s.App.Command, again.App.Command)

	s.Hide([]secret.Text{"billing"})
	text, _ = saved(t, s)
	assert.Regexp(t, `^# A secret was taken out`, text)
	assert.NotContains(t, text, "billing")
}

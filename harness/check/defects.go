package check

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"kafkalab/harness/history"
)

// addDefects gives a finding for each defect of the target's that the lab met, and all that was stuck. The outcome
// stays the claim's, but a reason names the defects, which are often its cause.
func (v *Verdict) addDefects(e *Evidence) {
	for event := range e.Events(history.Defect, history.Stuck) {
		if event.Type == history.Stuck {
			v.Found(Stuck, 1, cmp.Or(Party(event.Name), BlameUnknown), "%s", sentence(event.Text))
			continue
		}
		v.Found(Protocol, 1, BlameBroker, "%s", sentence(event.Error))
		if (v.Outcome == Fail || v.Outcome == Inconclusive) && !strings.Contains(v.Reason, event.Error) {
			v.Reason += "; " + event.Error
		}
	}
}

func sentence(text string) string {
	if text == "" {
		return text
	}
	_, first := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:first]) + strings.TrimSuffix(text[first:], ".") + "."
}

package check

import (
	"strings"

	"kafkalab/harness/history"
)

// addDefects gives a finding for each defect of the target's that the lab met. The outcome
// stays the claim's, but a reason names the defects, which are often its cause.
func (v *Verdict) addDefects(e *Evidence) {
	for event := range e.Events(history.Defect, history.End) {
		switch {
		case event.Type == history.Defect:
			v.Found(Protocol, 1, BlameBroker, "%s", sentence(event.Error))
			if (v.Outcome == Fail || v.Outcome == Inconclusive) && !strings.Contains(v.Reason, event.Error) {
				v.Reason += "; " + event.Error
			}
		case event.Status == history.Contradicted && !strings.HasPrefix(event.Error, "the target's"):
			v.Found(Stuck, 1, BlameUnknown, "%s", sentence(event.Error))
		}
	}
}

func sentence(text string) string {
	if text == "" {
		return text
	}
	return strings.ToUpper(text[:1]) + strings.TrimSuffix(text[1:], ".") + "."
}

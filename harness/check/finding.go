package check

import (
	"fmt"
	"slices"
)

// Finding says what happened to records, or which rule of the protocol was broken, whatever the outcome.
type Finding struct {
	// Kind is one of the checker's kinds, Protocol or Stuck. Lost and Duplicate
	// also cover records that a consumer never processed, or processed twice.
	Kind  Anomaly `json:"kind"`
	Count int     `json:"count"`
	Blame Party   `json:"blame"`
	// Planned is true for the damage that a control is there to show.
	Planned bool `json:"planned"`
	// Text is one plain sentence: what happened, to how many records, and after which fault.
	Text string `json:"text"`
	// Exchange is set for a Protocol finding whose request is known in full.
	Exchange *Exchange `json:"exchange,omitempty"`
}

// Exchange is a decoded request, the target's answer, and what Kafka answers instead.
type Exchange struct {
	Request string `json:"request"`
	Answer  string `json:"answer"`
	Kafka   string `json:"kafka"`
}

// The kinds of finding that are no anomaly of the checker's.
const (
	// Protocol is an answer that breaks a rule of Kafka's protocol.
	Protocol Anomaly = "protocol"
	// Stuck is a client, group or transaction that makes no more progress.
	Stuck Anomaly = "stuck"
)

// Party is who is to blame for a finding. Name one only where the evidence proves it.
type Party string

// The parties.
const (
	BlameBroker   Party = "broker"
	BlameClient   Party = "client"
	BlameSettings Party = "settings"
	BlameApp      Party = "app"
	BlameUnknown  Party = "unknown"
)

// Found keeps a finding that nothing planned, unless its count is zero. It does not change the outcome.
func (v *Verdict) Found(kind Anomaly, count int, blame Party, format string, args ...any) {
	if count > 0 {
		v.Findings = append(v.Findings, Finding{Kind: kind, Count: count, Blame: blame, Text: fmt.Sprintf(format, args...)})
	}
}

// Shown is Found for the damage that a control is there to show.
func (v *Verdict) Shown(kind Anomaly, count int, blame Party, format string, args ...any) {
	if count > 0 {
		v.Findings = append(v.Findings, Finding{Kind: kind, Count: count, Blame: blame, Planned: true, Text: fmt.Sprintf(format, args...)})
	}
}

// Unplanned is the findings that no control is there to show.
func (v *Verdict) Unplanned() []Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f Finding) bool { return f.Planned })
}

// String is the finding's sentence, and who is to blame if that is known.
func (f Finding) String() string {
	if f.Blame == BlameUnknown || f.Blame == "" {
		return f.Text
	}
	return f.Text + " To blame: the " + string(f.Blame) + "."
}

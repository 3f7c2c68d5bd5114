package partition

import (
	"cmp"
	"slices"
	"strings"

	"kafkalab/harness/internal/kafka/partitioner"
)

// Agreement is how to make the other clients place keys as one of them does.
type Agreement struct {
	Follow  string   `json:"follow"`
	Hash    string   `json:"hash"`
	Changes []Change `json:"changes"`
}

// Change is what one client must do.
type Change struct {
	Client string `json:"client"`
	// Setting is in the library's own words. Becomes is the result's name in
	// --clients. Both are missing if the library has no such partitioner.
	Setting string `json:"setting,omitempty"`
	Becomes string `json:"becomes,omitempty"`
	// Caveat says what still differs.
	Caveat string `json:"caveat,omitempty"`
}

const noSetting = "no setting does this; it takes a partitioner of your own"

// agreements offers each hash in use that another client can adopt. Those that
// all can adopt come first. It goes by the clients' rules, not by the keys at
// hand, which may agree by luck.
func agreements(clients []partitioner.Client) []Agreement {
	complete, partial := []Agreement{}, []Agreement{}
	for _, group := range groupBy(clients, func(a, b partitioner.Client) bool { return a.Hash == b.Hash }) {
		// Every library can spread nil keys alone, and few can do otherwise.
		leader := group[max(0, slices.IndexFunc(group, func(c partitioner.Client) bool { return c.Spreads == partitioner.NilKey }))]
		if leader.Hash == partitioner.NoHash {
			continue
		}
		agreement, possible := Agreement{Follow: leader.Name, Hash: leader.Hash.String()}, 0
		for _, c := range clients {
			if c.Hash == leader.Hash && c.Spreads == leader.Spreads {
				continue
			}
			change := changeFor(c, leader)
			if change.Becomes == c.Name {
				change.Setting, change.Becomes = "", ""
			}
			if change.Setting != "" {
				possible++
			}
			agreement.Changes = append(agreement.Changes, change)
		}
		switch possible {
		case 0:
		case len(agreement.Changes):
			complete = append(complete, agreement)
		default:
			partial = append(partial, agreement)
		}
	}
	return append(complete, partial...)
}

func changeFor(c, leader partitioner.Client) Change {
	follower, found := c.Following(leader)
	if !found {
		return Change{Client: c.Name, Caveat: noSetting}
	}
	change := Change{Client: c.Name, Setting: follower.Setting, Becomes: follower.Name}
	if change.Setting == "" {
		change.Setting = "remove the partitioner setting"
	}
	nilDiffers, emptyDiffers := follower.Hashes(nil) != leader.Hashes(nil), follower.Hashes([]byte{}) != leader.Hashes([]byte{})
	switch {
	case nilDiffers && emptyDiffers:
		change.Caveat = "still differs on nil and empty keys"
	case nilDiffers:
		change.Caveat = "still differs on nil keys"
	case emptyDiffers:
		change.Caveat = "still differs on empty keys"
	}
	return change
}

func writeAgreements(p *page, agreements []Agreement) {
	for i, agreement := range agreements {
		lead := "To make them agree"
		if i > 0 {
			lead = "Or"
		}
		p.heading("%s, follow %s (%s)", lead, agreement.Follow, agreement.Hash)
		var unable []string
		for _, change := range agreement.Changes {
			switch {
			case change.Caveat == noSetting:
				unable = append(unable, change.Client)
			case change.Setting != "" && change.Caveat != "":
				p.row(change.Client, change.Setting+"  ("+change.Caveat+")")
			default:
				p.row(change.Client, cmp.Or(change.Setting, change.Caveat))
			}
		}
		if unable != nil {
			p.line("  %s: %s", strings.Join(unable, ", "), noSetting)
		}
	}
	if len(agreements) > 0 {
		p.line("\nA client's keys move when its setting changes, so follow the one that wrote the records you have.")
	}
}

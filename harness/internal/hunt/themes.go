package hunt

import "slices"

// theme is what one round is about. Rounds take themes in turn, because one kind of fault can keep
// another from mattering: while the brokers are down, no request is sent that a fault could strike.
type theme struct {
	// most is how many faults of each family the round has at most. The cheaper, the more.
	most [families]int
	// handsOver makes each fault on brokers last until the cluster has acted on it, and pass to the brokers that it spared.
	handsOver bool
}

var (
	requestsAlone    = theme{most: [families]int{onClientRequests: 24}}
	clientsFail      = theme{most: [families]int{onClients: 4, onClientRequests: 12}}
	brokersFalter    = theme{most: [families]int{onLiveBrokers: 4, onPeerRequests: 8, onTopics: 3, onClientRequests: 8}}
	brokersTakeTurns = theme{most: [families]int{onLiveBrokers: 3}, handsOver: true}
	brokersRestart   = theme{most: [families]int{onBrokerProcesses: 3, onClientRequests: 8}}
	everything       = theme{most: [families]int{onClientRequests: 12, onClients: 2, onPeerRequests: 4, onTopics: 2, onLiveBrokers: 3, onBrokerProcesses: 1}}

	// The themes whose rounds end soonest come first, and most often.
	themes = []theme{requestsAlone, brokersTakeTurns, requestsAlone, clientsFail, brokersFalter, requestsAlone, brokersTakeTurns, brokersRestart, requestsAlone, everything}
)

// theme is that of the n-th round, from 1, among those for which the mix has a fault. An empty mix has none.
func (m mix) theme(n int) theme {
	possible := slices.DeleteFunc(slices.Clone(themes), func(t theme) bool {
		return !slices.ContainsFunc(m, t.takes)
	})
	if len(possible) == 0 {
		return theme{}
	}
	return possible[(n-1)%len(possible)]
}

// takes leaves slow links out of a hand-over: the cluster does not act on them.
func (t theme) takes(o option) bool {
	return t.most[o.family] > 0 && (!t.handsOver || !slices.Contains(o.kind.Required, "by"))
}

package protocol

import (
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var negotiation = []protocolCheck{{
	name: "api-versions", writes: nothing,
	claim:  "ApiVersions lists the requests that every client needs, in each version of its own.",
	method: "Send each version of ApiVersions that the target lists.",
	play: func(s *script) {
		for _, version := range s.spokenVersions(kmsg.ApiVersions) {
			s.use(kmsg.ApiVersions, version)
			listed := accepted[*kmsg.ApiVersionsResponse](s, &route{}, apiVersionsRequest()).ApiKeys
			usable := slices.DeleteFunc(slices.Clone(listed), func(api kmsg.ApiVersionsResponseApiKey) bool {
				return api.MinVersion < 0 || api.MinVersion > api.MaxVersion
			})
			missing := slices.DeleteFunc([]string{"Metadata", "Produce", "Fetch", "ListOffsets"}, func(name string) bool {
				return slices.ContainsFunc(usable, func(api kmsg.ApiVersionsResponseApiKey) bool { return kmsg.NameForKey(api.ApiKey) == name })
			})
			s.must(fmt.Sprint("requests missing in v", version), missing, []string{})
			if version == 0 {
				s.usually("requests listed with no version", len(listed)-len(usable), 0)
			}
		}
	},
}, {
	name: "api-versions-too-new", writes: nothing,
	claim:  "A client that is newer than the broker is told so in version 0, and can go on.",
	method: "Send ApiVersions one version above the target's newest, and then version 0 on the same connection.",
	play: func(s *script) {
		s.use(kmsg.ApiVersions, slices.Max(s.versions(kmsg.ApiVersions, 0, math.MaxInt8))+1)
		answer := ask[*kmsg.ApiVersionsResponse](s, &s.anyBroker, apiVersionsRequest())
		s.must("error", s.code, is(kerr.UnsupportedVersion))
		s.usually("says which versions it has", len(answer.ApiKeys) > 0, true)
		s.use(kmsg.ApiVersions, 0)
		s.must("error of the second try", s.tell(&s.anyBroker, apiVersionsRequest()), none)
	},
}, {
	name:   "answer-order",
	claim:  "Answers come in the order of their requests, even if the first must wait.",
	method: "On one connection, send a Fetch that waits for records, and at once a Metadata.",
	play: func(s *script) {
		p := s.partition()
		fetch, metadata := s.send(p.leader, p.fetchRequest(0)), s.send(p.leader, metadataRequest(p.topic))
		fetch()
		s.must("error of the first answer", s.code, none)
		metadata()
		s.must("error of the second answer", s.code, none)
	},
}}

func apiVersionsRequest() *kmsg.ApiVersionsRequest {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "kafkalab", "1"
	return request
}

package proxy

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Rewrite may change a request before the node gets it. What it returns, unless
// nil, may change the response. Both are called from many goroutines at once.
// A Produce must not be changed to or from acks=0, which has no response.
type Rewrite func(kmsg.Request) (amend func(kmsg.Response))

// Rewrite passes every later request of an API through a function, and so
// makes a sound cluster look like one with a defect.
func (p *Proxy) Rewrite(api kmsg.Key, rewrite Rewrite) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rewrites[api] = rewrite
}

// rewriteRequest returns a request as the node is to get it.
func (p *Proxy) rewriteRequest(x *exchange) (frame, error) {
	p.mu.Lock()
	rewrite := p.rewrites[x.api]
	p.mu.Unlock()
	if rewrite == nil {
		return x.frame, nil
	}
	known, err := x.emptyResponse()
	if err != nil {
		return nil, err
	}
	request := known.RequestKind()
	body := bodyOf(request, x.frame)
	if err := request.ReadFrom(body); err != nil {
		return nil, err
	}
	x.amend = rewrite(request)
	head := slices.Clone(x.frame[:len(x.frame)-len(body)])
	return sized(request.AppendTo(head)), nil
}

func (x *exchange) rewriteResponse(f frame) (frame, error) {
	if x.amend == nil {
		return f, nil
	}
	response, err := x.decodeResponse(f)
	if err != nil {
		return nil, err
	}
	x.amend(response)
	return x.encodeResponse(response), nil
}

package run

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/harness/internal/cluster"
	"kafkalab/harness/lab"
)

func TestSpeedIsNeverMeasuredThroughTheProxy(t *testing.T) {
	layout := func(needs lab.Needs, target cluster.Target) cluster.Layout {
		return Job{Experiment: &lab.Experiment{Needs: needs}}.layout(target)
	}
	quiet, cutting := lab.Needs{Quiet: true}, lab.Needs{Faults: []lab.Fault{lab.Cut}}
	direct := cluster.Target{CustomSettings: true, PeerProxy: true, Topologies: []cluster.Topology{cluster.Combined}}
	proxied := direct
	proxied.Proxied = true

	require.True(t, layout(cutting, direct).Proxied)
	require.False(t, layout(quiet, direct).Proxied)
	require.False(t, layout(quiet, proxied).Proxied)
	require.True(t, proxied.Boots(layout(quiet, proxied)), "the cluster that is up has the proxy in its path")
	require.False(t, direct.Boots(layout(quiet, direct)), "one that is up with --no-proxy will do")
	require.False(t, proxied.Boots(layout(lab.Needs{}, proxied)))
}

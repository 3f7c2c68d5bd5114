package judges

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"kafkalab/experiments/compaction"
	"kafkalab/experiments/delivery"
	"kafkalab/experiments/group"
	"kafkalab/experiments/operations"
	"kafkalab/experiments/order"
	"kafkalab/experiments/replication"
	"kafkalab/harness/check"
	"kafkalab/harness/history"
	"kafkalab/harness/lab"
)

// withClients is the catalogue, but for the checks of the protocol.
var withClients = slices.Concat(compaction.All, delivery.All, group.All, operations.All, order.All, replication.All)

func experiment(name string) *lab.Experiment {
	return withClients[slices.IndexFunc(withClients, func(e *lab.Experiment) bool { return e.Name == name })]
}

// ofLibrdkafka is a history of librdkafka 2.14, with its defects.
func ofLibrdkafka(t *testing.T, name string) attempt {
	return load(t, filepath.Join("testdata", "librdkafka", filepath.Base(name)))
}

func (a attempt) edited(edits ...spoiling) attempt {
	a.events = slices.Clone(a.events)
	for _, edit := range edits {
		edit.apply(&a)
	}
	return a
}

func TestALibrarysDefectIsAFindingAndItsFixPasses(t *testing.T) {
	inPlace := func(e *history.Event) { e.Offset = e.ID }
	cold := func(s selection) selection {
		return s.where("before a warm-up", func(e history.Event) bool { return e.Case != "warm" })
	}
	for _, defect := range []struct {
		experiment string
		kind       check.Anomaly
		findings   int
		fix        []spoiling
	}{
		{"delivery/first-batch", check.Lost, 2, []spoiling{
			changed(cold(sends), "in place", inPlace),
			changed(cold(finalRead), "with both records", func(e *history.Event) { e.ID, e.Count = 0, 2 }),
			at(cold(of(history.ReadEnd)), 2),
		}},
		{"delivery/auto-commit-loss", check.Lost, 1, []spoiling{
			at(committed.group("default"), 35),
			followed(processes.by("default-first"), "followed by the successor", func(e *history.Event) { e.Actor, e.ID, e.Offset = "default-second", 35, 35 }),
		}},
		{"delivery/delayed-commit", check.AbortedRead, 1, []spoiling{
			answered(faults.named("hold").in("current"), 90), removed(finalRead.in("current").id(1)),
		}},
		{"order/retry-reorders", check.KeyReordered, 1, []spoiling{
			changed(sends.in("one_in_flight"), "in place", inPlace),
			changed(finalRead.in("one_in_flight"), "in order", func(e *history.Event) { e.ID = e.Offset }),
		}},
	} {
		t.Run(defect.experiment, func(t *testing.T) {
			e, today := experiment(defect.experiment), ofLibrdkafka(t, defect.experiment)
			for _, a := range []attempt{today, today.edited(removed(of(history.Trait)))} {
				v := a.judge(e)
				require.Equal(t, check.Pass, v.Outcome, v.Reason)
				require.Len(t, v.Unplanned(), defect.findings)
				for _, found := range v.Unplanned() {
					require.Equal(t, check.Finding{Kind: defect.kind, Count: 1, Blame: check.BlameClient, Text: found.Text}, found)
				}
			}
			v := today.edited(defect.fix...).judge(e)
			require.Equal(t, check.Pass, v.Outcome, v.Reason)
			require.Empty(t, v.Unplanned())
		})
	}
}

func TestALossThatTheBrokerAcknowledgedIsNotBlamedOnTheLibrary(t *testing.T) {
	const name = "delivery/first-batch"
	v := ofLibrdkafka(t, name).edited(at(sends.in("proxy_error").id(0), 0)).judge(experiment(name))
	require.Equal(t, check.BlameUnknown, v.Findings[0].Blame)
}

func TestADeclaredTraitIsHeldAgainstTheHistory(t *testing.T) {
	const name = "delivery/delayed-commit"
	declared := followed(of(history.Trait), "followed by version 2", func(e *history.Event) { e.Name = "transactions-v2" })
	require.Equal(t, check.Fail, ofLibrdkafka(t, name).edited(declared).judge(experiment(name)).Outcome)
}

func TestALoneSlowConsumerNeedNotBeEvictedWhateverItsLibrary(t *testing.T) {
	const name = "group/slow-handler"
	renamed := changed(of(history.Settings).named("franz-go"), "of librdkafka", func(e *history.Event) { e.Name = "librdkafka" })
	v := load(t, filepath.Join("testdata", name)).edited(renamed).judge(experiment(name))
	require.Equal(t, check.Pass, v.Outcome, v.Reason)
}

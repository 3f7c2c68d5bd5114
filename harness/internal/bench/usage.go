package bench

import (
	"runtime"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"kafkalab/harness/internal/kafka/traffic"
	"kafkalab/harness/load"
)

// usage is the processor time used up to a moment.
type usage struct {
	at time.Duration
	// lab is the seconds of this process, and of its clients that have their own. busy and total are the machine's, and zero where it does not tell.
	lab, busy, total float64
}

func (f *fleet) usageAt(now time.Duration) usage {
	u := usage{at: now, lab: load.CPU(f.t).Seconds()}
	for _, client := range slices.Concat(f.writers.clients, f.readers.clients) {
		if separate, is := client.(traffic.Separate); is {
			used, err := separate.CPU()
			f.t.Must(err)
			u.lab += used.Seconds()
		}
	}
	if times, err := cpu.Times(false); err == nil && len(times) > 0 {
		t := times[0]
		u.busy = t.User + t.Nice + t.System + t.Irq + t.Softirq + t.Steal
		u.total = u.busy + t.Idle + t.Iowait
	}
	return u
}

// since is the lab's seconds, and its and everything's shares of the cores.
func (u usage) since(before usage) (seconds, labShare, machineShare float64) {
	seconds = u.lab - before.lab
	return seconds, ratio(seconds, (u.at-before.at).Seconds()*float64(runtime.GOMAXPROCS(0))), ratio(u.busy-before.busy, u.total-before.total)
}

package load

import (
	"syscall"
	"time"

	"kafkalab/harness/lab"
)

// CPU is the processor time that the lab's own process has used so
// far. Other experiments share that process, so this needs lab.Needs.Quiet.
func CPU(t *lab.T) time.Duration {
	var usage syscall.Rusage
	t.Must(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// CPU is that of the process that the producer runs in, which may be the lab's own.
func (p *Producer) CPU(t *lab.T) time.Duration {
	if p.process == nil {
		return CPU(t)
	}
	used, err := p.process.CPU()
	t.Must(err)
	return used
}

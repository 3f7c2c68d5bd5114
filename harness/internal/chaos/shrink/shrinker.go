package shrink

import (
	"slices"
	"time"

	"kafkalab/harness/internal/chaos/scenario"
	"kafkalab/harness/internal/faults"
)

// shrinker looks for a smaller schedule with the same kind of finding. A round is not deterministic, so one that passes proves little.
type shrinker struct {
	// try plays a schedule, and tells if the finding recurred. It is false for good once the time is up.
	try func(*scenario.Scenario) bool
	// suspects has the faults that struck when the finding last recurred, the likeliest cause first.
	suspects func() []faults.Fault
	smallest *scenario.Scenario
}

// run calls improved after each step forward.
func (s *shrinker) run(improved func()) {
	adopt := func(list []faults.Fault, recurs func(*scenario.Scenario) bool) bool {
		candidate := WithFaults(s.smallest, list)
		if !recurs(candidate) {
			return false
		}
		s.smallest = candidate
		improved()
		return true
	}

	if len(s.smallest.Faults) == 0 || adopt(nil, s.try) {
		return
	}
	// The few likeliest causes are often enough. Then take out ever smaller parts of what is left, the unlikeliest first.
	ranked := Repeated(s.suspects())
	for n := 1; n < len(ranked); n *= 3 {
		if adopt(ranked[:n], s.recursOnceInTwo) {
			break
		}
	}
	ranked = Repeated(s.suspects())
	for part := len(ranked) / 2; part > 0; part /= 2 {
		recurs := s.recursOnceInTwo
		if part > 1 {
			recurs = s.try
		}
		for end := len(ranked); end > 0 && len(ranked) > part; end -= part {
			if rest := slices.Concat(ranked[:max(end-part, 0)], ranked[end:]); adopt(rest, recurs) {
				ranked = rest
			}
		}
	}
	// A shorter fault must not make the finding rare.
	for i := 0; i < len(s.smallest.Faults); {
		list := slices.Clone(s.smallest.Faults)
		if !halve(&list[i]) || !adopt(list, s.recursTwice) {
			i++
		}
	}
}

func (s *shrinker) recursOnceInTwo(round *scenario.Scenario) bool {
	if s.try(round) {
		return true
	}
	return s.try(round)
}

func (s *shrinker) recursTwice(round *scenario.Scenario) bool {
	if !s.try(round) {
		return false
	}
	return s.try(round)
}

// halve is false for a fault that is as short as is worth a try.
func halve(f *faults.Fault) bool {
	const shortest = 400 * time.Millisecond
	for _, length := range []*time.Duration{&f.For, &f.By} {
		if *length > shortest {
			*length = (*length / 2).Round(scenario.Step)
			return true
		}
	}
	return false
}

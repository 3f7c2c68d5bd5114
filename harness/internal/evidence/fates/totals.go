package fates

import (
	"fmt"
	"math"
	"strconv"

	"kafkalab/harness/history"
)

// Bounds is what a key's total may be. They differ by the sends that may or may not have been written.
type Bounds struct{ Least, Most float64 }

// Compare is negative for a total that falls short, and positive for one that is too high. It allows for the order in which fractions are added.
func (b Bounds) Compare(total float64) int {
	slack := 1e-9 * max(math.Abs(b.Least), math.Abs(b.Most), 1)
	switch {
	case total > b.Most+slack:
		return 1
	case total >= b.Least-slack:
		return 0
	default:
		return -1
	}
}

// Settings is the bounds as a history.Total has them.
func (b Bounds) Settings() map[string]string {
	return map[string]string{"least": fmt.Sprint(b.Least), "most": fmt.Sprint(b.Most)}
}

// Number spells a total without the noise of adding fractions.
func Number(n float64) string { return strconv.FormatFloat(math.Round(n*1e6)/1e6, 'f', -1, 64) }

func (y *Tally) addTotal(e history.Event) {
	var b Bounds
	b.Least, _ = strconv.ParseFloat(e.Settings["least"], 64)
	b.Most, _ = strconv.ParseFloat(e.Settings["most"], 64)
	y.Keys++
	side := b.Compare(e.Value)
	if side == 0 || e.Key == nil {
		return
	}
	if y.Counts[WrongTotals]++; side < 0 {
		y.Short++
	}
	if y.Examples[WrongTotals] != nil {
		return
	}
	holds, gives := "ends at "+Number(e.Value), Number(b.Least)
	if e.Count == 0 {
		holds = "has no output"
	}
	if b.Most != b.Least {
		gives += " to " + Number(b.Most)
	}
	y.Examples[WrongTotals] = []string{fmt.Sprintf("the key %q %s, and its input gives %s", *e.Key, holds, gives)}
}

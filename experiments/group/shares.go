package group

import "slices"

// largestShare is what the busiest consumer has, when partitions are shared out evenly.
func largestShare(partitions, consumers int) int {
	return (partitions + consumers - 1) / max(consumers, 1)
}

// evenShares is how many partitions each consumer that has any should get, in order.
func evenShares(partitions, consumers int) []int {
	var shares []int
	for i := range min(partitions, consumers) {
		shares = append(shares, (partitions+i)/min(partitions, consumers))
	}
	return shares
}

// shares is how many partitions each consumer that has any does get, in order.
func shares(owned map[string][]int32) []int {
	var shares []int
	for _, partitions := range owned {
		shares = append(shares, len(partitions))
	}
	slices.Sort(shares)
	return shares
}

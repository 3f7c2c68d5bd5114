package chart

import (
	"cmp"
	"slices"
)

// MostPoints bounds a series. It is about one for every two pixels.
const MostPoints = 300

// Peaks sorts points by x. If there are too many, it keeps the highest of each
// stretch of x, so that a stall never drops out of the picture.
func Peaks(points []Point) []Point {
	var kept []Point
	for _, stretch := range stretches(points, MostPoints) {
		kept = append(kept, slices.MaxFunc(stretch, byY))
	}
	return kept
}

// Levels is Peaks for Steps. It also keeps the last point of each stretch, or a
// peak would seem to last through the quiet that follows it.
func Levels(points []Point) []Point {
	var kept []Point
	for _, stretch := range stretches(points, MostPoints/2) {
		kept = append(kept, slices.MaxFunc(stretch, byY), stretch[len(stretch)-1])
	}
	return slices.CompactFunc(kept, slices.Equal)
}

func byY(a, b Point) int { return cmp.Compare(a[1], b[1]) }

// stretches sorts points by x, and cuts them into at most n stretches of one width.
func stretches(points []Point, n int) [][]Point {
	slices.SortStableFunc(points, func(a, b Point) int { return cmp.Compare(a[0], b[0]) })
	if len(points) <= n {
		return slices.Collect(slices.Chunk(points, 1))
	}
	first, width := points[0][0], cmp.Or(points[len(points)-1][0]-points[0][0], 1)
	stretch := func(i int) int { return int((points[i][0] - first) / width * Number(n-1)) }
	var cut [][]Point
	for start, i := 0, 1; i <= len(points); i++ {
		if i == len(points) || stretch(i) != stretch(start) {
			cut, start = append(cut, points[start:i]), i
		}
	}
	return cut
}

// Join merges the spans of a row that touch. If too many remain, it also
// closes the narrowest gaps.
func Join(spans []Point) []Point {
	slices.SortFunc(spans, func(a, b Point) int { return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(a[0], b[0])) })
	spans = closeGaps(spans, 0)
	var gaps []Number
	for i := 1; i < len(spans); i++ {
		if spans[i][1] == spans[i-1][1] {
			gaps = append(gaps, spans[i][0]-spans[i-1][2])
		}
	}
	if excess := min(len(spans)-MostPoints, len(gaps)); excess > 0 {
		slices.Sort(gaps)
		return closeGaps(spans, gaps[excess-1])
	}
	return spans
}

func closeGaps(sorted []Point, widest Number) []Point {
	var joined []Point
	for _, span := range sorted {
		if n := len(joined); n > 0 && joined[n-1][1] == span[1] && span[0]-joined[n-1][2] <= widest {
			joined[n-1][2] = max(joined[n-1][2], span[2])
		} else {
			joined = append(joined, slices.Clone(span))
		}
	}
	return joined
}

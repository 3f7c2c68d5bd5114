package traffic

import "math/bits"

const (
	pageWords = 1024
	pageBits  = 64 * pageWords
)

// numbers is a set of record numbers. It keeps bits only for the pages that are
// partly full, which in a healthy run are those at the head of the stream.
type numbers struct {
	pages []*page
	size  int64
}

type page struct {
	words [pageWords]uint64
	size  int
}

// fullPage stands for every page that is full.
var fullPage = func() *page {
	full := &page{size: pageBits}
	for i := range full.words {
		full.words[i] = ^uint64(0)
	}
	return full
}()

// add puts in count numbers from first on, and returns how many of them are new.
func (n *numbers) add(first int64, count int) (added int) {
	for count > 0 {
		index, bit := int(first/pageBits), int(first%64)
		width := min(count, 64-bit)
		for len(n.pages) <= index {
			n.pages = append(n.pages, nil)
		}
		if n.pages[index] == nil {
			n.pages[index] = new(page)
		}
		if p := n.pages[index]; p != fullPage {
			word, mask := &p.words[first%pageBits/64], ^uint64(0)>>(64-width)<<bit
			fresh := bits.OnesCount64(mask &^ *word)
			*word, p.size, added = *word|mask, p.size+fresh, added+fresh
			if p.size == pageBits {
				n.pages[index] = fullPage
			}
		}
		first, count = first+int64(width), count-width
	}
	n.size += int64(added)
	return added
}

// without is how many of the numbers another set lacks.
func (n *numbers) without(other *numbers) (count int64) {
	for i, p := range n.pages {
		switch {
		case p == nil:
		case i >= len(other.pages) || other.pages[i] == nil:
			count += int64(p.size)
		default:
			for w, word := range &p.words {
				count += int64(bits.OnesCount64(word &^ other.pages[i].words[w]))
			}
		}
	}
	return count
}

// Range is consecutive record numbers of one producer.
type Range struct{ First, Count int64 }

// ranges lists the numbers in order. It gives up, and is false, beyond most ranges.
func (n *numbers) ranges(most int) (list []Range, ok bool) {
	add := func(first, count int64) {
		if last := len(list) - 1; last >= 0 && list[last].First+list[last].Count == first {
			list[last].Count += count
		} else {
			list = append(list, Range{first, count})
		}
	}
	for i, p := range n.pages {
		switch first := int64(i) * pageBits; p {
		case nil:
		case fullPage:
			add(first, pageBits)
		default:
			for w, word := range &p.words {
				for ; word != 0; word &= word - 1 {
					add(first+int64(64*w+bits.TrailingZeros64(word)), 1)
				}
			}
		}
		if len(list) > most {
			return nil, false
		}
	}
	return list, true
}

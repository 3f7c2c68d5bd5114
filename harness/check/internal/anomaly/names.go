package anomaly

// names numbers strings from one, and keeps a value for each. Zero is none,
// and has a value too, so that callers need not test for it.
type names[V any] struct {
	numbers map[string]uint32
	texts   []string
	values  []V
}

func newNames[V any]() names[V] {
	return names[V]{numbers: map[string]uint32{}, texts: []string{""}, values: make([]V, 1)}
}

func (n *names[V]) number(text string) uint32 {
	number, known := n.numbers[text]
	if !known {
		number = uint32(len(n.texts))
		n.numbers[text] = number
		n.texts, n.values = append(n.texts, text), append(n.values, *new(V))
	}
	return number
}

// of is the value for a text. The pointer lasts until the next new text.
func (n *names[V]) of(text string) *V {
	number := n.number(text)
	return &n.values[number]
}

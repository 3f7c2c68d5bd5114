package partition

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// shownBytes is how much of a key a summary holds.
const shownBytes = 200

func abridge(text []byte) string {
	if len(text) <= shownBytes {
		return string(text)
	}
	end := shownBytes
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return string(text[:end]) + "..."
}

// showKey fits a key into a table. Quotes and escapes bring out whatever could not be seen.
func showKey(key string) string {
	const most = 48
	if runes := []rune(key); len(runes) > most {
		key = string(runes[:most]) + "..."
	}
	if quoted := strconv.Quote(key); key == "" || key[0] == '(' || strings.TrimSpace(key) != key || quoted[1:len(quoted)-1] != key {
		return quoted
	}
	return key
}

func showPartition(partition *int) string {
	if partition == nil {
		return "any"
	}
	return strconv.Itoa(*partition)
}

func number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func counted[N int | int64](n N, noun string) string { return english.Plural(int(n), noun, "") }

// percent never rounds to none or to all.
func percent(part, whole int64) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case part > 0 && share < 0.1:
		return "<0.1%"
	case part < whole && share > 99.9:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", share)
}

func share(part, whole int64) string { return number(part) + " (" + percent(part, whole) + ")" }

func bar(n, most int64) string {
	const width = 12
	most = max(most, 1)
	eighths := int((n*width*8 + most - 1) / most) // Rounded up, so that only zero has no bar.
	parts := []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}
	drawn := strings.Repeat("█", eighths/8) + parts[eighths%8]
	return drawn + strings.Repeat(" ", width-utf8.RuneCountInString(drawn))
}

// listOf joins the first few items, and counts the rest.
func listOf[T any](items []T, most int) string {
	var words []string
	for _, item := range items[:min(most, len(items))] {
		words = append(words, fmt.Sprint(item))
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %s more", strings.Join(words, ", "), number(len(items)-most))
	}
	return strings.Join(words, ", ")
}

package scenario

import (
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/input"
	"kafkalab/harness/internal/base/yamlfile"
)

// The placeholders of a template.
const (
	idMark   = "{id}"
	uuidMark = "{uuid}"
	// turnMark is the number of the record's key.
	turnMark = "{n}"
	// uuidPrefix leaves twelve digits for the id, in a well-formed UUID of version 4.
	uuidPrefix = "00000000-0000-4000-8000-"
)

var (
	anyMark     = regexp.MustCompile(`\{\w+\}`)
	runTogether = regexp.MustCompile(`\{(id|n|uuid)\}\d*\{(id|n|uuid)\}`)
)

func hasID(template string) bool {
	return strings.Contains(template, idMark) || strings.Contains(template, uuidMark)
}

func checkMarks(template string) error {
	for _, mark := range anyMark.FindAllString(template, -1) {
		if mark != idMark && mark != uuidMark && mark != turnMark {
			return bad("unknown placeholder %s; use %s, %s or %s", mark, idMark, uuidMark, turnMark)
		}
	}
	return nil
}

// readTemplate takes text as it is, and turns a mapping or a list into JSON.
func readTemplate(n *yaml.Node) (string, error) {
	template := strings.TrimSpace(n.Value)
	if n.Kind != yaml.ScalarNode {
		var text strings.Builder
		writeJSON(&text, n)
		template = text.String()
	}
	return template, cmp.Or(checkMarks(template), checkTemplate(template))
}

func checkTemplate(template string) error {
	looksLikeJSON := strings.HasPrefix(template, `{`) && strings.Contains(template, `":`)
	switch {
	case len(template) > largestValue:
		return bad("it is over the limit of %d bytes", largestValue)
	case !hasID(template):
		return bad(`it has no %s or %s, so records could not be told apart; write such as {"order": "%[1]s"}`, idMark, uuidMark)
	case runTogether.MatchString(template):
		return bad("a placeholder runs into another, so the id could not be read back; put a dash between them")
	case looksLikeJSON && !json.Valid(fill(template, 1, 1)):
		return bad("it is not valid JSON once filled in: %.200s", fill(template, 1, 1))
	}
	return nil
}

// readHex takes bytes as pairs of digits, between placeholders. Spaces and colons mean nothing.
func readHex(n *yaml.Node) (template string, _ error) {
	marks := append(anyMark.FindAllString(n.Value, -1), "")
	for i, digits := range anyMark.Split(n.Value, -1) {
		part, err := hex.DecodeString(strings.Join(strings.Fields(strings.ReplaceAll(digits, ":", " ")), ""))
		if err != nil {
			return "", bad(`cannot use %.40q; give two digits for each byte, such as "00 ff 07 {id} 0a"`, digits)
		}
		template += string(part) + marks[i]
	}
	return template, cmp.Or(checkMarks(n.Value), checkTemplate(template))
}

const largestSamples = 64 << 20

// readSamples takes a file with a value on each line, or a folder with one in each file.
// Braces that are no placeholder stay as they are: the records are the user's own.
func readSamples(path string) ([]string, error) {
	samples, err := input.Samples(path, largestSamples)
	if err != nil {
		return nil, bad("cannot read %s: %v", path, err)
	}
	templates := make([]string, len(samples))
	for i, sample := range samples {
		if err := checkTemplate(sample.Value); err != nil {
			return nil, bad("%s: %v", sample.Place, err)
		}
		templates[i] = sample.Value
	}
	return templates, nil
}

func fill(template string, id, turn int64) []byte {
	filled := strings.ReplaceAll(strings.ReplaceAll(template, idMark, strconv.FormatInt(id, 10)), turnMark, strconv.FormatInt(turn, 10))
	if strings.Contains(filled, uuidMark) {
		filled = strings.ReplaceAll(filled, uuidMark, fmt.Sprintf("%s%012d", uuidPrefix, id))
	}
	return []byte(filled)
}

func writeJSON(out *strings.Builder, n *yaml.Node) {
	switch n = yamlfile.Resolve(n); {
	case n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[1].Tag == "!!null" && n.Content[1].Value == "" && n.Style == yaml.FlowStyle:
		out.WriteString("{" + n.Content[0].Value + "}") // YAML takes a bare {id} for a mapping.
	case n.Kind == yaml.MappingNode:
		out.WriteByte('{')
		for i, pair := range slices.Collect(slices.Chunk(n.Content, 2)) {
			out.WriteString(strings.Repeat(",", min(i, 1)) + quote(pair[0].Value) + ":")
			writeJSON(out, pair[1])
		}
		out.WriteByte('}')
	case n.Kind == yaml.SequenceNode:
		out.WriteByte('[')
		for i, item := range n.Content {
			out.WriteString(strings.Repeat(",", min(i, 1)))
			writeJSON(out, item)
		}
		out.WriteByte(']')
	case n.Tag == "!!null":
		out.WriteString("null")
	case n.Tag == "!!bool":
		out.WriteString(strings.ToLower(n.Value))
	case n.Tag != "!!str" && json.Valid([]byte(n.Value)):
		out.WriteString(n.Value)
	default:
		out.WriteString(quote(n.Value))
	}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // Text always encodes.
	return string(quoted)
}

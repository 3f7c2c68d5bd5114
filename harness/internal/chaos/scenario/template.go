package scenario

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"kafkalab/harness/internal/base/yamlfile"
)

// The placeholders of a template.
const (
	idMark   = "{id}"
	uuidMark = "{uuid}"
	// turnMark is the number of the record's key.
	turnMark = "{n}"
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
	looksLikeJSON := strings.HasPrefix(template, `{`) && strings.Contains(template, `":`)
	switch {
	case len(template) > largestValue:
		return "", bad("it is over the limit of %d bytes", largestValue)
	case checkMarks(template) != nil:
		return "", checkMarks(template)
	case !hasID(template):
		return "", bad(`it has no %s or %s, so records could not be told apart; write such as {"order": "%[1]s"}`, idMark, uuidMark)
	case runTogether.MatchString(template):
		return "", bad("a placeholder runs into another, so the id could not be read back; put a dash between them")
	case looksLikeJSON && !json.Valid(fill(template, 1, 1)):
		return "", bad("it is not valid JSON once filled in: %.200s", fill(template, 1, 1))
	}
	return template, nil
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

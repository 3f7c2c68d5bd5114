package properties

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// login is one JAAS entry: a module's class, a flag, and options.
type login struct {
	module  string
	options map[string]string
}

const jaasGap = `(?:\s|/\*(?s:.*?)\*/|(?://|#).*)*`

var (
	jaasSpace  = regexp.MustCompile(`^` + jaasGap)
	jaasHead   = regexp.MustCompile(`^([\w.$]+)\s+(?i:required|requisite|sufficient|optional)\b`)
	jaasPair   = regexp.MustCompile(`^([\w.$-]+)\s*=\s*(?:"((?:[^"\\]|\\(?s:.))*)"|'((?:[^'\\]|\\(?s:.))*)'|([^\s"';][^\s;]*))`)
	jaasEscape = regexp.MustCompile(`\\([0-3][0-7]{2}|[0-7]{1,2}|(?s:.))`)
)

// parseJAAS reads the value of sasl.jaas.config. Its errors quote none of it.
func parseJAAS(text string) (login, error) {
	advance := func(n int) {
		text = text[n:]
		text = text[len(jaasSpace.FindString(text)):]
	}
	advance(0)
	head := jaasHead.FindStringSubmatch(text)
	if head == nil {
		return login{}, errors.New(`does not start with a login module and the word "required"`)
	}
	entry := login{module: head[1], options: map[string]string{}}
	for advance(len(head[0])); !strings.HasPrefix(text, ";"); {
		if text == "" {
			return login{}, errors.New("does not end with a semicolon")
		}
		pair := jaasPair.FindStringSubmatch(text)
		if pair == nil {
			return login{}, errors.New(`has an option that is not name="value", or a quote that is not closed`)
		}
		entry.options[pair[1]] = jaasEscape.ReplaceAllStringFunc(pair[2]+pair[3], unescape) + pair[4]
		advance(len(pair[0]))
	}
	advance(1)
	if text != "" {
		return login{}, errors.New("goes on after its semicolon; it takes one login module, and a value with a semicolon needs quotes")
	}
	return entry, nil
}

// unescape follows Java's StreamTokenizer, which drops the backslash of an unknown escape.
func unescape(escape string) string {
	sign := escape[1:]
	if code, err := strconv.ParseUint(sign, 8, 8); err == nil {
		return string(rune(code))
	}
	if i := strings.Index("abfnrtv", sign); i >= 0 {
		return "\a\b\f\n\r\t\v"[i : i+1]
	}
	return sign
}

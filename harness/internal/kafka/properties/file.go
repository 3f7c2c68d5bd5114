package properties

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"kafkalab/harness/internal/base/input"
)

// maxBytes limits the file of settings, and each file that it names. A bundle
// of every public authority's certificate is about a twentieth of it.
const maxBytes = 4 << 20

// decode reads UTF-8, or whatever a byte order mark says. The properties
// library would end a continued line at the second half of a CRLF.
func decode(content []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content) // Replaces what it cannot read.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
}

// Settings that only one dialect has, and so give it away.
var (
	javaOnly       = regexp.MustCompile(`(?im)^\s*([\w.-]+\.)?(sasl\.jaas\.config|sasl\.login\.|ssl\.truststore\.|ssl\.keystore\.(type|key|certificate))`)
	librdkafkaOnly = regexp.MustCompile(`(?im)^\s*(metadata\.broker\.list|sasl\.(mechanisms|username|password)|sasl\.oauthbearer\.(method|client\.id|client\.secret|extensions)|(ssl|https)\.ca\.|ssl\.certificate\.|ssl\.key\.(location|pem)|enable\.ssl\.)`)
)

// ReadFile reads a file in either dialect, or YAML. The dialects differ over backslashes: Java's are
// escapes, and kcat's are literal. Its errors name the taker, the flag or command that was given the file.
func ReadFile(path, taker string) (map[string]string, error) {
	if ending := strings.ToLower(filepath.Ext(path)); ending == ".yaml" || ending == ".yml" {
		return readYAML(path, taker)
	}
	content, err := input.ReadFile(path, maxBytes)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; %s takes a Java or librdkafka client's properties file", path, err, taker)
	}
	text := decode(content)
	if strings.ContainsRune(text, 0) || strings.HasPrefix(text, pemStart) {
		return nil, fmt.Errorf("%s is not a text file of settings; %s takes a client's properties file, which in turn names any certificates and key stores", path, taker)
	}
	var literal map[string]string
	if librdkafkaOnly.MatchString(text) {
		if literal = literalSettings(text); !javaOnly.MatchString(text) {
			return literal, nil
		}
	}
	// The newline lets a file end in a backslash, as Java does.
	parsed, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text + "\n"))
	if err != nil {
		// The library's message may quote the line.
		return nil, fmt.Errorf(`%s is not a valid properties file%s; write each setting as key=value, and double a backslash that is meant literally (\u starts an escape)`, path, lineOf(err))
	}
	values := parsed.Map()
	for name, value := range literal {
		if librdkafkaOnly.MatchString(name) && !strings.HasSuffix(value, `\`) {
			values[name] = value
		}
	}
	return values, nil
}

var lineNumber = regexp.MustCompile(`^properties: Line (\d+)`)

func lineOf(err error) string {
	if found := lineNumber.FindStringSubmatch(err.Error()); found != nil {
		return " near line " + found[1]
	}
	return ""
}

// literalSettings reads as kcat does: a setting a line, with no escapes.
func literalSettings(text string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		end := strings.IndexAny(line+"=", "=: \t")
		value := strings.TrimSpace(line[end:])
		if value != "" && (value[0] == '=' || value[0] == ':') {
			value = value[1:]
		}
		values[line[:end]] = value
	}
	return values
}

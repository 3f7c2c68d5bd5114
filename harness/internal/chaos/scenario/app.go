package scenario

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"kafkalab/harness/internal/chaos/serde"
)

// App is the user's program.
type App struct {
	Command []string
	Env     map[string]string
	// Dir is where it starts.
	Dir       string
	Instances int
	// Startup is how long it may take until a record comes through.
	Startup time.Duration
	// Settle is how long its output must stand still, with all input committed, before what is missing is lost.
	Settle time.Duration
	// A record must come out in one of the Outputs, or be among the ids that Query prints, unless one of the Drops describes it.
	Outputs []Output
	Query   []string
	Drops   []Drop
	// State and Check, unless nil, judge all that came out against all that went in.
	State *State
	Check []string
	// NewGroup means that its group starts with no commits.
	NewGroup bool
	// Registry is the address of its Schema Registry, or empty for one of the lab's.
	Registry string
	// Watch is nil unless the file says whether a proxy is to see its requests.
	Watch *bool
}

// Name is the program, and the files among its arguments. The other arguments may hold secrets.
func (a *App) Name() string {
	words := []string{filepath.Base(a.Command[0])}
	for _, argument := range a.Command[1:] {
		if a.isFile(argument) {
			words = append(words, argument)
		}
	}
	return strings.Join(words, " ")
}

func (a *App) forbidsWatch() bool { return a.Watch != nil && !*a.Watch }

func (a *App) isFile(argument string) bool {
	if !filepath.IsAbs(argument) {
		argument = filepath.Join(a.Dir, argument)
	}
	_, err := os.Stat(argument)
	return err == nil
}

// outputTopic is the placeholder of the topic that the lab makes for every app.
const outputTopic = "{output}"

// Output is a topic, and where a record's id is found there. Without Key, JSON or Header, that is the unchanged value.
type Output struct {
	// Topic may have placeholders.
	Topic string
	Key   bool
	// JSON is a path as gjson takes it.
	JSON, Header string
	// Schema, unless nil, decodes the values in place of the one that they name.
	Schema *serde.Schema
}

// State is the rule that each key's last output holds the count or the sum of its input. The paths are as gjson takes them.
type State struct {
	// Sum is the path of the input's amount, and empty for a count.
	Sum string
	// By is the path of the input's field that the output has as its key, and empty for the input's own key.
	By string
	// JSON is the path of the total in the output. Without one, the whole value is a Number.
	JSON   string
	Number Number
}

// Share is what a record adds, and to which key's total.
func (s *State) Share(r Record) (key string, amount float64, err error) {
	key, amount = string(r.Key), 1
	if by := gjson.GetBytes(r.Text, s.By); s.By != "" && by.Exists() {
		key = by.String()
	} else if s.By != "" || r.Key == nil {
		return "", 0, fmt.Errorf("it has no %s; name the field that the app groups by, with by", cmp.Or(s.By, "key"))
	}
	if s.Sum != "" {
		if amount, err = strconv.ParseFloat(gjson.GetBytes(r.Text, s.Sum).String(), 64); err != nil {
			return "", 0, fmt.Errorf("it has no number at %s; correct the path in of", s.Sum)
		}
	}
	return key, amount, nil
}

// Number is how a value holds one: as text, or as one of Kafka's own serializers writes it.
type Number string

// The forms of a number.
const (
	Text   Number = "text"
	Long   Number = "long"
	Int    Number = "int"
	Double Number = "double"
)

// Drop describes records that the app is meant to leave out. All of its conditions must hold.
type Drop struct {
	// Input, unless empty, is the name of one of the scenario's Inputs.
	Input string
	// JSON is the path of the field that the conditions are about, and empty for the whole value.
	JSON         string
	Equals       *string
	Below, Above *float64
	Matches      *regexp.Regexp
}

func (d Drop) describes(input string, value []byte) bool {
	field := gjson.Result{Type: gjson.String, Str: string(value)}
	if d.JSON != "" {
		field = gjson.GetBytes(value, d.JSON)
	}
	number, err := strconv.ParseFloat(field.String(), 64)
	isNumber := err == nil
	return (d.Input == "" || d.Input == input) && field.Exists() &&
		(d.Equals == nil || *d.Equals == field.String() || *d.Equals == field.Raw) &&
		(d.Below == nil || isNumber && number < *d.Below) && (d.Above == nil || isNumber && number > *d.Above) &&
		(d.Matches == nil || d.Matches.MatchString(field.String()))
}

// InstanceName is the name of the app's n-th instance, from 1.
func InstanceName(n int) string { return fmt.Sprint("app-", n) }

// Instances names those of the app, or a hunt's clients.
func (s *Scenario) Instances() (names []string) {
	for n := 1; s.App != nil && n <= s.App.Instances || s.Hunt != nil && n <= huntInstances; n++ {
		names = append(names, InstanceName(n))
	}
	return names
}

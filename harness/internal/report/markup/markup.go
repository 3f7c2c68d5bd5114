// Package markup gives every HTML and Markdown report one look, and keeps the
// text of brokers and users from becoming markup.
package markup

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // For the shell and its style sheet.
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"kafkalab/harness/check"
)

var (
	//go:embed shell.html
	shellSource string
	//go:embed page.css
	styleSheet string

	shell = template.Must(template.New("shell").Parse(shellSource))
)

// Page is one HTML file that needs no other. page.css lists the classes that a body can use.
type Page struct {
	// Kind is what the page is, such as "comparison". See Signature.
	Kind  string
	Title string
	// Body comes from Template, and is executed with Data.
	Body *template.Template
	Data any
	// Scripts are the only code that a browser will let the page run.
	Scripts []template.JS
}

// Template parses a page's body, and panics if it cannot. The body can call
// {{badge .Outcome}}, and {{badgeAs "fail" "slower"}} for another word in an outcome's look.
func Template(source string) *template.Template {
	return template.Must(template.New("body").Funcs(template.FuncMap{
		"badge":   func(outcome check.Outcome) template.HTML { return badge(outcome, string(outcome)) },
		"badgeAs": badge,
	}).Parse(source))
}

// Signature is how every page of a kind begins, so that a command can tell its
// own earlier output from a file that it must not replace.
func Signature(kind string) string {
	return fmt.Sprintf("<!doctype html>\n<html lang=\"en\" data-kafkalab=\"%s\">\n", template.HTMLEscapeString(kind))
}

// Write executes the body, and writes it inside the shell.
func (p Page) Write(out io.Writer) error {
	var body bytes.Buffer
	if err := p.Body.Execute(&body, p.Data); err != nil {
		return err
	}
	if _, err := io.WriteString(out, Signature(p.Kind)); err != nil {
		return err
	}
	return shell.Execute(out, map[string]any{
		"Title": withoutBidi(p.Title), "Body": template.HTML(withoutBidi(body.String())),
		"Policy": p.policy(), "Style": template.CSS(styleSheet), "Scripts": p.Scripts,
	})
}

// policy forbids every request, and every script but the page's own.
func (p Page) policy() string {
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src 'unsafe-inline'; script-src"
	for _, script := range p.Scripts {
		sum := sha256.Sum256([]byte(script))
		policy += fmt.Sprintf(" 'sha256-%s'", base64.StdEncoding.EncodeToString(sum[:]))
	}
	return policy
}

var symbols = map[check.Outcome]string{check.Pass: "✓", check.Fail: "✗", check.Error: "!", check.Inconclusive: "?", check.Skip: "–"}

// Symbol is an outcome's sign, so that colour is never the only one.
func Symbol(outcome check.Outcome) string { return symbols[outcome] }

func badge(look check.Outcome, word string) template.HTML {
	return template.HTML(fmt.Sprintf(`<span class="badge %s">%s %s</span>`,
		template.HTMLEscapeString(string(look)), Symbol(look), template.HTMLEscapeString(word)))
}

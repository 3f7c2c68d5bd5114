package markup

import (
	"html"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"kafkalab/harness/check"
)

func TestPageEscapesItsTitleAndData(t *testing.T) {
	var out strings.Builder
	data := struct {
		Outcome check.Outcome
		Word    string
	}{check.Pass, "<i>"}
	body := Template(`<p>{{.Word}}</p>{{badge .Outcome}}{{badgeAs "fail" .Word}}`)
	require.NoError(t, Page{Kind: "test", Title: "</title><i>", Body: body, Data: data}.Write(&out))
	require.True(t, strings.HasPrefix(out.String(), Signature("test")))
	require.Contains(t, out.String(), `<p>&lt;i&gt;</p><span class="badge pass">✓ pass</span><span class="badge fail">✗ &lt;i&gt;</span>`)
	require.NotContains(t, out.String(), "<i>")
}

// Every string of up to three pieces must come back from a real renderer as itself.
func TestMarkdownStaysText(t *testing.T) {
	pieces := []string{
		"", " ", "a", "1", "_", "__", "*", "`", `\`, "|", "~~", "#", "-", "--", "+", "=", ".", ")", "!", ">", "&amp;", "<b>", "[a](b)",
		"_a_", "1. ", "http://a.example", "www.a.example",
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM))
	render := func(source string) string {
		var out strings.Builder
		require.NoError(t, markdown.Convert([]byte(source), &out))
		return out.String()
	}
	for _, a := range pieces {
		for _, b := range pieces {
			for _, c := range pieces {
				text := strings.Join(strings.Fields(a+b+c), " ")
				if text == "" {
					continue
				}
				require.Equal(t, "<p>"+html.EscapeString(text)+"</p>\n", render(Markdown(a+b+c)))
				require.Contains(t, render(MarkdownTable([]string{"head"}, []string{a + b + c})), "<td>"+html.EscapeString(text)+"</td>")
			}
		}
	}
}

func TestMarkdownStaysReadable(t *testing.T) {
	require.Equal(t, "-1.5 ms for acks_1_p99 (franz-go)", Markdown("-1.5 ms for acks_1_p99 (franz-go)"))
	require.Equal(t, "two lines", Markdown("two\r\n\x1blines"))
}

func TestTextCannotReorderAPage(t *testing.T) {
	const reversed, shown = "a\u202eb\u2067c", "a\ufffdb\ufffdc"
	var out strings.Builder
	require.NoError(t, Page{Title: reversed, Body: Template(`<p title="{{.}}">{{.}}</p>`), Data: reversed}.Write(&out))
	require.Contains(t, out.String(), shown)
	require.False(t, strings.ContainsAny(out.String(), "\u202e\u2067"))
	require.Equal(t, shown, Markdown(reversed))
}

// FuzzMarkdown requires that a real renderer finds no markup in any text.
func FuzzMarkdown(f *testing.F) {
	for _, seed := range []string{"a_b_ *c* [d](e)", "1. <b>", "- www.a.example", "a@b.example"} {
		f.Add(seed)
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM))
	f.Fuzz(func(t *testing.T, text string) {
		var page strings.Builder
		require.NoError(t, markdown.Convert([]byte(Markdown(text)), &page))
		require.Regexp(t, `^(<p>[^<]*</p>\n)?$`, page.String())
	})
}

package keyfile

import (
	"bytes"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const nilKey = "<nil>"

func readAll(file io.Reader, options Options) (keys []string, warnings []Warning, err error) {
	if options.Encoding == "" {
		options.Encoding = Text
	}
	warnings, err = Read(context.Background(), file, options, func(key Key) error {
		if key.Bytes == nil {
			keys = append(keys, nilKey)
		} else {
			keys = append(keys, string(key.Bytes))
		}
		return nil
	})
	return keys, warnings, err
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(s string) string {
			encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(s, "\n", "\r\n"))
			require.NoError(t, err)
			return encoded
		}
	}
	savings := map[string]func(string) string{
		"clean":        func(s string) string { return s },
		"CRLF":         func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":           func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":          func(s string) string { return "\ufeff" + s },
		"blank lines":  func(s string) string { return "\n" + strings.ReplaceAll(s, "\n", "\n\n") },
		"no last end":  func(s string) string { return strings.TrimSuffix(s, "\n") },
		"UTF-16":       utf16(unicode.LittleEndian),
		"UTF-16 (big)": utf16(unicode.BigEndian),
	}
	for _, c := range []struct{ name, column, content string }{
		{"list", "", "a\nZoë\n1,5\n"},
		{"CSV", "user_id", "n,user_id\n1,a\n2,Zoë\n3,\"1,5\"\n"},
		{"semicolons", "user_id", "n;user_id\n1,0;a\n2;Zoë\n;\n3;1,5\n"},
		{"sep line", "user_id", "sep=;\nn;user_id;\n1;a;\n2;Zoë;\n3;1,5;\n"},
		{"TSV with JSON", "user_id", "value\tuser_id\n{\"x\":1}\ta\n\tZoë\n3\t1,5\n"},
		{"title", "user_id", "Users, by day\n\n\"N\",\"User ID\"\n1,a\n2,Zoë\n3,\"1,5\"\n"},
		{"title like the column", "user_id", "USER_ID,\nuser_id,n\na,1\nZoë,2\n\"1,5\",3\n"},
		{"two exports joined", "id", "n,id\n1,a\nn,id\n2,Zoë\n3,\"1,5\"\n"},
		{"exact case wins", "id", "ID,id\n1,a\n2,Zoë\n3,\"1,5\"\n"},
		{"one column", "id", "Export\nId\na\n\"Zoë\"\n1,5\n"},
		{"JSON Lines", "id", `{"id":"a"}` + "\n" + `{"x":{"id":1}, "ID": "Zo\u00eb" }` + "\n" + `{"id":"1,5"}` + "\n"},
		{"JSON path", "user.id", "# export\n" + `{"user":{"id":"a"}}` + "\n" + `{"user.id":"Zoë"}` + "\n" + `{"User":{"id":"1,5"}}` + "\n"},
	} {
		for saving, save := range savings {
			// A byte at a time, so that every line end is also seen cut in two.
			keys, _, err := readAll(iotest.OneByteReader(strings.NewReader(save(c.content))), Options{Column: c.column})
			require.NoError(t, err, "%s, %s", c.name, saving)
			require.Equal(t, []string{"a", "Zoë", "1,5"}, keys, "%s, %s", c.name, saving)
		}
	}
}

func TestCellsSurviveWhatEncodingCSVWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", " ", ",", ";", "\t", `"`, "\n", "\r\n", "\r"}
	cell := func() (text string) {
		for range random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for _, separator := range ",;\t" {
		if separator == '\t' { // A tab behind a line end in one cell is what stray quotes give, and is refused.
			pieces = slices.DeleteFunc(pieces, func(piece string) bool { return piece == "\t" })
		}
		var file bytes.Buffer
		writer := csv.NewWriter(&file)
		writer.Comma = separator
		rows, want := [][]string{{"before", "key", "after"}}, []string{}
		for i := range 2000 {
			want = append(want, cell())
			rows = append(rows, []string{"x" + cell(), want[i], cell()})
		}
		require.NoError(t, writer.WriteAll(rows))
		keys, _, err := readAll(&file, Options{Column: "key"})
		require.NoError(t, err)
		require.Equal(t, want, keys)
	}
}

func TestKeysAreKeptAsWrittenAndDoubtsAreRaised(t *testing.T) {
	for key, problem := range map[string]string{
		"a ": spaceAtEdge, "\u00a0a": spaceAtEdge, "  ": spaceAtEdge, "a\u200bb": invisible, "Zoe\u0308": decomposed,
		`"a"`: inQuotes, "1.23457E+15": roundedNumber, "null": spelledNull, "Key": looksLikeHeading,
		"customer_id": looksLikeHeading, "userId": looksLikeHeading, "1017.0": wholeFloat,
	} {
		keys, warnings, err := readAll(strings.NewReader("fine é+1\r\n\r\n"+key+"\r\n"+key), Options{})
		require.NoError(t, err)
		require.Equal(t, []string{"fine é+1", key, key}, keys)
		require.Equal(t, []Warning{{Problem: problem, Count: 2, First: "line 3", Example: excerpt([]byte(key))}}, warnings)
	}
	for content, problem := range map[string]string{
		"id\na;b": oneColumn, "id,n\n,1": emptyCell, "id,n\n(5 rows)": shortRow, "id,n\nTotal,9": looksLikeTotal, "\nTitle\nid\na": aboveHeader,
		"id\nid\na": likeTheHeader, "id\n--\nab": looksLikeRule,
	} {
		_, warnings, err := readAll(strings.NewReader(content), Options{Column: "id"})
		require.NoError(t, err)
		require.Len(t, warnings, 1)
		require.Equal(t, []string{problem, "line 2"}, []string{warnings[0].Problem, warnings[0].First})
	}
}

func TestNilEmptyAndEncodedKeys(t *testing.T) {
	for _, c := range []struct {
		options Options
		content string
		want    []string
	}{
		{Options{Column: "k"}, `{"k":null}` + "\n" + `{"k":""}` + "\n" + `{"k":9007199254740993}`, []string{nilKey, "", "9007199254740993"}},
		{Options{Column: "k"}, "k,n\n,1", []string{""}},
		{Options{Column: "k"}, "k\n\"\"\n\n", []string{""}},
		{Options{Column: "k", Null: new("")}, "k,n\n,1", []string{nilKey}},
		{Options{Null: new("NULL"), Encoding: Int32}, "NULL\n-2\n 010 ", []string{nilKey, "\xff\xff\xff\xfe", "\x00\x00\x00\x0a"}},
		{Options{Encoding: Int64}, "258", []string{"\x00\x00\x00\x00\x00\x00\x01\x02"}},
		{Options{Encoding: Hex}, "0x\n00fF\n \n\\x0a", []string{"", "\x00\xff", "\n"}},
		{Options{Encoding: Base64}, "+/8=\n-_8", []string{"\xfb\xff", "\xfb\xff"}},
	} {
		keys, _, err := readAll(strings.NewReader(c.content), c.options)
		require.NoError(t, err, c.content)
		require.Equal(t, c.want, keys, c.content)
	}
}

func TestSpellingRoundTrips(t *testing.T) {
	for encoding, text := range map[Encoding]string{Text: "Zoë", Hex: "00ff", Base64: "+/8=", Int32: "-7", Int64: "-9007199254740993"} {
		key, err := encoding.decode(nil, []byte(text))
		require.NoError(t, err)
		require.Equal(t, text, string(encoding.Spell(key)))
	}
	require.Equal(t, "0xff", string(Text.Spell([]byte{0xff})))
}

func TestErrorsNameTheCauseAndTheLine(t *testing.T) {
	id := Options{Column: "id"}
	for _, c := range []struct {
		options       Options
		content, want string
	}{
		{Options{}, "\n\n", "no keys"},
		{Options{}, "a\nZo\xeb\n", `line 2: "Zo\xeb" is not UTF-8`},
		{Options{}, "a\x00\n\x00", "line 1 holds a NUL byte"},
		{Options{}, "a\n" + strings.Repeat("x", keyLimit), "line 2: the key is 1 MiB or longer"},
		{Options{Encoding: Hex}, strings.Repeat("00", keyLimit), "line 1: the key is 1 MiB or longer"},
		{Options{Encoding: Hex}, "00\nabc", `line 2: "abc" is not pairs of hex digits`},
		{Options{Encoding: Int32}, "2147483648", "fits in 32 bits"},
		{id, "Title\na;b\n1;2", `no column "id" in the first 3 lines (line 2 is "a;b")`},
		{id, "Id,ID\n1,2", "line 1: more than one column"},
		{id, "n,id\n1,a\n2,5,b", "line 3 has 3 cells"},
		{id, "n,id\n1", `line 2: "1" ends before column`},
		{id, "n,id\n1,\"a\n2,b\n", "line 2: a cell opens a quote"},
		{id, "n,id\n1,\"a\"b", "line 2: a cell goes on"},
		{id, "kind,n\nname,1\nid,2\nmail,3", `"id" is on line 3, which looks like a row of the table that starts on line 1 with "kind,n"`},
		{id, "n,id\n" + strings.Repeat(",", mostCells), "line 2: the row has over 65,536 cells"},
		{id, `{"id":` + strings.Repeat("[", rowLimit-100), "line 1: " + `"{\"id\":[[[`},
		{id, "Title\n{\"id\":" + strings.Repeat("[", rowLimit-100), `no column "id"`},
		{Options{Column: "user.id"}, `{"user":{"id":1}}` + "\n" + `{"user":null}`, `line 2: "user" is "null", and so has no field "id"`},
		{id, `{"id":1}` + "\nnull", `line 2: "null" is not one JSON object`},
		{id, `[{"id":1}]`, "JSON array"},
		{id, "{\n\"id\": 1\n}", "line 1: \"{\" is not one JSON object"},
		{id, `{"id":1}{"id":2}`, "not one JSON object"},
		{id, `{"id":1}` + "\n" + `{"x":2}`, `line 2: there is no field "id"`},
		{id, `{"id":{"a":1}}`, "depend on the serializer"},
		{id, "{\"id\":\"Zo\xeb\\n\"}", "not UTF-8"},
	} {
		_, _, err := readAll(strings.NewReader(c.content), c.options)
		require.ErrorContains(t, err, c.want)
	}
}

// A line must read the same on its own, and after one that has settled the field.
func TestASettledFieldIsFoundAsBySearching(t *testing.T) {
	for column, first := range map[string]string{
		"id": `{"id":0}`, "user.id": `{"user":{"id":0}}`, "ZOË": `{"zoë":0}`, "a,b": `{"a,b":0}`, "-": `{"-":0}`, `a"b`: `{"a\"b":0}`,
	} {
		for _, line := range []string{
			`{"id":"a","ID":"b"}`, `{"ID":"b","id":"a"}`, `{"ID":"b"}`, `{"Id":1,"ID":2}`, `{"id":1,"id":2}`, `{"i\u0064":1}`, ` { "id" : null } `,
			`{"x":{"id":1},"id":"\n"}`, `{"x":"\"id\":1"}`, `{"id":1,}`, `{"id":1`, `{"id":1}}`, `{"id":1 "x":2}`, `{"id":1,"x":nul}`, `{"id":01}`, `{}`,
			`{"id":1,"user":{"x":2,"id":3}}`, `{"user":{"id":null}}`, `{"user":{}}`, `{"user":null}`, `{"user":[{"id":1}]}`, `{"user.id":4}`,
			`{"zoë":5}`, `{"Field":6,"a":7,"a,b":8,"-":9,"a\"b":10}`, `{"Field":6}`,
			`{"id":1,"x":[` + strings.Repeat("[],", mostBrackets) + `[]]}`,
		} {
			alone, _, aloneErr := readAll(strings.NewReader("\n"+line), Options{Column: column})
			after, _, afterErr := readAll(strings.NewReader(first+"\n"+line), Options{Column: column})
			require.Equal(t, append([]string{"0"}, alone...), after, "%s in %s", column, line)
			require.Equal(t, fmt.Sprint(aloneErr), fmt.Sprint(afterErr), "%s in %s", column, line)
		}
	}
}

func TestReadingAheadKeepsEveryKeyInOrder(t *testing.T) {
	var want []string
	for i := range 10 * batchKeys {
		want = append(want, strconv.Itoa(i))
	}
	want[batchKeys+1] = strings.Repeat("long", batchBytes)
	keys, _, err := readAll(strings.NewReader(strings.Join(want, "\n")), Options{})
	require.NoError(t, err)
	require.True(t, slices.Equal(want, keys))
}

func TestReadingEndsEarly(t *testing.T) {
	_, err := Read(t.Context(), strings.NewReader(strings.Repeat("a\n", 10*batchKeys)), Options{Encoding: Text}, func(Key) error { return io.ErrShortWrite })
	require.ErrorIs(t, err, io.ErrShortWrite)

	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Read(ctx, silent, Options{}, func(Key) error { return nil })
	require.ErrorIs(t, err, context.Canceled)
}

type endless struct{ read int }

func (e *endless) Read(p []byte) (int, error) {
	e.read += len(p)
	return copy(p, bytes.Repeat([]byte{'x'}, len(p))), nil
}

func TestTheLimit(t *testing.T) {
	keys, _, err := readAll(strings.NewReader(strings.Repeat("x", keyLimit-1)+"\r\n"), Options{})
	require.NoError(t, err)
	require.Len(t, keys[0], keyLimit-1)

	var line endless
	_, _, err = readAll(&line, Options{})
	require.ErrorContains(t, err, "line 1 is over 16 MiB")
	require.Less(t, line.read, rowLimit+keyLimit)
}

func TestAHeaderPastTheLimitIsNamedAsSuch(t *testing.T) {
	header := "key" + strings.Repeat(",a", mostCells-1)
	keys, _, err := readAll(strings.NewReader(header+"\nk\n"), Options{Column: "key"})
	require.NoError(t, err)
	require.Equal(t, []string{"k"}, keys)
	_, _, err = readAll(strings.NewReader(header+",a\nk\n"), Options{Column: "key"})
	require.ErrorIs(t, err, errManyCells)
}

func TestStrayQuotesInATSVDoNotSwallowRows(t *testing.T) {
	_, _, err := readAll(strings.NewReader("id\tnote\n1\t\"Big sale\n2\tplain\n3\ttv 55\"\n4\tx\n"), Options{Column: "id"})
	require.ErrorContains(t, err, "line 2: a cell opens a quote, and so takes in the lines up to 4")

	keys, _, err := readAll(strings.NewReader("id\tnote\n1\t\"two\nlines\"\n2\ttv 55\"\n3\t\"a\tb\"\n"), Options{Column: "id"})
	require.NoError(t, err)
	require.Equal(t, []string{"1", "2", "3"}, keys)
}

func TestAUUIDIsItsSixteenBytes(t *testing.T) {
	const id = "00010203-0405-0607-0809-0a0b0c0d0e0f"
	keys, _, err := readAll(strings.NewReader(id+"\n{"+strings.ToUpper(id)+"}\n"), Options{Encoding: UUID})
	require.NoError(t, err)
	require.Equal(t, slices.Repeat([]string{"\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f"}, 2), keys)
	require.Equal(t, id, string(UUID.Spell([]byte(keys[0]))))
}

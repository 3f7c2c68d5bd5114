package keyfile

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Encoding is how a key's bytes are written down.
type Encoding string

// The integers become big-endian bytes, as with Java's IntegerSerializer and LongSerializer.
const (
	Text   Encoding = "text"
	Hex    Encoding = "hex"
	Base64 Encoding = "base64"
	Int32  Encoding = "int32"
	Int64  Encoding = "int64"
	// UUID is the 16 bytes, in the order in which they are written. Java's UUIDSerializer sends the text instead.
	UUID Encoding = "uuid"
)

// Encodings lists them all, with the default first.
var Encodings = []Encoding{Text, Hex, Base64, Int32, Int64, UUID}

// decode appends a key's bytes. Spaces around encoded text are no part of the key.
func (e Encoding) decode(key, written []byte) (_ []byte, err error) {
	text := bytes.TrimSpace(written)
	var wanted string
	switch e {
	case Hex:
		for _, prefix := range []string{"0x", "0X", `\x`} {
			text = bytes.TrimPrefix(text, []byte(prefix))
		}
		key, err = hex.AppendDecode(key, text)
		wanted = "pairs of hex digits"
	case Base64:
		alphabet := base64.RawStdEncoding
		if bytes.ContainsAny(text, "-_") {
			alphabet = base64.RawURLEncoding
		}
		key, err = alphabet.AppendDecode(key, bytes.TrimRight(text, "="))
		wanted = "base64"
	case Int32:
		var n int64
		n, err = strconv.ParseInt(string(text), 10, 32)
		key, wanted = binary.BigEndian.AppendUint32(key, uint32(n)), "a whole number that fits in 32 bits"
	case Int64:
		var n int64
		n, err = strconv.ParseInt(string(text), 10, 64)
		key, wanted = binary.BigEndian.AppendUint64(key, uint64(n)), "a whole number that fits in 64 bits"
	case UUID:
		var id uuid.UUID
		id, err = uuid.ParseBytes(text)
		key, wanted = append(key, id[:]...), "a UUID"
	default:
		key = append(key, written...)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not %s; correct it or change --encoding, and name a heading with --column, or a nil key with --null", excerpt(written), wanted)
	}
	return key, nil
}

// Spell writes a key's bytes down. What the encoding cannot express is in hex, after 0x.
func (e Encoding) Spell(key []byte) []byte {
	switch {
	case e == Text && utf8.Valid(key):
		return key
	case e == Hex:
		return hex.AppendEncode(nil, key)
	case e == Base64:
		return base64.StdEncoding.AppendEncode(nil, key)
	case e == Int32 && len(key) == 4:
		return strconv.AppendInt(nil, int64(int32(binary.BigEndian.Uint32(key))), 10)
	case e == Int64 && len(key) == 8:
		return strconv.AppendInt(nil, int64(binary.BigEndian.Uint64(key)), 10)
	case e == UUID && len(key) == len(uuid.UUID{}):
		return []byte(uuid.UUID(key).String())
	default:
		return hex.AppendEncode([]byte("0x"), key)
	}
}

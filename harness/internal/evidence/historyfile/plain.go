package historyfile

import (
	"bytes"
	"time"

	"kafkalab/harness/history"
)

// plainParser reads the lines that make up nearly all of a long history: those
// about one record or transaction, with no spaces, no escapes and only ASCII.
// It shares the strings that repeat, because a general decoder's garbage costs
// a long check more time than its parsing does.
type plainParser struct {
	rest   []byte
	failed bool
	recent [256]string
}

// parse fills in a zero event. If it returns false, the line is for the general
// decoder to read or refuse, and the event holds rubbish.
func (p *plainParser) parse(line []byte, e *history.Event) bool {
	p.rest, p.failed = line, false
	for separator := byte('{'); p.skip(separator); separator = ',' {
		name := p.quoted()
		if !p.skip(':') {
			return false
		}
		if p.field(name, e); p.failed {
			return false
		}
		if string(p.rest) == "}" {
			return true
		}
	}
	return false
}

func (p *plainParser) field(name []byte, e *history.Event) {
	switch string(name) {
	case "t":
		e.T = time.Duration(p.integer())
	case "type":
		e.Type = history.Type(p.shared())
	case "case":
		e.Case = p.shared()
	case "actor":
		e.Actor = p.shared()
	case "name":
		e.Name = p.shared()
	case "topic":
		e.Topic = p.shared()
	case "group":
		e.Group = p.shared()
	case "partition":
		n := p.integer()
		e.Partition = int32(n)
		p.failed = p.failed || int64(e.Partition) != n
	case "offset":
		e.Offset = p.integer()
	case "id":
		e.ID = p.integer()
	case "count":
		e.Count = p.integer()
	case "key":
		e.Key = new(string(p.text()))
	case "txn":
		e.Txn = p.shared()
	case "read_committed":
		p.rest, e.ReadCommitted = bytes.CutPrefix(p.rest, []byte("true"))
		p.failed = p.failed || !e.ReadCommitted
	case "start":
		e.Start = time.Duration(p.integer())
	case "status":
		e.Status = history.Status(p.shared())
	default:
		p.failed = true
	}
}

func (p *plainParser) skip(c byte) bool {
	if len(p.rest) == 0 || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

// quoted is what stands before the next quotation mark, escaped or not.
func (p *plainParser) quoted() []byte {
	if p.skip('"') {
		for i, c := range p.rest {
			if c == '"' {
				content := p.rest[:i]
				p.rest = p.rest[i+1:]
				return content
			}
		}
	}
	p.failed = true
	return nil
}

func (p *plainParser) text() []byte {
	content := p.quoted()
	for _, c := range content {
		if c < ' ' || c > '~' || c == '\\' {
			p.failed = true
		}
	}
	return content
}

func (p *plainParser) shared() string {
	content := p.text()
	var hash byte
	for _, c := range content {
		hash = hash*31 + c
	}
	if p.recent[hash] != string(content) {
		p.recent[hash] = string(content)
	}
	return p.recent[hash]
}

func (p *plainParser) integer() int64 {
	const mostDigits = 18 // These cannot overflow.
	negative := p.skip('-')
	n, digits, rest := int64(0), 0, p.rest
	for ; digits < len(rest) && '0' <= rest[digits] && rest[digits] <= '9'; digits++ {
		n = n*10 + int64(rest[digits]-'0')
	}
	if digits == 0 || digits > mostDigits || digits > 1 && rest[0] == '0' {
		p.failed = true
	}
	p.rest = rest[digits:]
	if negative {
		return -n
	}
	return n
}

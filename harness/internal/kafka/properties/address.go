package properties

import (
	"cmp"
	"net"
	"regexp"
	"strconv"
	"strings"
)

const defaultPort = "9092"

var addressForm = regexp.MustCompile(`^(?:([\w-]+)://)?(?:([\pL\d_.-]+)|\[([[:xdigit:]:.]+(?:%\w+)?)\])(?::(\d+))?/?$`)

// addresses reads a list of brokers. The scheme is a prefix that names a security protocol, if any does.
func addresses(list setting) (brokers []string, scheme string, err error) {
	if list.hasComment() {
		return nil, "", list.errorf("is not a list of brokers")
	}
	for entry := range strings.SplitSeq(list.value, ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		parts := addressForm.FindStringSubmatch(entry)
		if parts == nil {
			return nil, "", list.errorf("has %s, which is not an address; write HOST:PORT or [IPv6]:PORT, with commas between them and no quotes", excerpt(entry))
		}
		port := cmp.Or(parts[4], defaultPort)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return nil, "", list.errorf("has %s, whose port is not from 1 to 65535", excerpt(entry))
		}
		if _, known := protocols[strings.ToUpper(parts[1])]; known {
			scheme = parts[1]
		}
		brokers = append(brokers, net.JoinHostPort(parts[2]+parts[3], port))
	}
	if len(brokers) == 0 {
		return nil, "", list.errorf("names no broker; write HOST:PORT")
	}
	return brokers, scheme, nil
}

//go:build !linux

package batch

import "net"

func raw(conn net.Conn) net.Conn { return conn }

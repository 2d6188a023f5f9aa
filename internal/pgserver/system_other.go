//go:build !linux

package pgserver

import (
	"fmt"
	"net"
	"syscall"
)

// confined does nothing here: chroots, dropping root and the parent-death signal need Linux.
func confined(string) *syscall.SysProcAttr { return nil }

// ReservePort picks a free loopback port. Only on Linux is it also kept from other programs.
func ReservePort() (port int, release func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, nil, fmt.Errorf("reserve a port: %w", err)
	}
	return listener.Addr().(*net.TCPAddr).Port, func() {}, listener.Close()
}

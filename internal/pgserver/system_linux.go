package pgserver

import (
	"fmt"
	"os"
	"syscall"
)

// confined makes a child unprivileged, deaf to the terminal's Ctrl-C (so that we
// stop it in order), and sure to quit when this process dies.
func confined(chroot string) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Chroot: chroot, Setpgid: true, Pdeathsig: syscall.SIGQUIT}
	switch {
	case os.Geteuid() == 0:
		attr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	case chroot != "":
		// A user namespace permits chroot. Inside it we are a user that the chroot's passwd file knows.
		attr.Cloneflags = syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getegid(), Size: 1}}
	}
	return attr
}

// ReservePort picks a loopback port and keeps it from other programs until release is called.
//
// The reservation is a socket that is bound but does not listen. The kernel hands its port to
// nobody who asks for a free one, yet a server that names the port can listen on it, and listen
// again after a restart. In between, connections are refused.
func ReservePort() (port int, release func(), err error) {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, nil, fmt.Errorf("reserve a port: %w", err)
	}
	socket := os.NewFile(uintptr(fd), "port reservation")
	if port, err = bindShared(fd); err != nil {
		socket.Close()
		return 0, nil, fmt.Errorf("reserve a port: %w", err)
	}
	return port, func() { socket.Close() }, nil
}

func bindShared(fd int) (port int, err error) {
	if err := syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return 0, err
	}
	// Set only after binding, so that the port picked is shared with no earlier reservation.
	if err := syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1); err != nil {
		return 0, err
	}
	address, err := syscall.Getsockname(fd)
	if err != nil {
		return 0, err
	}
	return address.(*syscall.SockaddrInet4).Port, nil
}

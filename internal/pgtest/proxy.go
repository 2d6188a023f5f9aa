package pgtest

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/ingestguard/ingestguard/internal/pgserver"
)

// Proxy is a network link to a server that a test can break.
type Proxy struct {
	t      testing.TB
	server *Server
	port   int
	relays sync.WaitGroup

	mu      sync.Mutex
	cut     func()        // Closes the listener and its connections; nil while cut.
	flowing chan struct{} // Closed unless the link hangs.
	hanging bool
}

// Proxy starts a TCP relay to the server.
func (s *Server) Proxy(t testing.TB) *Proxy {
	t.Helper()
	port, release, err := pgserver.ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{t: t, server: s, port: port, flowing: make(chan struct{})}
	close(p.flowing)
	t.Cleanup(func() {
		p.Cut()
		p.relays.Wait()
		release()
	})
	p.Restore()
	return p
}

// Port is the relay's port on 127.0.0.1.
func (p *Proxy) Port() int { return p.port }

// DSN connects through the relay as the superuser.
func (p *Proxy) DSN() string { return p.DSNAs(pgserver.Superuser) }

// DSNAs connects through the relay as another role.
func (p *Proxy) DSNAs(user string) string { return pgserver.DSN(p.port, user) }

// Replica is Server.Replica for a replica that streams through the relay.
func (p *Proxy) Replica(t testing.TB, slot string, settings ...string) *Server {
	t.Helper()
	return p.server.replica(t, pgserver.ReplicaOptions{Slot: slot, Settings: settings, UpstreamPort: p.port})
}

// Cut drops every connection, with whatever a Hang held back, and refuses new ones.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cut != nil {
		p.cut()
		p.cut = nil
	}
}

// Hang keeps connections open and accepts new ones, but delivers nothing, not even a close.
func (p *Proxy) Hang() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.hanging {
		p.hanging, p.flowing = true, make(chan struct{})
	}
}

// Restore undoes Cut and Hang. Connections that only hung go on with nothing lost.
func (p *Proxy) Restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hanging {
		p.hanging = false
		close(p.flowing)
	}
	if p.cut != nil {
		return
	}
	listener, err := net.Listen("tcp", loopback(p.port))
	if err != nil {
		p.t.Errorf("open the proxy: %v", err)
		return
	}
	link, drop := context.WithCancel(context.Background())
	p.cut = func() {
		listener.Close()
		drop()
	}
	p.relays.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.relays.Go(func() { p.relay(link, client) })
		}
	})
}

func (p *Proxy) relay(link context.Context, client net.Conn) {
	defer client.Close()
	if !p.passes(link) {
		return
	}
	server, err := net.Dial("tcp", loopback(p.server.Port()))
	if err != nil {
		return
	}
	defer server.Close()
	session, end := context.WithCancel(link)
	defer end()
	p.relays.Go(func() { p.forward(session, server, client); end() })
	p.relays.Go(func() { p.forward(session, client, server); end() })
	<-session.Done()
}

func (p *Proxy) forward(session context.Context, to, from net.Conn) {
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		if !p.passes(session) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

// passes waits out a hang, and reports whether the connection is still wanted.
func (p *Proxy) passes(ctx context.Context) bool {
	p.mu.Lock()
	flowing := p.flowing
	p.mu.Unlock()
	select {
	case <-flowing:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

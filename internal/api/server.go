// Package api is the agent's HTTP interface, and the commands' client of it.
// Reading is served over TCP; control only over a Unix socket that the agent's
// own user can open.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/model"
)

const (
	statusPath = "/api/v1/status"
	forgetPath = "/api/v1/forget"
	alertsPath = "/api/v1/alerts/"

	maxRequestBytes = 64 << 10
)

// Agent is what the interface serves.
type Agent interface {
	Status(ctx context.Context) (model.Status, error)
	Forget(request model.ForgetRequest) (model.Forgotten, error)
}

// ReadHandler serves status and metrics, and nothing that changes anything.
func ReadHandler(agent Agent, metrics http.Handler) http.Handler {
	mux := statusMux(agent)
	mux.Handle("GET /metrics", metrics)
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "ingestguard\n\n/metrics\n%s\n", statusPath)
	})
	return mux
}

// ControlHandler serves status and the requests that change the agent.
func ControlHandler(agent Agent, manager *alerts.Manager) http.Handler {
	mux := statusMux(agent)
	routeAlerts(mux, manager)
	mux.HandleFunc("POST "+forgetPath, handle(agent.Forget))
	return mux
}

func statusMux(agent Agent) *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+statusPath, func(w http.ResponseWriter, r *http.Request) {
		status, err := agent.Status(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		reply(w, status)
	})
	return mux
}

func handle[Request, Reply any](act func(Request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxRequestBytes)).Decode(&request); err != nil {
			http.Error(w, "the request cannot be read: "+err.Error(), http.StatusBadRequest)
			return
		}
		result, err := act(request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		reply(w, result)
	}
}

func reply[T any](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	// An error here means that the client has gone.
	_ = json.NewEncoder(w).Encode(value)
}

func socketPath(stateDir string) string { return filepath.Join(stateDir, "control.sock") }

// ListenControl opens the control socket. The caller must hold the state
// directory's lock, since a socket that is already there is taken for a dead agent's.
func ListenControl(stateDir string) (net.Listener, error) {
	path := socketPath(stateDir)
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, fmt.Errorf("%w (a socket's path may be at most about 100 bytes long)", err)
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Serve answers requests until the context ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      time.Minute,
		IdleTimeout:       5 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

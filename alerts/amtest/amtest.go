// Package amtest runs a real Alertmanager for a test.
package amtest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/ingestguard/ingestguard/alerts/internal/amformat"
	"github.com/ingestguard/ingestguard/alerts/internal/sendtest"
	"github.com/ingestguard/ingestguard/internal/pgserver"
	"github.com/ingestguard/ingestguard/internal/pgtest"
)

const (
	program = "prometheus-alertmanager"
	config  = `
route: {receiver: ops, group_by: [alertname, target], group_wait: 0s, group_interval: 200ms}
receivers:
  - name: ops
    webhook_configs: [{url: %q, send_resolved: true}]
`
)

// Alertmanager lasts as long as the test.
type Alertmanager struct {
	// URL holds the user and password that it asks for.
	URL string
	// Webhook gets its notifications.
	Webhook *sendtest.Server
}

// Start skips the test if the program is missing, except in CI, where a skip would pass unseen.
func Start(t testing.TB) *Alertmanager {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		end := t.Skipf
		if os.Getenv("CI") != "" {
			end = t.Fatalf
		}
		end("Alertmanager is missing; `make servers` installs it: %v", err)
	}
	port, release, err := pgserver.ReservePort()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	address := fmt.Sprint("127.0.0.1:", port)
	a := &Alertmanager{URL: "http://agent:p%40ss@" + address, Webhook: sendtest.Serve(t, sendtest.Always(http.StatusOK, ""))}

	dir := a.configure(t)
	cmd := pgserver.Installation{BinDir: filepath.Dir(path)}.Command(t.Context(), program,
		"--config.file="+dir+"/config.yml", "--web.config.file="+dir+"/web.yml", "--storage.path="+dir,
		"--web.listen-address="+address, "--cluster.listen-address=")
	var log bytes.Buffer
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait() // The end of the test's context has killed it.
		if t.Failed() {
			t.Logf("Alertmanager's log:\n%s", &log)
		}
	})
	pgtest.Eventually(t, "Alertmanager to listen", func() bool {
		_, err := a.get("/-/ready")
		return err == nil
	})
	return a
}

// configure makes a directory that the program can use when it runs as nobody.
func (a *Alertmanager) configure(t testing.TB) string {
	dir, err := os.MkdirTemp("/tmp", "ingestguard-alertmanager-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	write := func(name, text string) error {
		path := filepath.Join(dir, name)
		return errors.Join(os.WriteFile(path, []byte(text), 0o600), os.Chmod(path, 0o644))
	}
	password, err := bcrypt.GenerateFromPassword([]byte("p@ss"), bcrypt.MinCost)
	if err := errors.Join(err, os.Chmod(dir, 0o755),
		write("config.yml", fmt.Sprintf(config, a.Webhook.URL)),
		write("web.yml", fmt.Sprintf("basic_auth_users: {agent: %q}", password)),
	); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Firing returns the alerts whose end has not passed.
func (a *Alertmanager) Firing(t testing.TB) []amformat.Alert {
	t.Helper()
	body, err := a.get("/api/v2/alerts")
	if err != nil {
		t.Fatal(err)
	}
	return sendtest.Decode[[]amformat.Alert](t, body)
}

// AwaitNotification returns the first payload with a status that it sent to its webhook.
func (a *Alertmanager) AwaitNotification(t testing.TB, status string) (body []byte) {
	t.Helper()
	pgtest.Eventually(t, "a "+status+" notification from Alertmanager", func() bool {
		for _, request := range a.Webhook.Requests() {
			if body = request.Body; sendtest.Decode[struct{ Status string }](t, body).Status == status {
				return true
			}
		}
		return false
	})
	return body
}

func (a *Alertmanager) get(path string) ([]byte, error) {
	response, err := http.Get(a.URL + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("get %s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

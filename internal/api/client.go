package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/ingestguard/ingestguard/internal/human"
	"github.com/ingestguard/ingestguard/internal/model"
)

// ErrNoAgent means that nothing listens where the agent was looked for.
var ErrNoAgent = errors.New("no agent answers")

// Client talks to a running agent.
type Client struct {
	http    http.Client
	address string
}

// Reader reaches an agent at its listen address, which serves only reads.
func Reader(listen string) *Client { return newClient("tcp", listen) }

// Controller reaches an agent through the socket in its state directory.
func Controller(stateDir string) *Client { return newClient("unix", socketPath(stateDir)) }

func newClient(network, address string) *Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	transport := &http.Transport{DialContext: dial, DisableKeepAlives: true}
	return &Client{http: http.Client{Transport: transport, Timeout: 30 * time.Second}, address: address}
}

// Status returns the agent's newest snapshots.
func (c *Client) Status(ctx context.Context) (model.Status, error) {
	return call[model.Status](ctx, c, http.MethodGet, statusPath, nil)
}

// Forget makes the agent stop expecting a site or replica.
func (c *Client) Forget(ctx context.Context, request model.ForgetRequest) (model.Forgotten, error) {
	return post[model.Forgotten](ctx, c, forgetPath, request)
}

func post[Reply, Request any](ctx context.Context, c *Client, path string, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	return call[Reply](ctx, c, http.MethodPost, path, body)
}

func call[Reply any](ctx context.Context, c *Client, method, path string, body []byte) (reply Reply, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, bytes.NewReader(body))
	if err != nil {
		return reply, err
	}
	response, err := c.http.Do(request)
	if dialErr, ok := errors.AsType[*net.OpError](err); ok && dialErr.Op == "dial" {
		return reply, fmt.Errorf("%w at %s (%w)", ErrNoAgent, c.address, dialErr.Err)
	} else if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 1024))
		if response.StatusCode == http.StatusUnprocessableEntity {
			return reply, errors.New(strings.TrimSpace(string(text)))
		}
		return reply, fmt.Errorf("%s answered %s: %s", c.address, response.Status, human.Name(strings.TrimSpace(string(text))))
	}
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("what answers at %s is not an ingestguard agent: %w", c.address, err)
	}
	return reply, nil
}

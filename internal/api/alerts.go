package api

import (
	"context"
	"net/http"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
)

type nothing struct{}

func routeAlerts(mux *http.ServeMux, m *alerts.Manager) {
	route := func(name string, handler http.HandlerFunc) { mux.HandleFunc("POST "+alertsPath+name, handler) }
	route("list", handle(func(nothing) (alerts.Listing, error) { return m.List(), nil }))
	route("ack", handle(func(r alerts.AckRequest) ([]alerts.Listed, error) { return m.Acknowledge(r, time.Now()) }))
	route("silence", handle(m.Silence))
	route("unsilence", handle(m.Unsilence))
	route("failed", handle(func(nothing) ([]alerts.Failure, error) { return m.Failed(), nil }))
	route("retry", handle(m.Retry))
	route("discard", handle(m.Discard))
	route("test", func(w http.ResponseWriter, r *http.Request) {
		handle(func(receiver string) ([]alerts.TestResult, error) { return m.Test(r.Context(), receiver) })(w, r)
	})
}

// Alerts lists what is firing, and what is silenced.
func (c *Client) Alerts(ctx context.Context) (alerts.Listing, error) {
	return post[alerts.Listing](ctx, c, alertsPath+"list", nothing{})
}

// Acknowledge stops the repeats of some alerts.
func (c *Client) Acknowledge(ctx context.Context, request alerts.AckRequest) ([]alerts.Listed, error) {
	return post[[]alerts.Listed](ctx, c, alertsPath+"ack", request)
}

// Silence starts a silence.
func (c *Client) Silence(ctx context.Context, request alerts.SilenceRequest) (alerts.SilenceResult, error) {
	return post[alerts.SilenceResult](ctx, c, alertsPath+"silence", request)
}

// Unsilence ends a silence early.
func (c *Client) Unsilence(ctx context.Context, id string) (alerts.Silence, error) {
	return post[alerts.Silence](ctx, c, alertsPath+"unsilence", id)
}

// Failed lists the notifications that have not got through.
func (c *Client) Failed(ctx context.Context) ([]alerts.Failure, error) {
	return post[[]alerts.Failure](ctx, c, alertsPath+"failed", nothing{})
}

// Retry sends failed notifications again.
func (c *Client) Retry(ctx context.Context, request alerts.RetryRequest) (alerts.RetryResult, error) {
	return post[alerts.RetryResult](ctx, c, alertsPath+"retry", request)
}

// Discard deletes notifications that were given up: those named, or else all.
func (c *Client) Discard(ctx context.Context, ids []string) ([]alerts.Failure, error) {
	return post[[]alerts.Failure](ctx, c, alertsPath+"discard", ids)
}

// Test sends a message to one receiver or, given no name, to all.
func (c *Client) Test(ctx context.Context, receiver string) ([]alerts.TestResult, error) {
	return post[[]alerts.TestResult](ctx, c, alertsPath+"test", receiver)
}

// Package webhook delivers alerts in the payload of Alertmanager's webhooks, version 4.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/endpoint"
)

// Destination posts to one URL.
type Destination struct {
	endpoint *endpoint.Endpoint
}

// New checks the URL. Its error does not quote it.
func New(url string) (*Destination, error) {
	checked, err := endpoint.New(url)
	if err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	return &Destination{endpoint: checked}, nil
}

// Send posts one payload. Any 2xx counts as delivered.
func (d *Destination) Send(ctx context.Context, n alerts.Notification) error {
	body, err := json.Marshal(newPayload(n))
	if err != nil {
		return &alerts.SendError{Reason: "cannot encode the payload: " + err.Error(), BadMessage: true}
	}
	_, err = d.endpoint.Post(func(client *http.Client, url string) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("User-Agent", "ingestguard")
		request.Header.Set("Webhook-Id", n.ID)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
	return err
}

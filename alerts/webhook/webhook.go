// Package webhook delivers alerts in the payload of Alertmanager's webhooks, version 4.
package webhook

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/endpoint"
)

// The sizes of key that Standard Webhooks allows. Its library takes any.
const minKeyBytes, maxKeyBytes = 24, 64

// Destination posts to one URL.
type Destination struct {
	endpoint *endpoint.Endpoint
	// signer is nil when there is no secret.
	signer *standardwebhooks.Webhook
	now    func() time.Time
}

// New checks the URL and the signing secret, which may be empty. Its error quotes neither.
func New(url, secret string) (*Destination, error) {
	checked, err := endpoint.New(url)
	if err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	d := &Destination{endpoint: checked, now: time.Now}
	if secret == "" {
		return d, nil
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(endpoint.Tidy(secret), "whsec_"))
	if err != nil || len(key) < minKeyBytes || len(key) > maxKeyBytes {
		return nil, fmt.Errorf(`webhook: the secret must be whsec_ and then %d to %d random bytes in base64; make one with: echo "whsec_$(openssl rand -base64 32)"`,
			minKeyBytes, maxKeyBytes)
	}
	d.signer, err = standardwebhooks.NewWebhookRaw(key)
	return d, err
}

// Send posts one payload. Any 2xx counts as delivered.
func (d *Destination) Send(ctx context.Context, n alerts.Notification) (string, error) {
	body, err := endpoint.Encode(newPayload(n))
	if err != nil {
		return "", err
	}
	// Dots divide the parts of what is signed.
	id, now := strings.ReplaceAll(n.ID, ".", "_"), d.now()
	header := http.Header{}
	header.Set(standardwebhooks.HeaderWebhookID, id)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	if d.signer != nil {
		signature, err := d.signer.Sign(id, now, body)
		if err != nil {
			return "", fmt.Errorf("sign the payload: %w", err)
		}
		header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	}
	reply, err := d.endpoint.Post(ctx, body, header)
	if failure, failed := errors.AsType[*alerts.SendError](err); failed {
		failure.Stop = reply.Status == http.StatusGone // As Standard Webhooks asks.
	}
	return "", err
}

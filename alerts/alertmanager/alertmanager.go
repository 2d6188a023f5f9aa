// Package alertmanager keeps Prometheus's Alertmanager told of the alerts that fire, through its API, version 2.
package alertmanager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/alerts/internal/amformat"
	"github.com/ingestguard/ingestguard/alerts/internal/endpoint"
	"github.com/ingestguard/ingestguard/alerts/rules"
)

const (
	batchSize = 500
	// stragglerTime is how much longer a member may take than twice the quickest did.
	stragglerTime = 2 * time.Second
	// testLasts outlasts Alertmanager's default group_wait, so that the test is passed on.
	testLasts = 2 * time.Minute
)

// Destination posts to every member of one cluster.
type Destination struct {
	members []*endpoint.Endpoint
	ledger  *ledger
}

// New checks the members' URLs. Its error quotes none of them.
func New(urls ...string) (*Destination, error) {
	if len(urls) == 0 {
		return nil, errors.New("alertmanager: give the URL of each member of the cluster")
	}
	d := &Destination{ledger: newLedger()}
	for i, url := range urls {
		member, err := endpoint.New(url)
		if err != nil {
			return nil, fmt.Errorf("alertmanager %d of %d: %w", i+1, len(urls), err)
		}
		d.members = append(d.members, member.EndingIn("/api/v2/alerts"))
	}
	return d, nil
}

// Send passes on a change at once, ahead of the next Sync.
func (d *Destination) Send(ctx context.Context, n alerts.Notification) (string, error) {
	switch n.Kind {
	case alerts.Digest:
		return "", &alerts.SendError{Reason: "Alertmanager takes no digest", BadMessage: true}
	case alerts.Acknowledged:
		// It has the alert's present severity, which a silence may be keeping from Alertmanager.
		return "", nil
	case alerts.Test:
		test := amformat.Notice(n)
		test.EndsAt = time.Now().Add(testLasts).UTC()
		// A test is the one time to hear of a member that the others make up for.
		return "", d.post(ctx, []amformat.Alert{test}, len(d.members))
	default:
		return "", d.post(ctx, d.ledger.apply(n, time.Now()), 1)
	}
}

// Sync posts all that fires, and all that has lately stopped.
func (d *Destination) Sync(ctx context.Context, firing []rules.Alert, links alerts.Links, validFor time.Duration) error {
	return d.post(ctx, d.ledger.replace(firing, links, validFor, time.Now()), 1)
}

// post sends to all members at once, and succeeds if enough of them accept.
func (d *Destination) post(ctx context.Context, list []amformat.Alert, enough int) error {
	// An empty list is posted too, so that a cluster that is gone is noticed before it is needed.
	bodies := [][]byte{[]byte("[]")}
	if len(list) > 0 {
		bodies = nil
	}
	for batch := range slices.Chunk(list, batchSize) {
		body, err := endpoint.Encode(batch)
		if err != nil {
			return err
		}
		bodies = append(bodies, body)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	began, outcomes := time.Now(), make([]error, len(d.members))
	var posts sync.WaitGroup
	for i, member := range d.members {
		posts.Go(func() {
			if outcomes[i] = postAll(ctx, member, bodies); outcomes[i] == nil && enough == 1 {
				time.AfterFunc(time.Since(began)+stragglerTime, cancel)
			}
		})
	}
	posts.Wait()
	return verdict(outcomes, enough)
}

// postAll goes on after a 400, which means that all but the invalid alerts were stored.
func postAll(ctx context.Context, member *endpoint.Endpoint, bodies [][]byte) (refused error) {
	for _, body := range bodies {
		reply, err := member.Post(ctx, body, nil)
		switch failure, failed := errors.AsType[*alerts.SendError](err); {
		case failed && failure.BadMessage:
			refused = err
		case failed:
			return err
		case strings.HasPrefix(reply.Body, "<"):
			return endpoint.Impostor(reply, "the reply of Alertmanager's API")
		}
	}
	return refused
}

// verdict calls a message bad, or the destination broken, only if every failure says so.
func verdict(outcomes []error, enough int) error {
	all := &alerts.SendError{BadMessage: true, Broken: true}
	var reasons []string
	var pauses []time.Duration
	for i, err := range outcomes {
		if failure, ok := errors.AsType[*alerts.SendError](err); ok {
			reasons = append(reasons, fmt.Sprintf("Alertmanager %d of %d: %s", i+1, len(outcomes), failure.Reason))
			pauses = append(pauses, failure.RetryAfter)
			all.BadMessage, all.Broken = all.BadMessage && failure.BadMessage, all.Broken && failure.Broken
		}
	}
	if len(outcomes)-len(reasons) >= enough {
		return nil
	}
	all.Reason, all.RetryAfter = strings.Join(reasons, "; "), slices.Min(pauses)
	return all
}

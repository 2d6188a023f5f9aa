// Package endpoint sends requests to a URL that is a secret, and explains failures without giving it away.
package endpoint

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"github.com/ingestguard/ingestguard/alerts"
)

const (
	// timeout ends a request whose context has no earlier deadline.
	timeout = 30 * time.Second
	// maxReplyBytes is as much of a reply as is read. Slack's repeats the whole message.
	maxReplyBytes = 1 << 20
)

// Endpoint is a checked URL. A user and password in it are sent as basic authentication.
type Endpoint struct {
	url *url.URL
}

// Tidy removes the white space and byte order mark that a file leaves around a secret.
func Tidy(secret string) string {
	return strings.TrimSpace(strings.TrimPrefix(secret, "\ufeff"))
}

// New checks a URL. Its error does not quote it.
func New(raw string) (*Endpoint, error) {
	raw = Tidy(raw)
	parsed, err := url.Parse(raw)
	switch {
	case raw == "":
		return nil, errors.New("the URL is empty")
	case strings.ContainsFunc(raw, unicode.IsSpace):
		return nil, errors.New("the URL has a space or a line break in it: give one URL and nothing else")
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "":
		return nil, errors.New("the URL is not valid: write it as https://host/path, without quotes")
	}
	return &Endpoint{url: parsed}, nil
}

// EndingIn returns the endpoint with a path added, unless the user has written that already.
func (e *Endpoint) EndingIn(path string) *Endpoint {
	longer := *e.url
	longer.Path = strings.TrimSuffix(strings.TrimRight(longer.Path, "/"), path) + path
	return &Endpoint{url: &longer}
}

// Reply is an answer. Its body may echo a secret, so no part of it belongs in an error.
type Reply struct {
	Status int
	Body   string
}

// Encode gives a body for Post.
func Encode[T any](payload T) ([]byte, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, &alerts.SendError{Reason: "cannot encode the message: " + err.Error(), BadMessage: true}
	}
	return body, nil
}

// Post sends a JSON body, with any further headers. It returns what Do does.
func (e *Endpoint) Post(ctx context.Context, body []byte, header http.Header) (Reply, error) {
	all := http.Header{"Content-Type": {"application/json"}}
	maps.Copy(all, header)
	return e.request(ctx, http.MethodPost, body, all)
}

// Get requests the URL. It returns what Do does.
func (e *Endpoint) Get(ctx context.Context) (Reply, error) {
	return e.request(ctx, http.MethodGet, nil, http.Header{})
}

func (e *Endpoint) request(ctx context.Context, method string, body []byte, header http.Header) (Reply, error) {
	return e.Do(func(client *http.Client, url string) error {
		request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header = header
		request.Header.Set("User-Agent", "ingestguard")
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
}

// Do has send make one request with the client given, which follows no redirect.
// Any outcome but a 2xx is an *alerts.SendError, along with the reply if there was
// one. That is built from what crossed the wire, since the error of send may quote the URL.
func (e *Endpoint) Do(send func(client *http.Client, url string) error) (Reply, error) {
	var seen recorder
	err := send(&http.Client{
		Transport:     &seen,
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, e.url.String())
	switch {
	case seen.err != nil:
		return Reply{}, &alerts.SendError{Reason: networkReason(seen.err)}
	case seen.Status == 0:
		return Reply{}, &alerts.SendError{Reason: fmt.Sprintf("the request could not be made (%T)", err)}
	case seen.Status/100 != 2:
		return seen.Reply, refusal(seen.Status, seen.retryAfter)
	}
	return seen.Reply, nil
}

// recorder is a transport that keeps the outcome of its one request.
type recorder struct {
	Reply
	retryAfter string
	err        error
}

func (r *recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		r.err = errors.Join(err, request.Context().Err())
		return nil, err
	}
	// The status stands even if the body breaks off.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	r.Reply = Reply{Status: response.StatusCode, Body: strings.TrimSpace(string(body))}
	r.retryAfter = response.Header.Get("Retry-After")
	return response, nil
}

// Package endpoint posts to a URL that is a secret, and explains failures without giving it away.
package endpoint

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/ingestguard/ingestguard/alerts"
	"github.com/ingestguard/ingestguard/internal/human"
)

// maxReplyBytes is as much of a reply as is read.
const maxReplyBytes = 512

// Endpoint is a checked URL.
type Endpoint struct {
	url, host string
}

// New checks a URL, ignoring the white space and byte order mark that a file leaves around it.
func New(raw string) (*Endpoint, error) {
	raw = strings.TrimSpace(strings.TrimPrefix(raw, "\ufeff"))
	parsed, err := url.Parse(raw)
	switch {
	case raw == "":
		return nil, errors.New("the URL is empty")
	case strings.ContainsFunc(raw, unicode.IsSpace):
		return nil, errors.New("the URL has a space or a line break in it: give one URL and nothing else")
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "":
		return nil, errors.New("the URL is not valid: write it as https://host/path, without quotes")
	}
	return &Endpoint{url: raw, host: parsed.Hostname()}, nil
}

// Reply is the start of a 2xx answer.
type Reply struct {
	Status int
	Body   string
}

// Post has send make one request with the client given, which follows no
// redirect. Any outcome but a 2xx is an *alerts.SendError. That is built from
// what crossed the wire, since the error of send may quote the URL.
func (e *Endpoint) Post(send func(client *http.Client, url string) error) (Reply, error) {
	var seen recorder
	err := send(&http.Client{
		Transport:     &seen,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, e.url)
	switch {
	case seen.err != nil:
		return Reply{}, &alerts.SendError{Reason: e.networkReason(seen.err)}
	case seen.Status == 0:
		return Reply{}, &alerts.SendError{Reason: fmt.Sprintf("the request could not be made (%T)", err)}
	case seen.Status/100 != 2:
		return Reply{}, e.refusal(&seen)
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
		r.err = err
		return nil, err
	}
	// The status stands even if the body breaks off.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	_ = response.Body.Close()
	response.Body = http.NoBody
	r.Reply = Reply{Status: response.StatusCode, Body: strings.TrimSpace(string(body))}
	r.retryAfter = response.Header.Get("Retry-After")
	return response, nil
}

func (e *Endpoint) networkReason(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "the receiver did not answer in time"
	}
	// What net/http quotes came from the peer, which may echo the path; and some
	// services put the secret in the host name.
	text, _, _ := strings.Cut(err.Error(), `"`)
	return "cannot reach the receiver: " + human.Name(strings.TrimSpace(strings.ReplaceAll(text, e.host, "HOST")))
}

func (e *Endpoint) refusal(seen *recorder) *alerts.SendError {
	failure := &alerts.SendError{Reason: fmt.Sprintf("the receiver answered %d", seen.Status), RetryAfter: parseRetryAfter(seen.retryAfter)}
	// Only a bare code such as channel_is_archived is repeated: error pages often quote the URL.
	if code := seen.Body; len(code) <= 40 && strings.Trim(code, "abcdefghijklmnopqrstuvwxyz_") == "" && !strings.Contains(e.url, code) {
		failure.Reason += " " + code
	}
	switch status := seen.Status; {
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		failure.BadMessage = true
	case status/100 == 3:
		failure.Reason += ": redirects are not followed, so configure the final URL"
	case status/100 == 4 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout:
		failure.Reason += ": check that the URL is right and still in use"
	}
	return failure
}

func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(0, time.Until(date))
	}
	return 0
}

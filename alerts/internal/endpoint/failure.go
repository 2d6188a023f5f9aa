package endpoint

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"

	"github.com/ingestguard/ingestguard/alerts"
)

// networkReason uses only words of our own, or of the kernel's. Those of net/http
// quote the peer, which may echo a secret, and the host name, which may be one.
func networkReason(err error) string {
	const lead = "cannot reach the receiver: "
	switch {
	case is[*net.DNSError](err):
		return lead + "its host name could not be looked up"
	case errors.Is(err, context.DeadlineExceeded):
		return "the receiver did not answer in time"
	case errors.Is(err, context.Canceled):
		return "the attempt was cancelled"
	case is[*tls.CertificateVerificationError](err):
		return lead + "its TLS certificate is expired, for another name, or from an authority that this machine does not trust"
	case is[tls.RecordHeaderError](err):
		return lead + "it does not speak TLS: check the URL's scheme and port"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return lead + "it closed the connection without an answer"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return lead + errno.Error()
	}
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return lead + "connecting timed out"
	}
	return lead + "the TLS or HTTP exchange failed: check the URL's scheme and port, and any proxy on the way"
}

func is[E error](err error) bool { return errors.As(err, new(E)) }

func refusal(status int, retryAfter string) *alerts.SendError {
	failure := &alerts.SendError{Reason: fmt.Sprintf("the receiver answered %d", status), RetryAfter: parseRetryAfter(retryAfter)}
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		failure.BadMessage = true
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired:
		failure.Reason += ": check the credentials"
		failure.Broken = true
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone:
		failure.Reason += ": check that the URL is right and still in use"
		failure.Broken = true
	}
	if status/100 == 3 {
		failure.Reason += ": redirects are not followed, so configure the final URL"
		failure.Broken = true
	}
	return failure
}

// Impostor is the failure of a 2xx that lacks what the service always says, as a proxy's login page does.
func Impostor(reply Reply, expected string) *alerts.SendError {
	return &alerts.SendError{Reason: fmt.Sprintf(
		"the receiver answered %d, but not with %s: check the URL, and any proxy on the way", reply.Status, expected)}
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

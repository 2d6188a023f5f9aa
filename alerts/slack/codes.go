package slack

import (
	"strings"

	"github.com/ingestguard/ingestguard/alerts"
)

// explain reads one of Slack's error codes. One that is not listed is never
// repeated, since what stands in its place may be the echo of a secret.
func explain(code string) (failure alerts.SendError, known bool) {
	if strings.HasPrefix(code, "restricted_action") {
		code = "restricted_action"
	}
	broken := func(fix string) (alerts.SendError, bool) {
		return alerts.SendError{Reason: code + ": " + fix, Broken: true}, true
	}
	switch code {
	case "invalid_payload", "no_text", "invalid_blocks", "invalid_blocks_format", "invalid_arguments", "msg_too_long",
		"msg_blocks_too_long", "thread_not_found", "invalid_thread_ts", "cannot_reply_to_message":
		return alerts.SendError{Reason: code, BadMessage: true}, true
	case "invalid_token", "no_service", "no_active_hooks", "no_team", "team_disabled",
		"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return broken("configure a current webhook URL or bot token")
	case "missing_scope":
		return broken("give the app the scope chat:write, and install it again")
	case "channel_not_found", "not_in_channel":
		return broken("check the channel, and invite the app to it")
	case "channel_is_archived", "is_archived":
		return broken("unarchive the channel, or use another")
	case "action_prohibited", "restricted_action", "posting_to_general_channel_denied":
		return broken("ask an admin of the workspace to let the app post there")
	case "rate_limited", "ratelimited", "request_timeout", "fatal_error", "internal_error", "service_unavailable",
		"rollup_error", "org_login_required", "team_added_to_org":
		return alerts.SendError{Reason: code}, true
	}
	return alerts.SendError{}, false
}

package model

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/agent-lsp/agent-lsp/rpc"
)

// The kinds of fault. Each one's text is the next step that its error names.
var (
	// ErrOverflow means that the request does not fit the model's window.
	ErrOverflow = errors.New("compact the thread, or choose a model with a larger window")

	errPassing     = errors.New("resume the turn to try again")
	errStalled     = errors.New("resume the turn to try again, or raise the provider's stall_seconds")
	errUnreachable = errors.New("check the network and the provider's address, and that its server is running")
	errQuota       = errors.New("check the account's plan and balance, then resume the turn")
	errTooLarge    = errors.New("ask for less at once")
	errAddress     = errors.New("check the model's name and the provider's address")
	errRefused     = errors.New("check the model and its settings")
	errKey         = errors.New("check the key")
)

// fault is why one attempt gave no reply.
type fault struct {
	kind    error
	status  int // An error inside a stream has the status that it would have had before it.
	message string
	body    string // The whole error, in lower case.
	wait    time.Duration
}

func networkFault(err error) *fault {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err // The URL may hold a secret.
	}
	f := &fault{kind: errPassing, message: err.Error()}
	if e, ok := errors.AsType[*net.OpError](err); ok && e.Op != "read" && e.Op != "write" || strings.HasPrefix(f.message, "tls: ") {
		f.kind = errUnreachable
	}
	return f
}

func malformed(err error) *fault {
	return &fault{kind: errPassing, message: "the stream holds a malformed event: " + err.Error()}
}

// streamFault classifies an error event as its HTTP form would be.
func streamFault(data []byte) *fault {
	f := fault{body: strings.ToLower(string(data))}
	switch code := int(gjson.GetBytes(data, "error.code").Int()); {
	case code >= 400 && code < 600:
		f.status = code
	case f.mentions("rate_limit"):
		f.status = http.StatusTooManyRequests
	case f.mentions("authentication_error", "invalid_api_key"):
		f.status = http.StatusUnauthorized
	case f.mentions(`"invalid_`, "permission_error", "not_found_error", "policy"):
		f.status = http.StatusBadRequest
	default:
		f.status = http.StatusInternalServerError
	}
	return refusal(f.status, nil, data)
}

// refusal classifies a response that is not a stream.
func refusal(status int, header http.Header, data []byte) *fault {
	f := &fault{status: status, body: strings.ToLower(string(data)), message: errorMessage(data)}
	f.wait = retryAfter(header, f.body)
	limited := status == http.StatusTooManyRequests
	switch {
	case status == http.StatusRequestEntityTooLarge || !limited && isOverflow(f.body):
		f.kind = ErrOverflow
	case status == http.StatusPaymentRequired || f.mentions("insufficient_quota", "credit balance", "spend_limit", "usage limit", "perday"),
		// Gemini calls its limits per minute a quota too, but then says when to try again.
		limited && f.mentions("quota") && !f.mentions("retrydelay"):
		f.kind = errQuota
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		f.kind = errKey
	case limited || status == http.StatusRequestTimeout || status == http.StatusConflict || status >= 500:
		f.kind = errPassing
	case status < 300 && gjson.GetBytes(data, "error").IsObject():
		return streamFault(data)
	case status < 300:
		f.kind, f.message = errAddress, "the answer is not an event stream"
	case status < 400 || status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		f.kind = errAddress
	default:
		f.kind = errRefused
	}
	return f
}

func errorMessage(data []byte) string {
	// OpenRouter wraps its upstream's error, and Gemini sends a list.
	for _, found := range gjson.GetManyBytes(data, "error.metadata.raw", "error.message", "response.error.message", "0.error.message", "error", "message", "detail") {
		if found.Str != "" {
			return found.Str
		}
	}
	return string(data)
}

var retryHint = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:try again in |"retrydelay": ?")((?:[\d.]+(?:ms|[hms]))+)`)
})

func retryAfter(header http.Header, body string) time.Duration {
	const aYear = 365 * 24 * 3600
	var wait time.Duration
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		wait = time.Duration(min(ms/1000, aYear) * float64(time.Second))
	} else if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		wait = time.Duration(min(seconds, aYear) * float64(time.Second))
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		wait = time.Until(date)
	} else if hint := retryHint().FindStringSubmatch(body); hint != nil {
		wait, _ = time.ParseDuration(hint[1])
	}
	return max(wait, 0)
}

func (f *fault) mentions(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(f.body, word) })
}

// invalid reports that the request itself was at fault.
func (f *fault) invalid() bool { return errors.Is(f.kind, errRefused) }

// retries is how many retries a request may have had for this fault to get another.
func (f *fault) retries() int {
	switch {
	case errors.Is(f.kind, errPassing) && f.wait <= longestWait:
		return maxRetries
	case errors.Is(f.kind, errStalled), errors.Is(f.kind, errUnreachable):
		return fewRetries
	}
	return 0
}

// reason is one short line that is safe to show and to store. Servers echo keys.
func (x *exchange) reason(f *fault) string {
	const longest, shortestSecret = 500, 8
	message := f.message
	if len(x.key) >= shortestSecret {
		message = strings.ReplaceAll(message, x.key, "[key]")
	}
	if len(message) > longest {
		message = message[:longest] + "…"
	}
	words := strings.FieldsFunc(strings.ToValidUTF8(message, ""), func(r rune) bool { return !unicode.IsGraphic(r) || r == ' ' })
	message = strings.TrimSuffix(strings.Join(words, " "), ".")
	if f.status == 0 {
		return fmt.Sprintf("%s at %s: %s", x.name, x.base.Host, message)
	}
	return fmt.Sprintf("%s answered %d: %s", x.name, f.status, cmp.Or(message, http.StatusText(f.status), "no reason given"))
}

func (x *exchange) explain(f *fault) error {
	next := f.kind
	switch {
	case errors.Is(next, errKey):
		next = errors.New(x.keyAdvice())
	case errors.Is(next, errPassing) && f.wait > longestWait:
		next = fmt.Errorf("it asks for a wait of %s, so resume the turn after that", f.wait.Round(time.Second))
	}
	return rpc.Errorf(rpc.CodeProvider, "%s; %w", x.reason(f), next)
}

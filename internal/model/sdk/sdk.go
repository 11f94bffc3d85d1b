// Package sdk sends requests through the vendors' SDKs.
//
// Their clients are built as literals, since the constructors read this
// process's environment, which is not the client's. Bodies go through as bytes,
// and retries are the caller's, so that the user can see and cancel them.
//
// The SDKs' types are slow to compile against. This package imports nothing
// else of the project, and is not inlined, so no other change pays for them.
package sdk

import (
	"context"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
)

// Request is one call of a vendor's API.
type Request struct {
	Client                     *http.Client
	Method, BaseURL, Path, Key string
	Headers                    map[string]string
	Body                       []byte
}

// Anthropic sends a request. A response with an error status comes with an error.
//
//go:noinline
func Anthropic(ctx context.Context, r Request) (res *http.Response, err error) {
	client := anthropic.Client{Options: []anthropicoption.RequestOption{
		anthropicoption.WithAPIKey(r.Key), anthropicoption.WithBaseURL(r.BaseURL), anthropicoption.WithHTTPClient(r.Client),
		anthropicoption.WithMaxRetries(0), anthropicoption.WithoutOpenTelemetry(),
	}}
	for name, value := range r.Headers {
		client.Options = append(client.Options, anthropicoption.WithHeader(name, value))
	}
	err = client.Execute(ctx, r.Method, r.Path, r.Body, &res, anthropicoption.WithResponseInto(&res))
	return res, err
}

// OpenAI is Anthropic for OpenAI's API and those compatible with it.
//
//go:noinline
func OpenAI(ctx context.Context, r Request) (res *http.Response, err error) {
	client := openai.Client{Options: []openaioption.RequestOption{
		openaioption.WithAPIKey(r.Key), openaioption.WithBaseURL(r.BaseURL), openaioption.WithHTTPClient(r.Client), openaioption.WithMaxRetries(0),
	}}
	for name, value := range r.Headers {
		client.Options = append(client.Options, openaioption.WithHeader(name, value))
	}
	err = client.Execute(ctx, r.Method, r.Path, r.Body, &res, openaioption.WithResponseInto(&res))
	return res, err
}

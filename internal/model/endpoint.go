package model

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// endpoint is a provider as one client reaches it.
//
// The SDKs' clients are built as literals, since their constructors read this
// process's environment, which is not the client's. Bodies go through the SDKs
// as bytes, and retries are ours, so that the user can see and cancel them.
type endpoint struct {
	*provider
	cfg  *config.Config
	base *url.URL
	http *http.Client
}

func (p *provider) address(cfg *config.Config) string {
	return cmp.Or(cfg.Providers[p.name].BaseURL, strings.TrimSpace(cfg.Env.Get(p.urlVar)), p.url)
}

func (p *provider) reach(cfg *config.Config) (*endpoint, error) {
	address := p.address(cfg)
	if p.name == ollamaName {
		address = ollamaURL(address)
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, rpc.Errorf(rpc.CodeConfig, "%s needs its server's address: set %s, or base_url under [providers.%[1]s] in config.toml, to an http or https URL",
			p.name, p.urlVar)
	}
	client, err := httpClient(cfg.Env, base)
	return &endpoint{p, cfg, base, client}, err
}

// httpClients holds one pool of connections for each proxy.
var httpClients sync.Map

func httpClient(env config.Env, base *url.URL) (*http.Client, error) {
	proxy, err := env.Proxy(base)
	if err != nil {
		return nil, rpc.Errorf(rpc.CodeConfig, "HTTPS_PROXY or HTTP_PROXY is not a proxy's URL: correct or unset it")
	}
	var key string
	if proxy != nil {
		key = proxy.String()
	}
	client, _ := httpClients.LoadOrStore(key, &http.Client{
		// Following a redirect could take the key to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyURL(proxy),
			DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
			TLSHandshakeTimeout: 30 * time.Second,
			ForceAttemptHTTP2:   true,
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			DisableCompression:  true, // A compressor holds deltas back.
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     5 * time.Minute,
			ReadBufferSize:      16 << 10,
		},
	})
	return client.(*http.Client), nil
}

// send returns the response whenever there is one, whatever its status.
func (e *endpoint) send(ctx context.Context, method, path, key string, body []byte) (*http.Response, error) {
	send := e.sendOpenAI
	if e.name == anthropicName {
		send = e.sendAnthropic
	}
	var res *http.Response
	if err := send(ctx, method, path, key, body, &res); res == nil {
		return nil, err
	}
	return res, nil
}

func (e *endpoint) sendAnthropic(ctx context.Context, method, path, key string, body []byte, res **http.Response) error {
	sdk := anthropic.Client{Options: []anthropicoption.RequestOption{anthropicoption.WithAPIKey(key), anthropicoption.WithBaseURL(e.base.String()),
		anthropicoption.WithHTTPClient(e.http), anthropicoption.WithMaxRetries(0), anthropicoption.WithoutOpenTelemetry()}}
	for name, value := range customHeaders(e.cfg.Env.Get("ANTHROPIC_CUSTOM_HEADERS")) {
		sdk.Options = append(sdk.Options, anthropicoption.WithHeader(name, value))
	}
	return sdk.Execute(ctx, method, path, body, res, anthropicoption.WithResponseInto(res))
}

func (e *endpoint) sendOpenAI(ctx context.Context, method, path, key string, body []byte, res **http.Response) error {
	sdk := openai.Client{Options: []openaioption.RequestOption{openaioption.WithAPIKey(key), openaioption.WithBaseURL(e.base.String()),
		openaioption.WithHTTPClient(e.http), openaioption.WithMaxRetries(0)}}
	if env := e.cfg.Env; e.urlVar == "OPENAI_BASE_URL" && e.readsVariables(e.cfg) {
		headers := "OpenAI-Organization:" + env.Get("OPENAI_ORG_ID") + "\nOpenAI-Project:" + env.Get("OPENAI_PROJECT_ID") + "\n" + env.Get("OPENAI_CUSTOM_HEADERS")
		for name, value := range customHeaders(headers) {
			sdk.Options = append(sdk.Options, openaioption.WithHeader(name, value))
		}
	}
	return sdk.Execute(ctx, method, path, body, res, openaioption.WithResponseInto(res))
}

// customHeaders reads lines of "Name: value", and skips those with no value.
func customHeaders(text string) map[string]string {
	headers := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(value) != "" {
			headers[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return headers
}

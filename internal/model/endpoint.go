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

	"github.com/agent-lsp/agent-lsp/internal/config"
	"github.com/agent-lsp/agent-lsp/internal/model/sdk"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// endpoint is a provider as one client reaches it.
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
	send, headers := sdk.OpenAI, ""
	if env := e.cfg.Env; e.name == anthropicName {
		send, headers = sdk.Anthropic, env.Get("ANTHROPIC_CUSTOM_HEADERS")
	} else if e.urlVar == "OPENAI_BASE_URL" && e.readsVariables(e.cfg) {
		headers = "OpenAI-Organization:" + env.Get("OPENAI_ORG_ID") + "\nOpenAI-Project:" + env.Get("OPENAI_PROJECT_ID") + "\n" + env.Get("OPENAI_CUSTOM_HEADERS")
	}
	res, err := send(ctx, sdk.Request{Client: e.http, Method: method, BaseURL: e.base.String(), Path: path, Key: key, Headers: customHeaders(headers), Body: body})
	if res == nil {
		return nil, err
	}
	return res, nil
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

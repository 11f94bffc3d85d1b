// Package web fetches a page as text, from one host only.
package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	markdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html/charset"
)

const (
	maxBody      = 5 << 20
	maxRedirects = 10
	timeout      = 30 * time.Second
)

// Page is a response as text.
type Page struct {
	Status string
	OK     bool
	Text   string
	Cut    bool   // The body went on past the limit.
	Moved  string // Instead of Text: the address on another host that it redirects to
}

// Parse checks an address, and returns it with the host that approving it stands for.
func Parse(address string) (u *url.URL, host string, err error) {
	u, err = url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https":
		return nil, "", fmt.Errorf("%.200q is not a web address; give one that starts with https:// or http://", address)
	case u.User != nil:
		return nil, "", errors.New("the address holds a user name or password; leave it out")
	case strings.ContainsFunc(u.Host, func(r rune) bool { return r > '~' }):
		return nil, "", errors.New("the host is not ASCII, so it could pass for another; give its xn-- form")
	}
	return u, hostOf(u), nil
}

// hostOf has the port only where it is not the scheme's own.
func hostOf(u *url.URL) string {
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if port := u.Port(); port != "" && port != map[string]string{"http": "80", "https": "443"}[u.Scheme] {
		host += ":" + port
	}
	return host
}

// Get fetches u, following redirects while they stay on its host.
func Get(ctx context.Context, transport *http.Transport, u *url.URL) (Page, error) {
	defer transport.CloseIdleConnections()
	client := http.Client{Transport: transport, Timeout: timeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if hostOf(next.URL) != hostOf(u) {
			return http.ErrUseLastResponse
		} else if len(via) > maxRedirects {
			return fmt.Errorf("it redirects more than %d times", maxRedirects)
		}
		return nil
	}}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return Page{}, err
	}
	req.Header.Set("User-Agent", "agent-lsp")
	req.Header.Set("Accept", "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5")
	resp, err := client.Do(req)
	if err != nil {
		return Page{}, err
	}
	defer resp.Body.Close()
	page := Page{Status: resp.Status, OK: resp.StatusCode < http.StatusBadRequest}
	if next, err := resp.Location(); err == nil && resp.StatusCode/100 == 3 {
		page.Moved = next.String()
		return page, nil
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	if err != nil {
		return Page{}, fmt.Errorf("read %s: %w", u, err)
	}
	page.Cut = len(body) > maxBody
	page.Text, err = asText(ctx, body, resp)
	return page, err
}

func asText(ctx context.Context, body []byte, resp *http.Response) (string, error) {
	label := cmp.Or(resp.Header.Get("Content-Type"), http.DetectContentType(body))
	kind, params, _ := mime.ParseMediaType(label)
	isHTML := kind == "text/html" || kind == "application/xhtml+xml"
	if !isHTML && params["charset"] == "" {
		label = "text/plain; charset=utf-8"
	}
	if !strings.HasPrefix(kind, "text/") && !strings.HasPrefix(http.DetectContentType(body), "text/") {
		return "", fmt.Errorf("it is %s, not text; download it with a command if you need it", kind)
	}
	encoding, _, _ := charset.DetermineEncoding(body, label)
	text, err := encoding.NewDecoder().Bytes(body)
	if err == nil && isHTML {
		text, err = markdown.ConvertReader(bytes.NewReader(text), converter.WithContext(ctx), converter.WithDomain(resp.Request.URL.String()))
	}
	if err != nil {
		return "", fmt.Errorf("turn the page into text: %w", err)
	}
	return string(text), nil
}

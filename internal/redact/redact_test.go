package redact

import (
	"strings"
	"testing"
)

func TestSecretsAreReplacedAndTheRestIsKept(t *testing.T) {
	env := []string{"DB_PASSWORD=correct-horse", "PATH=/usr/local/bin", "KEY_FILE=/etc/key/file", "USE_TOKEN=true"}
	tail := strings.Repeat("A1", 20)
	for text, want := range map[string]string{
		"key sk-ant-" + tail + ", ok":                                  "key [redacted], ok",
		`"a\nghp_` + tail + `"`:                                        `"a\n[redacted]"`,
		"Authorization: Bearer " + tail:                                "Authorization: Bearer [redacted]",
		"postgres://app:hunter2@db/x":                                  "postgres://app:[redacted]@db/x",
		"login correct-horse":                                          "login [redacted]",
		"a -----BEGIN RSA PRIVATE KEY-----\n" + tail:                   "a [redacted]",
		"-----BEGIN PRIVATE KEY-----\nAB\n-----END PRIVATE KEY----- b": "[redacted] b",
		"task-" + tail:                                                 "",
		"true /usr/local/bin /etc/key/file":                            "",
		"https://example.com:8080/a@b [redacted]":                      "",
	} {
		count := 1
		if want == "" {
			want, count = text, 0
		}
		if got, n := Text(text, env); got != want || n != count {
			t.Errorf("Text(%q) = %q, %d; want %q, %d", text, got, n, want, count)
		}
		if again, n := Text(want, env); again != want || n != 0 {
			t.Errorf("a second pass changed %q to %q", want, again)
		}
	}
}

func TestSecretFilesAreKnownByName(t *testing.T) {
	for want, files := range map[bool]string{
		true:  ".env app/.ENV .env.local prod.env certs/server.pem id_rsa .ssh/config /home/a/.aws/credentials .npmrc .env~ id_rsa.bak terraform.tfstate.backup .envrc.local",
		false: ".env.example id_rsa.pub environment.go key.go src/credentials.go monkey .env/bin/python main.go.orig .bak",
	} {
		for file := range strings.FieldsSeq(files) {
			if SecretFile(file) != want {
				t.Errorf("SecretFile(%q) is not %t", file, want)
			}
		}
	}
}

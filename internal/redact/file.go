package redact

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// SecretFile reports whether a file's name, or its folder's, says that it holds credentials.
func SecretFile(file string) bool {
	dir, name := path.Split(strings.ToLower(filepath.ToSlash(file)))
	ext := path.Ext(name)
	switch ext {
	case ".example", ".sample", ".template", ".dist", ".defaults", ".pub":
		return false
	case ".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx", ".ppk", ".tfstate":
		return true
	}
	switch name {
	case ".envrc", ".netrc", "_netrc", ".pgpass", ".pypirc", ".npmrc", ".htpasswd", ".git-credentials", ".vault-token",
		"credentials.json", "credentials.toml", "secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ecdsa_sk", "id_ed25519", "id_ed25519_sk":
		return true
	}
	return strings.HasPrefix(name, ".env.") || strings.Contains(dir, ".") &&
		slices.ContainsFunc(strings.Split(dir, "/"), func(folder string) bool {
			return folder == ".ssh" || folder == ".gnupg" || folder == ".aws"
		})
}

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
	name = strings.TrimSuffix(name, "~")
	ext := path.Ext(name)
	switch ext {
	case ".bak", ".backup", ".old", ".orig":
		return SecretFile(dir + strings.TrimSuffix(name, ext))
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
	return strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".envrc.") || strings.Contains(dir, ".") &&
		slices.ContainsFunc(strings.Split(dir, "/"), func(folder string) bool {
			return folder == ".ssh" || folder == ".gnupg" || folder == ".aws"
		})
}

// credentials hold keys, sessions or typed secrets.
const credentials = ".ssh .gnupg .aws .azure .kube .docker .oci .netrc .git-credentials .npmrc .pypirc .pgpass .my.cnf .vault-token .env " +
	".password-store .terraform.d/credentials.tfrc.json .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml " +
	".config/gh .config/glab-cli .config/hub .config/git/credentials .config/gcloud .config/op .config/rclone .config/sops .config/anthropic " +
	".config/github-copilot .cache/huggingface/token .local/share/keyrings .claude .claude.json .codex .gemini " +
	".mozilla .config/google-chrome .config/chromium .bash_history .zsh_history .local/share/fish/fish_history " +
	".bashrc .bash_profile .profile .zshrc .zshenv .zprofile Library/Keychains Library/Cookies"

// HomeSecrets returns the places in a home folder that may hold secrets, whatever their names.
func HomeSecrets(home string) (paths []string) {
	for name := range strings.FieldsSeq(credentials) {
		paths = append(paths, filepath.Join(home, name))
	}
	return paths
}

# Shared by the scripts beside it. Leaves the extension's folder in $root.

root=$(cd "$(dirname "$0")/.." && pwd)

# Exits 77, which the Makefile reads as "skipped", unless the tool is there.
need() {
	command -v "$1" >/dev/null && return
	echo "$1 is not installed: $2" >&2
	exit 77
}

absolute() {
	case $1 in
	/*) echo "$1" ;;
	*) echo "$PWD/$1" ;;
	esac
}

install_packages() {
	need npm "install Node.js 20.19 or later"
	if ! cmp -s "$root/package-lock.json" "$root/node_modules/.installed"; then
		(cd "$root" && npm ci --ignore-scripts --loglevel=error)
		cp "$root/package-lock.json" "$root/node_modules/.installed"
	fi
	PATH=$root/node_modules/.bin:$PATH
}

make_scratch() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	trap 'exit 130' INT TERM
}

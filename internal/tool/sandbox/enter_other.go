//go:build !linux

package sandbox

import "errors"

// Enter has no use outside Linux.
func Enter([]string) error { return errors.ErrUnsupported }

package checkpoint

import "time"

// Stamp is a path's stat data. Stamps can be compared.
type Stamp struct{ stat }

// StampOf returns the stamp of what is at a path, following no final link.
func StampOf(abs string) Stamp { return Stamp{lstat(abs)} }

// Holds reports whether any change to the path from now on will give it another stamp.
func (s Stamp) Holds(abs string) bool {
	return s.ctime != 0 && !isRacy(s.stat, positionAt(time.Now())) && isLocal(abs)
}

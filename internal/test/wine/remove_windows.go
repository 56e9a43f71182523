//go:build wine

package wine

import _ "unsafe" // for go:linkname

// Wine 8 refuses the newer way to delete a file with a status that Go does not expect, so os.RemoveAll fails.
// This is Go's own switch to the way that it takes on older Windows and on FAT.
//
//go:linkname deletesTheOldWay internal/syscall/windows.TestDeleteatFallback
var deletesTheOldWay bool

func init() { deletesTheOldWay = true }

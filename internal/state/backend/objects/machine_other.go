//go:build !linux && !darwin

package objects

// machine is not known here, so a dead holder's lease has to run out.
func machine() string { return "" }

func hasEnded(int) bool { return false }

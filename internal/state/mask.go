package state

import "loam/internal/addr"

// Masked returns the state with stand-ins for its secret keys, which it adds to the mask. The result is only for showing.
func (s *State) Masked(mask *addr.Mask) *State {
	if s == nil {
		return nil
	}
	mask.Hide(s.HiddenKeys...)
	if mask.IsEmpty() {
		return s
	}
	masked := New()
	masked.Outputs = s.Outputs
	for _, entry := range s.All() {
		masked.Set(mask.Object(entry.Addr), entry.Object)
	}
	return masked
}

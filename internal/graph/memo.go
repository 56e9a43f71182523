package graph

import (
	"sync"
	"sync/atomic"
)

// Memo computes each key's value once, however many goroutines ask. The zero value is ready.
type Memo[K comparable, V any] struct{ entries sync.Map }

type memoEntry[V any] struct {
	once  sync.Once
	value V
	known atomic.Bool
}

// Get returns the key's value, waiting for whichever call computes it.
func (m *Memo[K, V]) Get(key K, compute func() V) V {
	found, ok := m.entries.Load(key)
	if !ok {
		found, _ = m.entries.LoadOrStore(key, &memoEntry[V]{})
	}
	entry := found.(*memoEntry[V])
	entry.once.Do(func() {
		entry.value = compute()
		entry.known.Store(true)
	})
	return entry.value
}

// Peek returns the key's value if it has been computed, and else the zero value.
func (m *Memo[K, V]) Peek(key K) (value V) {
	if found, ok := m.entries.Load(key); ok && found.(*memoEntry[V]).known.Load() {
		return found.(*memoEntry[V]).value
	}
	return value
}

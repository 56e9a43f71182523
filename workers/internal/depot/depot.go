// Package depot keeps what the parts of a run tell each other, encrypted, in a bucket or a shared folder.
//
// An item is written once, and of two writers the first wins. It opens only under its own name, and only with the key.
package depot

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/klauspost/compress/s2"

	"loam/internal/host"
)

// The variables that name the depot.
const (
	PlaceVariable = "LOAM_WORKER_STORE"
	KeyVariable   = "LOAM_WORKER_KEY"
)

// An item is this line, and then its S2-compressed content under AES-256-GCM, the nonce first. The cipher's key is HKDF-SHA256 of
// the shared key, with the item's name for the info. A change of any item's content needs a new version here.
const magic, version = "loam run item ", "1\n"

const shortestKey = 32

// ErrUnreadable says that an item is there, and that trying again will not open it.
var ErrUnreadable = errors.New("the clients and workers of a run must have the same " + KeyVariable + " and the same release of Loam")

// place holds bytes by name. Its errors wrap fs.ErrExist and fs.ErrNotExist where those apply.
type place interface {
	create(ctx context.Context, name string, data []byte) error
	read(ctx context.Context, name string) ([]byte, error)
	// list returns the names directly in a folder, sorted.
	list(ctx context.Context, folder string) ([]string, error)
	remove(ctx context.Context, name string) error
	removeAll(ctx context.Context, folder string) error
}

// Depot is safe for concurrent use.
type Depot struct {
	place place
	key   []byte
}

// Open reads the depot's variables.
func Open(ctx context.Context, h host.Host) (*Depot, error) {
	where, key := h.Getenv(PlaceVariable), strings.TrimSpace(h.Getenv(KeyVariable))
	switch {
	case where == "":
		return nil, errors.New("set " + PlaceVariable + " to s3://BUCKET/PREFIX, or to a folder that all workers and clients share")
	case len(key) < shortestKey:
		return nil, fmt.Errorf(`set %s to the secret that all workers and clients share: at least %d random characters, `+
			`as from "openssl rand -base64 32"`, KeyVariable, shortestKey)
	case strings.Contains(where, "://"):
		b, err := openBucket(ctx, where)
		return &Depot{b, []byte(key)}, err
	}
	f, err := openFolder(h.Abs(where))
	return &Depot{f, []byte(key)}, err
}

func (d *Depot) cipherOf(name string) (cipher.AEAD, error) {
	key, err := hkdf.Key(sha256.New, d.key, nil, name, 32)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Create fails with fs.ErrExist if another call has written the item.
func (d *Depot) Create(ctx context.Context, name string, content []byte) error {
	aead, err := d.cipherOf(name)
	if err != nil {
		return err
	}
	sealed := aead.Seal([]byte(magic+version), nil, s2.Encode(nil, content), nil)
	if err = d.place.create(ctx, name, sealed); errors.Is(err, fs.ErrExist) {
		if found, readErr := d.place.read(ctx, name); readErr != nil || bytes.Equal(found, sealed) { // a request was repeated
			return readErr
		}
	}
	return err
}

// Read fails with fs.ErrNotExist for an item that is not there.
func (d *Depot) Read(ctx context.Context, name string) ([]byte, error) {
	data, err := d.place.read(ctx, name)
	if err != nil {
		return nil, err
	}
	aead, err := d.cipherOf(name)
	if err != nil {
		return nil, err
	}
	sealed, isKnown := bytes.CutPrefix(data, []byte(magic+version))
	if !isKnown {
		return nil, fmt.Errorf("%s has another format: %w", name, ErrUnreadable)
	}
	packed, err := aead.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be decrypted: %w", name, ErrUnreadable)
	}
	return s2.Decode(nil, packed)
}

// List returns the full names of the items in a folder that has no others in it, sorted.
func (d *Depot) List(ctx context.Context, folder string) ([]string, error) {
	names, err := d.place.list(ctx, folder)
	for i, name := range names {
		names[i] = folder + "/" + name
	}
	return names, err
}

// Remove deletes an item, if it is there.
func (d *Depot) Remove(ctx context.Context, name string) error { return d.place.remove(ctx, name) }

// RemoveAll deletes all below a folder.
func (d *Depot) RemoveAll(ctx context.Context, folder string) error {
	return d.place.removeAll(ctx, folder)
}

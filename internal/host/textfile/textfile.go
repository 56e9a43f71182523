// Package textfile reads the text files that people write, however their editor saved them.
package textfile

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size in bytes of the largest file that is read.
const MaxSize = 64 << 20

// ErrTooLarge is the cause of the error for a file of more than MaxSize bytes.
var ErrTooLarge = errors.New("the file is larger than the limit of 64 MiB; split it into smaller files")

// Read returns a file's text as UTF-8 without a byte order mark.
func Read(path string) ([]byte, error) {
	raw, err := ReadRaw(path)
	if err != nil {
		return nil, err
	}
	return Decode(raw)
}

// ReadRaw returns a file's bytes as they are stored. A file beyond MaxSize is refused unread.
func ReadRaw(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxSize {
		return nil, &fs.PathError{Op: "read", Path: path, Err: ErrTooLarge}
	}
	return ReadAll(file)
}

// ReadAll is ReadRaw for a stream.
func ReadAll(r io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxSize {
		return nil, ErrTooLarge
	}
	return raw, nil
}

// Decode returns the text in UTF-8 without a mark. Text that has no mark is unchanged,
// even if it is not UTF-8, so that a parser can point at the bad bytes.
func Decode(data []byte) ([]byte, error) {
	if len(data) == 0 || data[0] < 0xef { // no mark starts so, and a state may be too large to copy lightly
		return data, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

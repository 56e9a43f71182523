package remote

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"path"
	"slices"
	"strings"
)

const maxListBytes = 32 << 20

// checksum is what an archive must hash to. The zero value accepts any.
type checksum struct {
	hash hash.Hash
	want []byte
}

func (c checksum) tee(to io.Writer) io.Writer {
	if c.hash == nil {
		return to
	}
	return io.MultiWriter(to, c.hash)
}

func (c checksum) verify() error {
	if c.hash == nil || bytes.Equal(c.hash.Sum(nil), c.want) {
		return nil
	}
	return fmt.Errorf("the archive's checksum is %x, not %x, so it was not used", c.hash.Sum(nil), c.want)
}

// checksum reads the parameter of that name for the archive at a path: HEX, ALGORITHM:HEX or file:URL.
func (f Fetcher) checksum(ctx context.Context, text, archivePath string) (checksum, error) {
	algorithm, digits, named := strings.Cut(text, ":")
	switch {
	case text == "":
		return checksum{}, nil
	case !named:
		return parseChecksum("", text)
	case algorithm != "file":
		return parseChecksum(algorithm, digits)
	}
	sum, err := f.listedChecksum(ctx, digits, archivePath)
	if err != nil {
		return sum, fmt.Errorf("in the list of checksums: %s", scrub(err.Error(), digits))
	}
	return sum, nil
}

// parseChecksum tells an algorithm that is not named by the number of digits.
func parseChecksum(algorithm, digits string) (checksum, error) {
	want, err := hex.DecodeString(digits)
	for name, h := range map[string]hash.Hash{"md5": md5.New(), "sha1": sha1.New(), "sha256": sha256.New(), "sha512": sha512.New()} {
		if err == nil && len(want) == h.Size() && (algorithm == "" || strings.EqualFold(algorithm, name)) {
			return checksum{h, want}, nil
		}
	}
	return checksum{}, errors.New(`a checksum is "md5:", "sha1:", "sha256:" or "sha512:" and all its hexadecimal digits, ` +
		`or "file:" and a URL`)
}

// listedChecksum finds an archive in the output of a program such as sha256sum, in GNU's style or BSD's.
func (f Fetcher) listedChecksum(ctx context.Context, location, archivePath string) (checksum, error) {
	address, err := Parse(location)
	if err != nil {
		return checksum{}, errors.New(`a whole URL must follow "file:"`)
	}
	by, u, err := f.route(address.Package)
	if err != nil {
		return checksum{}, err
	}
	base, dir := path.Base(archivePath), path.Dir(u.Path)
	var list boundedList
	if err := by.file(ctx, u, &list); err != nil {
		return checksum{}, err
	}
	for line := range strings.Lines(string(list)) {
		algorithm, name, digits := splitListing(line)
		name = strings.TrimLeft(name, "*?") // which mark how the file was read
		meant := slices.Contains([]string{"", base, archivePath}, name) || path.Join(dir, name) == archivePath
		if sum, err := parseChecksum(algorithm, digits); err == nil && meant {
			return sum, nil
		}
	}
	return checksum{}, fmt.Errorf("there is none for %s", base)
}

// splitListing returns no digits for a line that lists nothing, and no name for a checksum that stands alone.
func splitListing(line string) (algorithm, name, digits string) {
	words := strings.Fields(line)
	switch {
	case len(words) == 0:
		return "", "", ""
	case len(words) == 4 && words[2] == "=":
		return words[0], strings.Trim(words[1], "()"), words[3]
	}
	return "", strings.Join(words[1:], " "), words[0]
}

type boundedList []byte

func (b *boundedList) Write(p []byte) (int, error) {
	if len(*b)+len(p) > maxListBytes {
		return 0, tooLarge(maxListBytes)
	}
	*b = append(*b, p...)
	return len(p), nil
}

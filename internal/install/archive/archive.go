// Package archive unpacks zip and tar files that nobody vouches for.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// Format is a kind of archive. The zero value is none.
type Format int

// The formats. All but Zip are tar files.
const (
	Zip Format = iota + 1
	Tar
	Gzip
	Bzip2
	Xz
	Zstd
)

// Named returns the format with a name such as "tar.gz".
func Named(name string) Format {
	switch name {
	case "zip":
		return Zip
	case "tar":
		return Tar
	case "tar.gz", "tgz":
		return Gzip
	case "tar.bz2", "tbz2":
		return Bzip2
	case "tar.xz", "txz":
		return Xz
	case "tar.zst", "tzst":
		return Zstd
	}
	return 0
}

// OfFile returns the format whose name a file's name ends in.
func OfFile(name string) Format {
	for more := true; more; {
		_, name, more = strings.Cut(name, ".")
		if format := Named(name); format != 0 {
			return format
		}
	}
	return 0
}

// Unpack makes a folder of an archive's files. After a failure it may hold some of them.
func (format Format) Unpack(file, dir string, limits Limits) error {
	err := Fill(dir, limits, func(folder *Folder) error {
		if format == Zip {
			return unzip(file, folder)
		}
		return format.untar(file, folder)
	})
	if err != nil {
		return fmt.Errorf("its archive was refused: %w", err)
	}
	return nil
}

func unzip(file string, folder *Folder) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		err = folder.Add(entry.Name, entry.Mode(), int64(entry.UncompressedSize64), content)
		content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

func (format Format) untar(file string, folder *Folder) error {
	packed, err := os.Open(file)
	if err != nil {
		return err
	}
	defer packed.Close()
	stream, err := format.decompress(bufio.NewReader(packed))
	if err != nil {
		return err
	}
	defer stream.Close()
	for archive := tar.NewReader(stream); ; {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return checkTrailer(stream)
		case err != nil:
			return err
		case entry.Typeflag == tar.TypeXGlobalHeader:
			continue
		}
		if err := folder.Add(entry.Name, entry.FileInfo().Mode(), entry.Size, archive); err != nil {
			return err
		}
		if err := folder.root.Chtimes(path.Join(".", entry.Name), entry.AccessTime, entry.ModTime); err != nil {
			return err
		}
	}
}

// checkTrailer reads on to gzip's checksum, which stands after the last entry. Whatever pads the file after that is harmless.
func checkTrailer(stream io.Reader) error {
	_, err := io.CopyN(io.Discard, stream, 1<<20)
	if errors.Is(err, gzip.ErrChecksum) {
		return err
	}
	return nil
}

func (format Format) decompress(packed io.Reader) (io.ReadCloser, error) {
	switch format {
	case Gzip:
		return gzip.NewReader(packed)
	case Bzip2:
		return io.NopCloser(bzip2.NewReader(packed)), nil
	case Xz:
		stream, err := xz.NewReader(packed)
		return io.NopCloser(stream), err
	case Zstd:
		stream, err := zstd.NewReader(packed)
		if err != nil {
			return nil, err
		}
		return stream.IOReadCloser(), nil
	}
	return io.NopCloser(packed), nil
}

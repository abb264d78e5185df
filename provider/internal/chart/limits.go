package chart

import (
	"fmt"
	"io"
)

// Chart 3.7.1 has about 20 files, of 350 KB in all.
const (
	// MaxArchiveBytes bounds a chart's .tgz.
	MaxArchiveBytes = 8 << 20
	// MaxUnpackedBytes bounds a chart's folder, and its .tgz once unpacked.
	MaxUnpackedBytes = 32 << 20
	// MaxFolderEntries bounds the files and folders in a chart's folder, less those it ignores.
	MaxFolderEntries = 2000
	// MaxIndexBytes bounds a repository's index.yaml.
	MaxIndexBytes = 32 << 20
)

type tooLargeError struct {
	limit int64
	what  string
}

func (e tooLargeError) Error() string {
	return fmt.Sprintf("is larger than %d MiB, the limit for %s", e.limit>>20, e.what)
}

// readLimited reads all of r. A declared size over the limit is refused without reading.
func readLimited(r io.Reader, declared int64, tooLarge tooLargeError) ([]byte, error) {
	if declared > tooLarge.limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(r, tooLarge.limit+1))
	if int64(len(data)) > tooLarge.limit {
		return nil, tooLarge
	}
	return data, err
}

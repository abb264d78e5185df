package chart

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
)

// unpack's errors complete a sentence whose subject is the archive.
func unpack(data []byte) ([]*archive.BufferedFile, error) {
	if err := checkGzip(data); err != nil {
		return nil, err
	}
	files, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("is not a chart's archive: %w", err)
	}
	return files, nil
}

// checkUnpackedSize adds the files to size, with the insides of packed subcharts, which Helm
// unpacks as it loads.
func checkUnpackedSize(files []*archive.BufferedFile, size *int) error {
	for _, file := range files {
		if *size += len(file.Data); *size > MaxUnpackedBytes {
			return tooLargeError{MaxUnpackedBytes, "an unpacked chart"}
		}
		if strings.HasPrefix(file.Name, "charts/") && strings.HasSuffix(file.Name, ".tgz") {
			inner, err := unpack(file.Data)
			if err != nil {
				return fmt.Errorf("holds %s, which %w", file.Name, err)
			}
			if err := checkUnpackedSize(inner, size); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkGzip reads to the very end. Helm stops at the last file, and so never sees the checksum.
func checkGzip(data []byte) error {
	var size int64
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		reader.Multistream(false)
		size, err = io.Copy(io.Discard, io.LimitReader(reader, MaxUnpackedBytes+1))
	}
	switch {
	case size > MaxUnpackedBytes:
		return tooLargeError{MaxUnpackedBytes, "an unpacked chart"}
	case errors.Is(err, gzip.ErrHeader):
		return errors.New("is not a .tgz; a chart's archive is what `helm package` or `helm pull` writes")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("is cut short: %w", io.ErrUnexpectedEOF)
	case err != nil:
		return fmt.Errorf("is corrupt: %w", err)
	}
	return nil
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

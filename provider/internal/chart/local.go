package chart

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/problem"
)

func loadPath(name string) (*Chart, error) {
	files, err := readPath(name)
	if err != nil {
		return nil, problem.New(pathInput, "%q %v", name, err)
	}
	chart, err := newChart(files)
	if err != nil {
		return nil, problem.New(pathInput, "%q %v", name, err)
	}
	return chart, nil
}

func readPath(name string) ([]*archive.BufferedFile, error) {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(name):
		absolute, _ := filepath.Abs(name)
		return nil, fmt.Errorf("does not exist (looked for %s); pass the chart's folder or .tgz", absolute)
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("does not exist; pass the chart's folder or .tgz")
	case err != nil:
		return nil, unreadable(err)
	case info.IsDir():
		return readFolder(name)
	case !info.Mode().IsRegular():
		return nil, errors.New("is neither a folder nor a file; pass the chart's folder or .tgz")
	case info.Size() > MaxArchiveBytes:
		return nil, tooLargeError{MaxArchiveBytes, "a chart's archive"}
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, unreadable(err)
	}
	return unpack(data)
}

func unreadable(err error) error { return fmt.Errorf("cannot be read: %w", err) }

// folder reads a chart's files as Helm does, following links and .helmignore, but within limits.
type folder struct {
	root    string
	ignored *ignore.Rules
	files   []*archive.BufferedFile
	entries int
	bytes   int64
}

func readFolder(root string) ([]*archive.BufferedFile, error) {
	if _, err := os.Stat(filepath.Join(root, "Chart.yaml")); errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("has no Chart.yaml; pass the folder that holds that file")
	}
	ignored, err := ignore.ParseFile(filepath.Join(root, ignore.HelmIgnore))
	if errors.Is(err, fs.ErrNotExist) {
		ignored = ignore.Empty()
	} else if err != nil {
		return nil, fmt.Errorf("has a broken %s: %w", ignore.HelmIgnore, err)
	}
	ignored.AddDefaults()
	f := folder{root: root, ignored: ignored}
	if err := f.readDir("."); err != nil {
		return nil, err
	}
	return f.files, nil
}

func (f *folder) readDir(dir string) error {
	entries, err := os.ReadDir(filepath.Join(f.root, dir))
	if err != nil {
		return unreadable(err)
	}
	for _, entry := range entries {
		if err := f.readEntry(path.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) readEntry(name string) error {
	full := filepath.Join(f.root, name)
	info, err := os.Stat(full)
	if err != nil {
		return unreadable(err)
	}
	if f.ignored.Ignore(name, info) {
		return nil
	}
	if f.entries++; f.entries > MaxFolderEntries {
		return fmt.Errorf("has more than %d files and folders, the limit for a chart; list what is not part "+
			"of the chart in %s", MaxFolderEntries, ignore.HelmIgnore)
	}
	if info.IsDir() {
		return f.readDir(name)
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("holds %s, which is not a regular file; list it in %s", name, ignore.HelmIgnore)
	}
	if f.bytes += info.Size(); f.bytes > MaxUnpackedBytes {
		return tooLargeError{MaxUnpackedBytes, "a chart's folder"}
	}
	data, err := os.ReadFile(full)
	if err != nil {
		return unreadable(err)
	}
	f.files = append(f.files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return nil
}

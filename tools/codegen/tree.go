package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// sdkFolder belongs to the generator: any other file in it is extra.
const sdkFolder = "sdk"

// A tree maps slash-separated paths, relative to the repository's root, to their contents.
type tree map[string][]byte

// A fault is how a file on disk differs from the tree.
type fault string

const (
	stale   fault = "stale"
	missing fault = "missing"
	extra   fault = "extra"
)

// check fails, naming each file, unless root holds exactly this tree.
func (t tree) check(root string) error {
	faults, err := t.compare(os.DirFS(root))
	if err != nil || len(faults) == 0 {
		return err
	}
	var list strings.Builder
	for _, name := range slices.Sorted(maps.Keys(faults)) {
		fmt.Fprintf(&list, "\n  %s: %s", faults[name], name)
	}
	return fmt.Errorf("generated files are out of date; run `make generate`:%s", list.String())
}

// write makes root hold exactly this tree, and touches no file that is already right.
func (t tree) write(root string) error {
	faults, err := t.compare(os.DirFS(root))
	if err != nil {
		return err
	}
	for name, fault := range faults {
		file := filepath.Join(root, filepath.FromSlash(name))
		if fault == extra {
			err = os.Remove(file)
		} else if err = os.MkdirAll(filepath.Dir(file), 0o755); err == nil {
			err = os.WriteFile(file, t[name], 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t tree) compare(disk fs.FS) (map[string]fault, error) {
	faults := map[string]fault{}
	for name, want := range t {
		switch got, err := fs.ReadFile(disk, name); {
		case errors.Is(err, fs.ErrNotExist):
			faults[name] = missing
		case err != nil:
			return nil, err
		case !bytes.Equal(got, want):
			faults[name] = stale
		}
	}
	present, err := sourceFiles(disk, sdkFolder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, name := range present {
		if _, wanted := t[name]; !wanted {
			faults[name] = extra
		}
	}
	return faults, nil
}

// leftovers are the folders that git and the package managers make inside a checkout.
var leftovers = []string{".git", ".*_cache", "*.egg-info", "__pycache__", "bin", "build", "dist", "node_modules", "venv"}

// sourceFiles lists the files under dir, apart from leftovers.
func sourceFiles(disk fs.FS, dir string) ([]string, error) {
	var names []string
	err := fs.WalkDir(disk, dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case !entry.IsDir():
			names = append(names, name)
		case isLeftover(entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return names, err
}

func isLeftover(folder string) bool {
	return slices.ContainsFunc(leftovers, func(pattern string) bool {
		matched, _ := path.Match(pattern, folder)
		return matched
	})
}

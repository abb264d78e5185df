package source

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/fetch/jsonstream"
)

// This file parses a repository's index. One can have tens of MB, and the YAML parser takes about
// 17 times the size of its input, so an index is parsed in pieces while it arrives.

// pieceBytes is the size from which a piece of YAML ends at the next chance.
const pieceBytes = 64 << 10

// indexEntry is the part of an index that leads to an archive. Helm's own types for it are in a
// package that links a WebAssembly runtime.
type indexEntry struct {
	Version, Digest string
	URLs            []string
}

// A listing has the names of an index's charts, and the versions of those that may be the controller's.
type listing map[string][]indexEntry

// add keeps versions of the controller's chart, and of a chart that is the only one so far.
func (l listing) add(name string, entries ...indexEntry) {
	kept := l[name]
	l[name] = kept
	if name == chart.Name || len(l) == 1 {
		l[name] = append(kept, entries...)
	}
}

var errNoEntries = errors.New("the index has no entries")

// parseWhole adds an index in any layout, at the cost in memory of all of it.
func (l listing) parseWhole(text []byte) error {
	unmarshal := yaml.Unmarshal
	if json.Valid(text) {
		unmarshal = json.Unmarshal
	}
	var index struct{ Entries map[string][]indexEntry }
	if err := unmarshal(text, &index); err != nil {
		return err
	}
	if index.Entries == nil {
		return errNoEntries
	}
	for name, entries := range index.Entries {
		l.add(name, entries...)
	}
	return nil
}

// parseInPieces adds an index with little memory. It fails on some that parseWhole takes, such as
// one with an alias of an anchor in an earlier piece.
func (l listing) parseInPieces(body io.Reader) error {
	text := bufio.NewReader(body)
	start, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if bytes.HasPrefix(bytes.TrimSpace(start), []byte("{")) {
		return l.parseJSON(json.NewDecoder(text))
	}
	return l.parseYAML(text)
}

func (l listing) parseJSON(d *json.Decoder) error {
	err := jsonstream.Fields(d, func(key string) error {
		if !strings.EqualFold(key, "entries") {
			return jsonstream.Skip(d)
		}
		return jsonstream.Fields(d, func(name string) error {
			l.add(name)
			return jsonstream.Items(d, func(entry *indexEntry) { l.add(name, *entry) })
		})
	})
	if err == nil && len(l) == 0 {
		return errNoEntries
	}
	return err
}

// parseYAML cuts the text between two versions, and gives each piece to the real parser as an index
// of its own. A cut inside quotes or brackets leaves a piece that the parser refuses.
func (l listing) parseYAML(text *bufio.Reader) error {
	var piece bytes.Buffer
	var place outline
	for {
		line, err := text.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if place.startsVersion(line) && piece.Len() >= pieceBytes {
			if err := l.parseWhole(piece.Bytes()); err != nil {
				return err
			}
			piece.Reset()
			piece.WriteString(place.heading())
		}
		piece.WriteString(line)
		if err != nil {
			return l.parseWhole(piece.Bytes())
		}
	}
}

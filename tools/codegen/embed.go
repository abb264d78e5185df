package main

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// A marker counts only on a line of its own, so that prose can mention one.
var openMarker = regexp.MustCompile(`^<!-- example: (\S+) -->$`)

const closeMarker = "<!-- /example -->"

// fenceLanguages holds the file extensions that differ from their language's name in Markdown.
var fenceLanguages = map[string]string{"js": "javascript", "py": "python", "ts": "typescript", "yml": "yaml"}

// embedPrograms replaces the text between each pair of markers with the file that the first names.
func embedPrograms(repo fs.FS, page string) (string, error) {
	var out strings.Builder
	number, openedAt := 0, 0
	for line := range strings.Lines(page) {
		number++
		text := strings.TrimSpace(line)
		switch marker := openMarker.FindStringSubmatch(text); {
		case marker != nil && openedAt != 0:
			return "", unclosed(openedAt)
		case marker != nil:
			program, err := fs.ReadFile(repo, marker[1])
			if err != nil {
				return "", fmt.Errorf("line %d: %w", number, err)
			}
			out.WriteString(line + codeBlock(marker[1], string(program)))
			openedAt = number
		case text == closeMarker && openedAt == 0:
			return "", fmt.Errorf("line %d: %s closes nothing; open with <!-- example: PATH -->", number, closeMarker)
		case text == closeMarker:
			out.WriteString(line)
			openedAt = 0
		case openedAt == 0:
			out.WriteString(line)
		}
	}
	if openedAt != 0 {
		return "", unclosed(openedAt)
	}
	return out.String(), nil
}

func unclosed(line int) error {
	return fmt.Errorf("line %d: the example has no %s", line, closeMarker)
}

func codeBlock(file, program string) string {
	language := strings.TrimPrefix(path.Ext(file), ".")
	if name, ok := fenceLanguages[language]; ok {
		language = name
	}
	fence := "```"
	for strings.Contains(program, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.TrimRight(program, "\n") + "\n" + fence + "\n"
}
